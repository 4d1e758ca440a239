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
      uploader_(device, measured_bytes(),
                frames_per_transfer(device, problem.frames, measured_bytes())),
      probe_(allocate_unknown(problem.rows * layout_.pitch)),
      object_(allocate_unknown(problem.object_rows * layout_.object_pitch)),
      largest_(device.allocate(sizeof(float))),
      misfits_(device.allocate(problem.options.sync_every * sizeof(float))) {}

Worker::Unknown Worker::allocate_unknown(std::size_t size) {
  Unknown unknown{size, device_.allocate(size * sizeof(Float2)),
                  device_.allocate(3 * size * sizeof(float))};
  if (syncs_rarely_) {
    unknown.remote_sums = device_.allocate(unknown.sums.bytes());
    unknown.agreed = device_.allocate(unknown.values.bytes());
  }
  return unknown;
}

std::size_t Worker::stack_bytes() const {
  return problem_.rows * layout_.pitch * sizeof(Float2);
}

std::size_t Worker::measured_bytes() const {
  return layout_.pixel_in_slot.size() * (problem_.small_counts ? sizeof(cl_ushort) : sizeof(float));
}

std::size_t Worker::frames_per_segment() const {
  // The second axis of a grid takes no more on some GPUs.
  constexpr std::size_t most_frames = 65535;
  const std::uint64_t bytes = std::min<std::uint64_t>((device_.is_cpu() ? 512U : 2048U) << 20,
                                                      device_.info().max_allocation);
  return std::clamp<std::size_t>(bytes / std::max(stack_bytes(), measured_bytes()), 1, most_frames);
}

std::uint64_t Worker::bytes_for(std::size_t frames) const {
  const std::size_t most_tiles = (ceil_div(problem_.rows, layout_.tile_rows) + 1) *
                                 (ceil_div(problem_.columns, layout_.tile_columns) + 1);
  return frames *
             (stack_bytes() + measured_bytes() + sizeof(Corner) + most_tiles * sizeof(cl_int)) +
         ceil_div(frames, frames_per_segment()) * (kernels_->tiles() + 1) * sizeof(cl_int);
}

std::size_t Worker::capacity() const {
  std::size_t frames = problem_.frames;
  while (bytes_for(frames) > device_.free_memory()) --frames;
  return frames;
}

Segment Worker::make_segment(Range frames) {
  const std::vector<Corner> corners(&problem_.corners[frames.first],
                                    &problem_.corners[frames.first] + frames.count);
  std::vector<std::vector<cl_int>> touching(kernels_->tiles());
  for (std::size_t frame = 0; frame < frames.count; ++frame) {
    const auto [top, left] = corners[frame];
    for (std::size_t row = top / layout_.tile_rows;
         row <= (top + problem_.rows - 1) / layout_.tile_rows; ++row) {
      for (std::size_t column = left / layout_.tile_columns;
           column <= (left + problem_.columns - 1) / layout_.tile_columns; ++column) {
        touching[row * kernels_->tiles_across() + column].push_back(static_cast<cl_int>(frame));
      }
    }
  }
  std::vector<cl_int> starts{0};
  std::vector<cl_int> lists;
  for (const auto& list : touching) {
    lists.insert(lists.end(), list.begin(), list.end());
    starts.push_back(static_cast<cl_int>(lists.size()));
  }
  return {frames,
          device_.allocate(frames.count * stack_bytes()),
          device_.allocate(frames.count * measured_bytes()),
          device_.allocate_copy(corners),
          device_.allocate_copy(starts),
          device_.allocate_copy(lists)};
}

void Worker::assign(Range frames) {
  share_ = frames;
  for (const Range piece : pieces(frames, frames_per_segment())) {
    segments_.push_back(make_segment(piece));
  }
}

double Worker::frames_per_second() {
  // Enough samples to fill the device.
  const std::size_t samples = device_.info().compute_units << 18;
  const std::size_t frames =
      std::min({ceil_div(samples, problem_.frame_pixels()), capacity(), frames_per_segment()});
  if (frames == 0) return 1;
  const Segment trial = make_segment({0, frames});
  device_.zero(trial.measured);
  device_.zero(probe_.values);
  device_.zero(object_.values);
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 4; ++round) {
    Stopwatch watch;
    kernels_->update(trial, probe_.values, object_.values, round == 0);
    kernels_->overlap(trial, probe_.values, object_.sums, false);
    device_.finish();
    best = std::min(best, watch.lap());
  }
  return static_cast<double>(frames) / best;
}

void Worker::set(Unknown& unknown, const std::vector<Float2>& values) {
  device_.write(unknown.values, values);
  if (syncs_rarely_) device_.copy(unknown.values, unknown.agreed);
}

void Worker::load(const Counts& counts, const Start& start) {
  std::vector<Float2> probe(probe_.size);
  for (std::size_t row = 0; row < problem_.rows; ++row) {
    std::copy_n(&start.probe[row * problem_.columns], problem_.columns,
                &probe[row * layout_.pitch]);
  }
  set(probe_, probe);
  set(object_, std::vector<Float2>(object_.size, static_cast<float>(start.object)));
  pending_misfits_ = 0;

  for (const Segment& segment : segments_) {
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
}

void Worker::iterate(std::size_t iteration, Communicator& ranks, bool sync) {
  const bool with_probe = problem_.options.updates_probe(iteration);
  if (segments_.empty()) device_.zero(probe_.sums);
  for (const Segment& segment : segments_) {
    const std::size_t slices =
        kernels_->update(segment, probe_.values, object_.values, iteration == 0);
    if (with_probe) add_slices(kernels_->slice_sums, slices, probe_, &segment != segments_.data());
  }
  if (with_probe) {
    add_other_ranks(probe_, ranks, sync);
    divide(probe_, sync);
  }
  sum_object(ranks, sync);
  divide(object_, sync);
}

void Worker::sum_object(Communicator& ranks, bool sync) {
  if (segments_.empty()) device_.zero(object_.sums);
  for (const Segment& segment : segments_) {
    kernels_->overlap(segment, probe_.values, object_.sums, &segment != segments_.data());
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
  divide_sums_(Grid::covering(unknown.size, device_.group_size(256)), unknown.values, unknown.sums,
               unknown.size, largest_, damping);
  if (rejoin) device_.copy(unknown.values, unknown.agreed);
}

void Worker::measure(std::size_t step) {
  if (pending_misfits_ == 0) device_.zero(misfits_);
  for (const Segment& segment : segments_) {
    const std::size_t first = ceil_div(segment.frames.first, step);
    const std::size_t end = ceil_div(segment.frames.end(), step);
    for (const Range chosen : pieces({first, end - first}, kernels_->batch)) {
      const Stride frames{chosen.first * step - segment.frames.first, step, chosen.count};
      const std::size_t parts = kernels_->compare(segment, frames, probe_.values, object_.values);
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

Reconstruction Worker::download() {
  std::vector<Float2> probe(probe_.size);
  std::vector<Float2> object(object_.size);
  std::vector<float> sums(3 * object_.size);
  device_.read(probe_.values, probe);
  device_.read(object_.values, object);
  device_.read(object_.sums, sums);
  const Shape shape{problem_.object_rows, problem_.object_columns};
  return {without_padding(object.data(), layout_.object_pitch, shape),
          without_padding(probe.data(), layout_.pitch, {1, problem_.rows, problem_.columns}),
          without_padding(&sums[2 * object_.size], layout_.object_pitch, shape)};
}

}  // namespace beamcl::ptycho
