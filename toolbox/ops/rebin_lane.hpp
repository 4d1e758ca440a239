#pragma once

#include "frame_feed.hpp"
#include "rebin_kernels.hpp"

namespace beamcl {

// Batches on their way through one device: while one is computed, the next is read and sent.
class RebinLane {
 public:
  static constexpr std::size_t slots = FrameFeed::slots;

  explicit RebinLane(Device& device) : device_(device), kernels_(device) {}

  // For up to `frames` of an input like `example`. Keeps what it can from the last call.
  void prepare(const RebinPlan& plan, const std::shared_ptr<const RebinMatrix>& matrix,
               const RebinInput& example, std::size_t frames);

  std::size_t batch() const { return pipeline_->batch; }
  std::size_t under_way() const { return submitted_ - collected_; }
  // Needs a free slot.
  void submit(const RebinInput& input, Range frames);
  bool has_finished_one() const;
  // Waits for the oldest batch, which stays valid until the next submit().
  const RebinnedBatch& collect(const RebinInput& input);
  // Waits for the device, and drops what is under way.
  void abandon();

 private:
  struct Slot {
    // The sums, the scatter, then the status.
    std::unique_ptr<PinnedMemory> results;
    const cl_int* status = nullptr;
    RebinnedBatch batch;
    Event done;
  };
  // The queue is in order, so batches share the buffers that only kernels fill.
  struct Pipeline {
    std::size_t batch = 0;
    std::size_t bins = 0;
    Buffer status;
    Buffer partials;
    Buffer sums;
    Buffer scatter;
    Buffer windows;
    std::unique_ptr<FrameFeed> frames;
    std::unique_ptr<FrameFeed> variances;
    std::array<Slot, RebinLane::slots> slots;
  };

  std::size_t choose_batch(const RebinPlan& plan, std::size_t segments, const RebinInput& example,
                           std::size_t frames) const;
  Pipeline make_pipeline(const RebinPlan& plan, std::size_t segments, const RebinInput& example,
                         std::size_t batch);
  void download(const Buffer& source, std::size_t bytes, const void* target);

  Device& device_;
  RebinKernels kernels_;
  Memo<Pipeline> pipeline_;
  std::size_t submitted_ = 0;
  std::size_t collected_ = 0;
};

}  // namespace beamcl
