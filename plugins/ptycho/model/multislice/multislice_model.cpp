#include "ptycho/model/multislice/multislice_model.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/ptycho/model/multislice/detector.cl.hpp"
#include "kernels/ptycho/model/multislice/multislice.cl.hpp"
#include "kernels/ptycho/model/multislice/multislice_sums.cl.hpp"
#include "ptycho/model/multislice/blur.hpp"
#include "ptycho/model/multislice/worker_frame.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::uint64_t most_scratch_bytes = 900 << 20;
constexpr std::uint64_t most_patch_bytes = 640 << 20;
// On a CPU a batch's patches should stay in the last cache.
constexpr std::uint64_t cpu_patch_bytes_per_worker = 4 << 20;
// As in multislice.cl: the signal, a frame's own first mode, its gradient, and its pointing.
constexpr std::size_t fixed_worker_images = 4;

class MultisliceModel final : public BatchModel {
 public:
  MultisliceModel(Device& device, const Problem& problem, WorkerFrame frame)
      : BatchModel(device, problem, frame.form, true), frame_(std::move(frame)) {
    layout.pixel_in_slot = frame_.pixel_in_slot;
    layout.tile_columns = device.is_cpu() ? problem.object_columns : device.group_size(64);
    layout.tile_rows = device.is_cpu() ? 16 : device.group_size(256) / layout.tile_columns;
    const Program program = build_workers();
    for (const char* step : {"transform_probes", "differentiate_frames", "add_patches",
                             "sum_columns", "restore_probe_gradients"})
      kernels_.emplace(step, program.kernel(step));
  }

  bool can_run() const {
    return frame_.items <= kernels_.at("differentiate_frames").max_group_size() ||
           understates_group_sizes(device_.info());
  }

  void allocate() {
    const std::size_t patch_bytes =
        problem_.options.slices * problem_.frame_pixels() * sizeof(cl_float2);
    const std::size_t sum_bytes = frame_.items * sums_per_frame_ * sizeof(float);
    const std::size_t each = patch_bytes + sum_bytes;
    const std::uint64_t wanted =
        device_.is_cpu() ? workers_ * cpu_patch_bytes_per_worker : most_patch_bytes;
    // Whole rounds of the workers.
    limit_batch(each, std::max<std::uint64_t>(wanted / each / workers_, 1) * workers_ * each);
    workers_ = std::min(workers_, layout.most_frames);
    allocate_tables(frame_.frequencies, workers_);
    twiddles_ = device_.allocate_copy(frame_.twiddles);
    to_next_slice_ = device_.allocate(table_size() * sizeof(cl_float2));
    probes_ = device_.allocate(problem_.options.probes() * image_bytes());
    probe_gradients_ = device_.allocate(workers_ * probes_.bytes());
    scratch_ = device_.allocate(
        std::max(workers_ * worker_images_, problem_.options.probes() * frame_.images) *
        image_bytes());
    // A CPU may read a strip beyond the last.
    patches_ = device_.allocate(layout.most_frames * patch_bytes + 16 * sizeof(cl_float2));
    item_sums_ = device_.allocate(layout.most_frames * sum_bytes);
    if (problem_.options.detector_blur > 0) list_slots();
  }

 private:
  std::size_t image_bytes() const { return frame_.pixel_in_slot.size() * sizeof(cl_float2); }

  Program build_workers() {
    const Options& options = problem_.options;
    const DeviceInfo& info = device_.info();
    const bool keeps_spectra = options.is_near_field() || options.refines_depth();
    const std::size_t wave_images = 1 + (keeps_spectra ? 2 : 1) * options.slices;
    const std::size_t waves = options.modes * options.fly_scan;
    const std::size_t others = frame_.images + fixed_worker_images + options.slices;
    const auto workers_that_fit = [&](std::size_t kept_waves) {
      return std::min({most_scratch_bytes, info.memory / 8, info.max_allocation}) /
             ((others + kept_waves * wave_images + options.probes()) * image_bytes());
    };
    const std::size_t wanted =
        std::min<std::size_t>(info.compute_units * frame_.workers_per_unit, problem_.frames);
    // Going forward twice takes half as long again.
    const bool recomputes = waves > 1 && 3 * workers_that_fit(waves) < 2 * wanted;
    worker_images_ = others + (recomputes ? 1 : waves) * wave_images;
    workers_ = std::clamp<std::size_t>(workers_that_fit(recomputes ? 1 : waves), 1, wanted);

    Defines defines = frame_.defines;
    defines.insert({{"ITEMS", macro(frame_.items)},
                    {"SLICES", macro(options.slices)},
                    {"FLY_POINTS", macro(options.fly_scan)},
                    {"EIGENPROBES", macro(options.vary_probe)},
                    {"KEEPS_SPECTRA", keeps_spectra},
                    {"RECOMPUTES", recomputes},
                    {"WAVE_IMAGES", macro(wave_images)},
                    {"WORKER_IMAGES", macro(worker_images_)},
                    {"FRAME_SUMS", macro(sums_per_frame_)},
                    {"TILE_ROWS", macro(layout.tile_rows)}});
    if (!device_.is_cpu()) defines["TILE_COLUMNS"] = macro(layout.tile_columns);
    if (options.detector_blur > 0) {
      const Numbers weights = blur_weights(options.detector_blur);
      defines["BLUR_REACH"] = macro(weights.size() / 2);
      defines["BLUR_WEIGHTS"] = fmt::format("{:.8e}f", fmt::join(weights, "f,"));
    }
    std::vector<bcl_source> sources = frame_.sources;
    sources.insert(sources.end(),
                   {kernels::detector, kernels::multislice, kernels::multislice_sums});
    return build(defines, frame_.fft_sources(), sources);
  }

  void list_slots() {
    std::vector<cl_int> slots(problem_.frame_pixels() + 1);
    for (std::size_t slot = 0; slot < layout.pixel_in_slot.size(); ++slot)
      slots[layout.pixel_in_slot[slot]] = static_cast<cl_int>(slot);
    slot_of_pixel_ = device_.allocate_copy(slots);
    pixel_in_slot_ = device_.allocate_copy(layout.pixel_in_slot);
  }

  void upload(const SliceStep& step) {
    if (problem_.options.slices == 1 || uploaded_step_ == step) return;
    std::vector<std::complex<float>> table(table_size());
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::size_t length = frame_.frequencies[axis].size();
      std::size_t place = axis == 0 ? 0 : table.size() - length;
      for (const std::size_t k : frame_.frequencies[axis])
        table[place++] = step.transfer(axis, frequency(k, length)) / static_cast<double>(length);
    }
    uploaded_step_.reset();
    device_.write(to_next_slice_, table);
    uploaded_step_ = step;
  }

  Grid workers(std::size_t count) const { return {{count, 1}, frame_.items}; }

  void begin(const Buffer& vectors, const Pass& pass) override {
    upload(pass.slice_step);
    device_.zero(probe_gradients_);
    if (problem_.options.background) device_.zero(slopes_);
    kernels_.at("transform_probes")(workers(problem_.options.probes()), vectors, twiddles_,
                                    scratch_, probes_);
  }

  void add(const Buffer& vectors, const Segment& batch, const Pass& pass) override {
    const auto [first, count] = batch.frames;
    kernels_.at("differentiate_frames")(
        workers(workers_), vectors, problem_.object_columns, problem_.object_pixels(), probes_,
        batch.measured, batch.places, first, count, poses_, probe_weights_,
        static_cast<int>(pass.loss), background_, ramps_, transfers_, to_next_slice_, frequencies_,
        twiddles_, pixel_in_slot_, slot_of_pixel_, scratch_, probe_gradients_, patches_, slopes_,
        item_sums_);
    kernels_.at("add_patches")({{batch.own_tiles.count, problem_.options.slices},
                                device_.is_cpu() ? 1 : layout.tile_rows * layout.tile_columns},
                               patches_, batch.places, batch.tiles, batch.lists,
                               problem_.object_rows, problem_.object_columns, vectors,
                               vector_.stride());
    kernels_.at("sum_columns")(grid(count * sums_per_frame_), item_sums_, count, frame_.items,
                               sums_per_frame_, frame_sums_, first * sums_per_frame_);
  }

  // The probes' spectra are no longer needed, so their gradients take their place.
  void end(const Buffer& vectors, const Pass& /*pass*/) override {
    const std::size_t values = probes_.bytes() / sizeof(float);
    kernels_.at("sum_columns")(grid(values), probe_gradients_, 1, workers_, values, probes_, 0);
    kernels_.at("restore_probe_gradients")(workers(problem_.options.probes()), probes_, twiddles_,
                                           scratch_, vectors, vector_.stride());
    add_background_gradient(vectors, workers_);
  }

  WorkerFrame frame_;
  std::size_t workers_ = 1;
  std::size_t worker_images_ = 0;
  std::map<std::string, Kernel> kernels_;
  Buffer twiddles_;
  Buffer to_next_slice_;
  std::optional<SliceStep> uploaded_step_;
  Buffer slot_of_pixel_;
  Buffer probes_;
  Buffer probe_gradients_;
  Buffer scratch_;
  Buffer patches_;
  Buffer item_sums_;
};

}  // namespace

std::unique_ptr<BatchModel> make_multislice_model(Device& device, const Problem& problem) {
  std::unique_ptr<MultisliceModel> model;
  for (WorkerFrame& frame : worker_frames(device, problem)) {
    model = std::make_unique<MultisliceModel>(device, problem, std::move(frame));
    if (model->can_run()) break;
  }
  model->allocate();
  return model;
}

}  // namespace beamcl::ptycho
