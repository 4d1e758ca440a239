#include "worker.hpp"

#include <utility>

#include "parallel.hpp"
#include "ptycho_update.cl.hpp"

namespace beamcl::ptycho {
namespace {

using Float2 = std::complex<float>;

std::size_t frames_per_transfer(const Device& device, std::size_t frames, std::size_t frame_bytes) {
  const DeviceInfo& info = device.info();
  const auto bytes = std::min<std::uint64_t>({16 << 20, info.memory / 64, info.max_allocation});
  return std::clamp<std::size_t>(bytes / frame_bytes, 1, frames);
}

// In 16 bits, Counts::masked wraps to 65535.
template <class Stored>
void pack_counts(const Counts& counts, std::size_t pixels, const Layout& layout, Range frames,
                 Stored* packed) {
  const std::size_t slots = layout.pixel_in_slot.size();
  parallel_for(frames.count, [&](Range part) {
    std::vector<float> frame(pixels + 1, Counts::masked);
    for (std::size_t i = part.first; i < part.end(); ++i) {
      counts.read(frames.first + i, {0, pixels}, frame.data());
      using Step = std::conditional_t<std::is_integral_v<Stored>, int, float>;
      std::transform(
          layout.pixel_in_slot.begin(), layout.pixel_in_slot.end(), packed + i * slots,
          [&](auto pixel) { return static_cast<Stored>(static_cast<Step>(frame[pixel])); });
    }
  });
}

template <class T>
std::vector<T> with_padding(std::span<const T> values, std::size_t columns, std::size_t pitch) {
  std::vector<T> padded(values.size() / columns * pitch);
  for (std::size_t row = 0; row < values.size() / columns; ++row)
    std::copy_n(&values[row * columns], columns, &padded[row * pitch]);
  return padded;
}

template <class T>
Array without_padding(const T* values, std::size_t pitch, const Shape& shape) {
  Array array(dtype_of<T>(), shape);
  const std::size_t columns = shape.back();
  for (std::size_t row = 0; row < array.size() / columns; ++row) {
    std::copy_n(values + row * pitch, columns, &array.values<T>()[row * columns]);
  }
  return array;
}

}  // namespace

Worker::Worker(Device& device, const Problem& problem, bool syncs_rarely)
    : device_(device),
      problem_(problem),
      syncs_rarely_(syncs_rarely),
      kernels_(make_frame_kernels(device, problem)),
      layout_(kernels_->layout),
      program_(device, {}, {kernels::ptycho_update}),
      add_slices_(program_.kernel("add_slices")),
      divide_sums_(program_.kernel("divide_sums")),
      reducer_(device),
      uploader_(
          device, Segment::measured_bytes(problem, layout_),
          frames_per_transfer(device, problem.frames, Segment::measured_bytes(problem, layout_))),
      probe_(allocate_unknown(problem.options.modes * problem.rows * layout_.pitch)),
      object_(allocate_unknown(problem.object_rows * layout_.object_pitch)),
      largest_(device.allocate(sizeof(float))),
      misfits_(device.allocate(problem.options.sync_every * sizeof(float))) {
  const Options& options = problem.options;
  if (!problem.support.empty())
    support_ = device.allocate_copy(
        with_padding(std::span(problem.support), problem.columns, layout_.pitch));
  if (options.subpixel) shifter_.emplace(device, problem, layout_, program_);
  if (options.refine_positions || options.background)
    corrections_.emplace(device, problem, *kernels_);
}

Worker::Unknown Worker::allocate_unknown(std::size_t size) {
  Unknown unknown{size, device_.allocate(size * sizeof(Float2)),
                  device_.allocate(3 * size * sizeof(float))};
  if (syncs_rarely_) {
    unknown.remote_sums = device_.allocate(unknown.sums.bytes());
    unknown.agreed = device_.allocate(unknown.values.bytes());
  }
  return unknown;
}

std::size_t Worker::frames_per_segment() const {
  // The second axis of a grid takes no more on some GPUs.
  const std::size_t most_frames = 65535 / problem_.options.modes;
  const std::uint64_t bytes =
      std::min<std::uint64_t>(std::uint64_t{device_.is_cpu() ? 512U : 2048U} *
                                      std::min<std::size_t>(problem_.options.waves(), 4)
                                  << 20,
                              device_.info().max_allocation);
  const std::size_t each =
      std::max(Segment::stack_bytes(problem_, layout_), Segment::measured_bytes(problem_, layout_));
  return std::clamp<std::size_t>(bytes / each, 1, most_frames);
}

std::uint64_t Worker::bytes_for(std::size_t frames) const {
  const std::size_t segments = ceil_div(frames, frames_per_segment());
  return frames == 0 ? 0
                     : segments * Segment::bytes_for(problem_, layout_, ceil_div(frames, segments));
}

std::size_t Worker::capacity() const {
  std::size_t frames = problem_.frames;
  while (bytes_for(frames) > device_.free_memory()) --frames;
  return frames;
}

void Worker::assign(Range frames) {
  share_ = frames;
  for (const Range piece : pieces(frames, frames_per_segment())) {
    segments_.emplace_back(device_, problem_, layout_, piece);
  }
}

double Worker::frames_per_second() {
  // Enough samples to fill the device.
  const std::size_t samples = device_.info().compute_units << 18;
  const std::size_t frames =
      std::min({ceil_div(samples, problem_.frame_pixels()), capacity(), frames_per_segment()});
  if (frames == 0) return 1;
  const Segment trial(device_, problem_, layout_, {0, frames});
  device_.zero(trial.measured);
  device_.zero(probe_.values);
  device_.zero(object_.values);
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 4; ++round) {
    Stopwatch watch;
    kernels_->update(trial, light_for(trial), object_.values, round == 0,
                     problem_.options.beta_at(0));
    kernels_->overlap(trial, light_for(trial), object_.sums, false);
    device_.finish();
    best = std::min(best, watch.lap());
  }
  return static_cast<double>(frames) / best;
}

void Worker::set(Unknown& unknown, const Array& values, std::size_t pitch) {
  device_.write(unknown.values,
                with_padding(values.values<Float2>(), values.shape().back(), pitch));
  if (syncs_rarely_) device_.copy(unknown.values, unknown.agreed);
}

void Worker::make_lights() {
  for (const Segment& segment : segments_) {
    if (shifter_) shifter_->make_lights(probe_.values, segment);
  }
}

void Worker::load(const Counts& counts, const Checkpoint& state) {
  set(probe_, state.probe.converted(DType::complex64), layout_.pitch);
  set(object_, state.object, layout_.object_pitch);
  if (problem_.options.background) set_background(state.background);
  pending_misfits_ = 0;
  is_fresh_ = state.stack.size() == 0;

  for (Segment& segment : segments_) {
    segment.place(state.positions);
    if (!is_fresh_) segment.upload_stack(state.stack);
    uploader_.upload(segment.measured, segment.frames.count, [&](Range frames, void* packed) {
      frames.first += segment.frames.first;
      const std::size_t pixels = problem_.frame_pixels();
      if (problem_.small_counts) {
        pack_counts(counts, pixels, layout_, frames, static_cast<cl_ushort*>(packed));
      } else {
        pack_counts(counts, pixels, layout_, frames, static_cast<float*>(packed));
      }
    });
  }
  make_lights();
}

void Worker::iterate(std::size_t iteration, Communicator& ranks, bool sync) {
  const bool with_probe = problem_.options.updates_probe(iteration);
  if (segments_.empty()) device_.zero(probe_.sums);
  for (const Segment& segment : segments_) {
    const std::size_t slices = kernels_->update(segment, light_for(segment), object_.values,
                                                is_fresh_, problem_.options.beta_at(iteration));
    const bool accumulate = &segment != segments_.data();
    if (with_probe && shifter_)
      shifter_->add_sums(segment, kernels_->slice_sums, probe_.values, probe_.sums, accumulate);
    if (with_probe && !shifter_) add_slices(kernels_->slice_sums, slices, probe_, accumulate);
  }
  is_fresh_ = false;
  if (with_probe) {
    add_other_ranks(probe_, ranks, sync);
    divide(probe_, sync);
    make_lights();
  }
  sum_object(ranks, sync);
  divide(object_, sync);
}

void Worker::sum_object(Communicator& ranks, bool sync) {
  if (segments_.empty()) device_.zero(object_.sums);
  for (const Segment& segment : segments_) {
    kernels_->overlap(segment, light_for(segment), object_.sums, &segment != segments_.data());
  }
  add_other_ranks(object_, ranks, sync);
}

void Worker::add_slices(const Buffer& slices, std::size_t count, Unknown& unknown,
                        bool accumulate) {
  add_slices_(Grid::covering(3 * unknown.size, device_.group_size(256)), slices, count,
              3 * unknown.size, unknown.sums, accumulate);
}

void Worker::add_other_ranks(Unknown& unknown, Communicator& ranks, bool sync) {
  if (ranks.size() == 1) return;
  if (!sync) return add_slices(unknown.remote_sums, 1, unknown, true);
  std::vector<float> sums(3 * unknown.size);
  device_.read(unknown.sums, sums);
  std::vector<float> own = syncs_rarely_ ? sums : std::vector<float>();
  ranks.sum(sums);
  device_.write(unknown.sums, sums);
  if (!syncs_rarely_) return;
  std::transform(sums.begin(), sums.end(), own.begin(), sums.begin(), std::minus());
  device_.write(unknown.remote_sums, sums);
}

void Worker::divide(Unknown& unknown, bool sync) {
  // The damping draws on the old values. Taking the agreed ones makes all ranks agree again.
  const bool rejoin = syncs_rarely_ && sync;
  if (rejoin) device_.copy(unknown.agreed, unknown.values);
  reducer_.find_max(unknown.sums, {2 * unknown.size, unknown.size}, largest_, 0);
  const Grid grid = Grid::covering(unknown.size, device_.group_size(256));
  divide_sums_(grid, unknown.values, unknown.sums, unknown.size, largest_, damping);
  const Numbers& range = problem_.options.amplitude_range;
  if (&unknown == &object_ && !range.empty())
    limit_object_(grid, unknown.values, unknown.size, range[0], range[1]);
  if (&unknown == &probe_ && !problem_.support.empty())
    confine_probe_(grid, unknown.values, unknown.size, support_, problem_.rows * layout_.pitch);
  if (rejoin) device_.copy(unknown.values, unknown.agreed);
}

void Worker::measure(std::size_t step) {
  if (pending_misfits_ == 0) device_.zero(misfits_);
  for (const Segment& segment : segments_) {
    const std::size_t first = ceil_div(segment.frames.first, step);
    const std::size_t end = ceil_div(segment.frames.end(), step);
    for (const Range chosen : pieces({first, end - first}, kernels_->batch)) {
      const Stride frames{chosen.first * step - segment.frames.first, step, chosen.count};
      const std::size_t parts =
          kernels_->compare(segment, frames, light_for(segment), object_.values);
      reducer_.add_sum(kernels_->misfits, {0, parts}, misfits_, pending_misfits_);
    }
  }
  ++pending_misfits_;
}

std::vector<double> Worker::take_misfits() {
  std::vector<float> misfits(std::exchange(pending_misfits_, 0));
  device_.read(misfits_, misfits);
  return {misfits.begin(), misfits.end()};
}

std::vector<PositionSums> Worker::sum_slopes() {
  std::vector<PositionSums> all(problem_.frames);
  for (const Segment& segment : segments_)
    corrections_.value().sum_slopes(segment, segment.lights, object_.values, all);
  return all;
}

std::vector<float> Worker::sum_background() {
  for (const Segment& segment : segments_)
    corrections_.value().add_to_background_sums(segment, light_for(segment), object_.values);
  return corrections_.value().take_background_sums();
}

void Worker::move_to(const std::vector<Pair>& positions) {
  for (Segment& segment : segments_) {
    const std::vector<cl_int> moved = segment.place(positions);
    shifter_.value().make_lights(probe_.values, segment);
    corrections_.value().restart(segment, moved, segment.lights, object_.values);
  }
}

void Worker::set_background(const std::vector<float>& background) {
  corrections_.value().set_background(background);
}

Array Worker::coverage(Communicator& ranks, bool is_current) {
  if (!is_current) sum_object(ranks, true);
  std::vector<float> sums(3 * object_.size);
  device_.read(object_.sums, sums);
  return without_padding(&sums[2 * object_.size], layout_.object_pitch,
                         {problem_.object_rows, problem_.object_columns});
}

void Worker::download(Checkpoint& state) {
  const auto fetch = [&](const Unknown& unknown, std::size_t pitch, const Shape& shape) {
    std::vector<Float2> values(unknown.size);
    device_.read(unknown.values, values);
    return without_padding(values.data(), pitch, shape);
  };
  state.probe = fetch(probe_, layout_.pitch, state.probe.shape());
  state.object = fetch(object_, layout_.object_pitch, state.object.shape());
}

void Worker::download_stack(Array& stack) {
  for (Segment& segment : segments_) segment.download_stack(stack);
}

}  // namespace beamcl::ptycho
