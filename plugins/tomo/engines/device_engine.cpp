#include "base/elements.hpp"
#include "ops/radon/radon_fourier.hpp"
#include "tomo/engines/engine.hpp"
#include "tomo/engines/total_variation.hpp"
#include "tomo/rings/rings_device.hpp"
#include "tomo/views/normaliser.hpp"

namespace beamcl::tomo {
namespace {

// Pinning host memory is slow, so batches are no larger than it takes to keep the disk busy.
constexpr std::size_t usual_batch_bytes = std::size_t{128} << 20;

// From raw rows to their results, on one device.
class RowWorker {
 public:
  RowWorker(Device& device, const Problem& problem, DType dtype, std::size_t size)
      : device_(device),
        problem_(problem),
        size_(size),
        normaliser_(device, dtype, problem.rows.count, problem.columns()),
        centres_(device.allocate(problem.rows.count * sizeof(float))) {
    const Options& options = problem.options;
    if (options.rings != Rings::none && options.stop_at != Stage::transmission) {
      const auto make = options.rings == Rings::wavelet ? make_wavelet_filter : make_stripe_filter;
      rings_ = make(device, options, problem.views(), problem.columns());
    }
    if (!problem.makes_slices()) return;
    if (options.method == Method::tv) {
      projector_ = make_tv_solver(device, problem, size);
    } else if (options.method == Method::fbp) {
      projector_ = make_direct_back_projector(device, problem.geometry(size), problem.filter(size),
                                              problem.rows.count);
    } else {
      projector_ = std::make_unique<FourierRadon>(device, problem.geometry(size),
                                                  problem.filter(size), problem.rows.count,
                                                  options.tolerance, NufftDesign::Types::first);
    }
  }

  void allocate_sinograms(std::size_t bytes) { sinograms_ = device_.allocate(bytes); }
  Normaliser& normaliser() { return normaliser_; }

  void start(const CalibratedViews& source, const Centres& centres) {
    normaliser_.start(source, !problem_.has_line_integrals());
    if (!projector_) return;
    projector_->set_centres(centres);
    device_.write(centres_, std::vector<float>(centres.of_slices.begin(), centres.of_slices.end()));
  }

  void operator()(const Buffer& raw, Range rows, const Buffer& results) {
    const Options& options = problem_.options;
    const Buffer& sinograms = projector_ ? sinograms_ : results;
    normaliser_.to_sinograms(raw, problem_.views(), rows, sinograms);
    if (options.stop_at == Stage::transmission) return;
    const auto remove_rings = [&] {
      for (std::size_t slice = 0; rings_ && slice < rows.count; ++slice)
        (*rings_)(sinograms, slice);
    };
    if (precedes_logarithm(options.rings)) remove_rings();
    if (!problem_.has_line_integrals())
      normaliser_.take_logarithm(sinograms, problem_.views(), rows.count);
    if (!precedes_logarithm(options.rings)) remove_rings();
    if (!projector_) return;

    const std::size_t group_size = device_.group_size(256);
    const std::size_t samples = problem_.views() * problem_.columns();
    if (options.half_acquisition && options.method != Method::tv) {
      weigh_overlap_(Grid::covering(samples, group_size, rows.count), sinograms, samples,
                     problem_.columns(), centres_, rows.first);
    }
    projector_->back_project(sinograms, results, rows);
    if (options.circle)
      keep_circle_(Grid::covering(size_ * size_, group_size, rows.count), results, size_);
  }

 private:
  Device& device_;
  const Problem& problem_;
  std::size_t size_;
  Normaliser normaliser_;
  Kernel weigh_overlap_ = normaliser_.program().kernel("weigh_overlap");
  Kernel keep_circle_ = normaliser_.program().kernel("keep_circle");
  Buffer centres_;
  Buffer sinograms_;
  std::unique_ptr<RingFilter> rings_;
  std::unique_ptr<BackProjector> projector_;
};

// Batches are even, so that the same images always share a transform, and results do not depend
// on the batch's size in any bit.
class DeviceEngine final : public Engine {
 public:
  DeviceEngine(const Devices& devices, const Problem& problem, DType dtype, std::size_t size)
      : problem_(problem), result_shape_(problem.result_shape(size)), partition_(problem) {
    for (const auto& device : devices) row_workers_.emplace_back(*device, problem, dtype, size);

    const std::size_t samples = problem.views() * problem.columns();
    ThreadedBatches::Load load{partition_.rows.size(), problem.options.chunk,
                               samples * element_bytes(dtype),
                               element_count(result_shape_) * sizeof(float),
                               problem.makes_slices() ? samples * sizeof(float) : 0};
    if (load.batch == 0 && problem.makes_slices() && problem.options.method == Method::tv)
      load.batch = tv_batch;
    if (load.batch == 0) {
      const std::size_t full =
          problem.options.method == Method::fbp ? direct_back_projection_batch(*devices[0]) : 4;
      load.batch = round_up(std::clamp<std::size_t>(
                                usual_batch_bytes / std::max(load.in_bytes, load.out_bytes), 1, 64),
                            full);
    }
    rows_ = std::make_unique<ThreadedBatches>(devices, load, 2);
    for (RowWorker& worker : row_workers_)
      worker.allocate_sinograms(rows_->batch() * load.work_bytes);
  }

  std::size_t chunk() const override { return rows_->batch(); }

  ThreadedBatches::Outcome process_rows(const CalibratedViews& source, const Centres& centres,
                                        const RowSink& sink, Tallies& tallies,
                                        const GoOn& go_on) override {
    for (RowWorker& worker : row_workers_) worker.start(source, centres);
    const auto fill = [&](Range rows, void* input) {
      read_bands(*source.frames, {0, problem_.views()}, rows, input);
    };
    const auto compute = [&](std::size_t device, Range rows, const Buffer& input,
                             const Buffer& output) { row_workers_[device](input, rows, output); };
    const auto drain = [&](Range rows, void* output) {
      sink(rows,
           Array::view(DType::float32, {rows.count, result_shape_[0], result_shape_[1]}, output));
    };
    const auto outcome = rows_->run({fill, compute, drain, go_on});
    for (RowWorker& worker : row_workers_) worker.normaliser().add_tallies(tallies);
    return outcome;
  }

 private:
  const Problem& problem_;
  Shape result_shape_;
  RankPartition partition_;
  std::vector<RowWorker> row_workers_;
  std::unique_ptr<ThreadedBatches> rows_;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const Devices& devices, const Problem& problem,
                                           DType dtype, std::size_t size) {
  return std::make_unique<DeviceEngine>(devices, problem, dtype, size);
}

}  // namespace beamcl::tomo
