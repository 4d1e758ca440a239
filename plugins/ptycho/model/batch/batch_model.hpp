// The physics of a batch of frames on a device: the loss and its gradient. It knows no algorithm.
#pragma once

#include "device/program.hpp"
#include "ptycho/data/frame_store.hpp"
#include "ptycho/model/batch/gradient.hpp"

namespace beamcl::ptycho {

class BatchModel {
 public:
  BatchModel(const BatchModel&) = delete;
  BatchModel& operator=(const BatchModel&) = delete;
  virtual ~BatchModel() = default;

  // The unknowns are the first of the `vectors`, and the gradient becomes the second. Each of the
  // store's segments is a batch.
  std::vector<FrameSums> differentiate(const Buffer& vectors, FrameStore& store, const Pass& pass);

  std::string name;
  Layout layout;

 protected:
  BatchModel(Device& device, const Problem& problem, std::string form, bool is_whole_model = false);

  // Once the layout is known. Each axis has the frequency's number at each place of a spectrum.
  void allocate_tables(const std::array<std::vector<std::size_t>, 2>& frequencies,
                       std::size_t background_layers);
  // Sets the layout's most frames, for scratch of this size.
  void limit_batch(std::size_t bytes_per_frame, std::uint64_t most_bytes);
  // With complex.cl, `before`, and batch_model.cl.
  Program build(Defines more, std::vector<bcl_source> before,
                const std::vector<bcl_source>& after) const;
  void add_background_gradient(const Buffer& vectors, std::size_t layers);
  std::size_t table_size() const { return round_up(problem_.rows, 16) + problem_.columns; }
  Grid grid(std::size_t items, std::size_t layers = 1) const {
    return Grid::covering(items, device_.group_size(256), layers);
  }

  // The gradient starts at zero.
  virtual void begin(const Buffer& vectors, const Pass& pass) = 0;
  virtual void add(const Buffer& vectors, const Segment& batch, const Pass& pass) = 0;
  virtual void end(const Buffer& vectors, const Pass& pass) = 0;

  Device& device_;
  const Problem& problem_;
  VectorLayout vector_;
  std::size_t sums_per_frame_;
  // For all frames. A fly scan has a pose for each point.
  Buffer poses_;
  Buffer probe_weights_;
  Buffer frame_sums_;
  // For a batch.
  Buffer ramps_;
  Buffer transfers_;
  Buffer frequencies_;
  // In the slots' order, as is each layer of d loss / d model.
  Buffer background_;
  Buffer slopes_;
  Buffer pixel_in_slot_;

 private:
  void upload(const Pass& pass);
  std::vector<FrameSums> read_sums(std::size_t frames);

  std::vector<Pose> uploaded_;
  Buffer transfer_;
  std::map<std::string, Kernel> steps_;
};

std::unique_ptr<BatchModel> make_cpu_model(Device& device, const Problem& problem);
// The fastest form that the settings allow. The problem is that of the device's share, and a pass
// can be shifted only if it `may_shift`.
std::unique_ptr<BatchModel> make_batch_model(Device& device, const Problem& problem,
                                             bool may_shift);

}  // namespace beamcl::ptycho
