#include "ptycho/solvers/projection/device_engine.hpp"

#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "kernels/ptycho/model/ptycho_update.cl.hpp"

namespace beamcl::ptycho {
namespace {

using Float2 = std::complex<float>;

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

Overlaps shared_by_all(std::size_t size, std::size_t ranks) {
  Overlaps all{std::vector<std::int32_t>(ranks > 1 ? size : 0),
               {{{0, 3 * size}, indices_in({0, ranks})}}};
  std::iota(all.pixels.begin(), all.pixels.end(), 0);
  return all;
}

}  // namespace

DeviceEngine::DeviceEngine(Device& device, const Problem& scan, FrameList frames,
                           std::vector<Box> boxes, std::size_t rank, bool syncs_rarely)
    : device_(device),
      scan_(scan),
      frames_(std::move(frames)),
      boxes_(std::move(boxes)),
      rank_(rank),
      syncs_rarely_(syncs_rarely),
      box_(boxes_[rank]),
      problem_(scan, frames_.size(), {box_[0].count, box_[1].count}),
      kernels_(make_frame_kernels(device, problem_)),
      layout_(kernels_->layout),
      program_(device, {}, {kernels::ptycho_update}),
      reducer_(device),
      misfits_(device.allocate(scan.options.sync_every * sizeof(float))),
      frame_misfits_(device.allocate(problem_.frames * sizeof(float))),
      store_(device, problem_, layout_) {
  const Options& options = scan.options;
  // The pitch differs between the kernels' forms, so the probe is shared without its padding.
  Overlaps whole_probe = shared_by_all(options.modes * scan.frame_pixels(), boxes_.size());
  for (std::int32_t& pixel : whole_probe.pixels)
    pixel = static_cast<std::int32_t>(pixel / scan.columns * layout_.pitch + pixel % scan.columns);
  probe_ = allocate_unknown(options.modes * scan.rows * layout_.pitch, whole_probe, syncs_rarely);
  allocate_object();
  if (!scan.support.empty())
    support_ =
        device.allocate_copy(with_padding(std::span(scan.support), scan.columns, layout_.pitch));
  if (options.subpixel) shifter_.emplace(device, problem_, layout_, program_);
  if (options.refine_positions || options.background)
    corrections_.emplace(device, problem_, *kernels_);
}

void DeviceEngine::allocate_object() {
  is_shared_tile_.assign(layout_.tiles(problem_), false);
  const Overlaps overlaps = overlaps_of(boxes_, rank_, layout_.object_pitch, 3);
  object_ = allocate_unknown(problem_.object_rows * layout_.object_pitch, overlaps, syncs_rarely_);
  for (const std::size_t pixel : overlaps.pixels) {
    is_shared_tile_[pixel / layout_.object_pitch / layout_.tile_rows * layout_.tiles_across() +
                    pixel % layout_.object_pitch / layout_.tile_columns] = true;
  }
}

void DeviceEngine::move_scan(FrameList frames, std::vector<Box> boxes) {
  frames_ = std::move(frames);
  boxes_ = std::move(boxes);
  box_ = boxes_[rank_];
  problem_.object_rows = box_[0].count;
  problem_.object_columns = box_[1].count;
  kernels_->fit_object();
  object_ = {};
  allocate_object();
  store_.renew_tables();
}

DeviceEngine::Unknown DeviceEngine::allocate_unknown(std::size_t size, Overlaps overlaps,
                                                     bool syncs_rarely) {
  return {size, device_.allocate(size * sizeof(Float2)), device_.allocate(3 * size * sizeof(float)),
          device_.allocate(sizeof(float)),
          overlaps.pixels.empty()
              ? nullptr
              : std::make_unique<SharedSums>(device_, program_, std::move(overlaps), size,
                                             syncs_rarely)};
}

std::vector<Placement> DeviceEngine::placements_of(const std::vector<RowColumn>& positions) const {
  std::vector<Placement> placements;
  for (const std::size_t frame : frames_) {
    auto& corner = placements.emplace_back(scan_.place(positions[frame])).corner;
    for (std::size_t axis = 0; axis < 2; ++axis)
      corner[axis] -= static_cast<std::int32_t>(box_[axis].first);
  }
  return placements;
}

double DeviceEngine::frames_per_second() {
  // Enough samples to fill the device.
  const std::size_t samples = device_.info().compute_units << 18;
  const std::size_t frames = std::min(
      {ceil_div(samples, problem_.frame_pixels()), capacity(), store_.frames_per_segment()});
  if (frames == 0) return 1;
  Segment trial(device_, problem_, layout_, {0, frames}, {device_, problem_, layout_, frames});
  trial.place(placements_of(scan_.positions), is_shared_tile_);
  device_.zero(*trial.measured);
  device_.zero(probe_.values);
  device_.zero(object_.values);
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 4; ++round) {
    Stopwatch watch;
    kernels_->update(trial, probe_for(trial), object_.values, round == 0,
                     beta_at(problem_.options, 0));
    kernels_->overlap(trial, trial.own_tiles, probe_for(trial), object_.sums, false);
    device_.finish();
    best = std::min(best, watch.lap());
  }
  return static_cast<double>(frames) / best;
}

void DeviceEngine::set(Unknown& unknown, const Array& values, std::size_t pitch) {
  device_.write(unknown.values,
                with_padding(values.values<Float2>(), values.shape().back(), pitch));
  device_.zero(unknown.sums);
  if (unknown.shared) unknown.shared->agree_on(unknown.values);
}

void DeviceEngine::shift_probes() {
  for (const Segment& segment : store_.segments()) {
    if (shifter_ && store_.stays(segment)) shifter_->shift_probes(probe_.values, segment);
  }
}

void DeviceEngine::visit(const Segment& segment, FrameStore::Use use,
                         const std::function<void()>& enqueue) {
  store_.visit(segment, use, [&] {
    if (shifter_ && !store_.stays(segment)) shifter_->shift_probes(probe_.values, segment);
    enqueue();
  });
}

void DeviceEngine::load(const Counts& counts, const State& state, std::size_t sampling_step) {
  const auto is_sampled = [&](std::size_t frame) { return frame % sampling_step == 0; };
  std::ranges::sort(frames_, {},
                    [&](std::size_t frame) { return std::pair(!is_sampled(frame), frame); });
  sampled_ = std::ranges::count_if(frames_, is_sampled);
  set(probe_, state.probe.converted(DType::complex64), layout_.pitch);
  set(object_, cut_out(state.object, box_), layout_.object_pitch);
  if (problem_.options.background) set_background(state.background);
  pending_misfits_ = 0;
  is_fresh_ = !state.of_solver.contains(waves_name);

  const std::vector<Placement> placements = placements_of(state.positions);
  for (Segment& segment : store_.segments()) segment.place(placements, is_shared_tile_);
  store_.load_counts(counts, frames_);
  if (!is_fresh_) upload_waves(state.of_solver.at(waves_name), layout_, frames_, store_);
  shift_probes();
}

void DeviceEngine::iterate(std::size_t iteration, Communicator& ranks, bool sync) {
  update_frames(iteration);
  if (updates_probe(problem_.options, iteration)) {
    if (probe_.shared && sync) probe_.shared->start(probe_.sums);
    if (probe_.shared && sync) probe_.shared->finish(ranks, probe_.sums, probe_.values);
    divide(probe_, ranks, sync);
    shift_probes();
  }
  sum_object(ranks, sync);
  divide(object_, ranks, sync);
}

void DeviceEngine::update_frames(std::size_t iteration) {
  const bool with_probe = updates_probe(problem_.options, iteration);
  if (frames_.empty()) device_.zero(probe_.sums);
  for (const Segment& segment : store_.segments()) {
    visit(segment, {.reads_counts = true, .reads_waves = !is_fresh_, .writes_waves = true}, [&] {
      const std::size_t frame_groups =
          kernels_->update(segment, probe_for(segment), object_.values, is_fresh_,
                           beta_at(scan_.options, iteration));
      const bool accumulate = segment.frames.first > 0;
      if (with_probe && shifter_)
        shifter_->add_sums(segment, kernels_->group_sums, probe_.values, probe_.sums, accumulate);
      if (with_probe && !shifter_) {
        add_group_sums_(Grid::covering(3 * probe_.size, device_.group_size(256)),
                        kernels_->group_sums, frame_groups, 3 * probe_.size, probe_.sums,
                        accumulate);
      }
    });
  }
  is_fresh_ = false;
}

// The tiles that no other rank needs are summed during the exchange.
void DeviceEngine::sum_object(Communicator& ranks, bool sync) {
  const std::vector<Segment>& segments = store_.segments();
  const bool accumulate = segments.size() > 1 || object_.shared;
  // Moving frames may leave a tile.
  if (accumulate || problem_.options.refine_positions) device_.zero(object_.sums);
  const auto add = [&](const Segment& segment, Range tiles) {
    kernels_->overlap(segment, tiles, probe_for(segment), object_.sums, accumulate);
  };
  // Backwards, since the last to be updated are still in their slots.
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    visit(*segment, {.reads_waves = true}, [&] {
      add(*segment,
          store_.stays(*segment) ? segment->shared_tiles : Range{0, segment->own_tiles.end()});
    });
  }
  if (object_.shared && sync) object_.shared->start(object_.sums);
  for (const Segment& segment : segments) {
    if (store_.stays(segment)) add(segment, segment.own_tiles);
  }
  if (object_.shared && sync) object_.shared->finish(ranks, object_.sums, object_.values);
}

void DeviceEngine::divide(Unknown& unknown, Communicator& ranks, bool sync) {
  const bool is_object = &unknown == &object_;
  if (sync) reducer_.find_max(unknown.sums, {2 * unknown.size, unknown.size}, unknown.largest, 0);
  if (sync && is_object && ranks.size() > 1) {
    std::vector<float> largest(1);
    device_.read(unknown.largest, largest);
    device_.write(unknown.largest, std::vector{static_cast<float>(ranks.max(largest[0]))});
  }
  const Grid grid = Grid::covering(unknown.size, device_.group_size(256));
  divide_sums_(grid, unknown.values, unknown.sums, unknown.size, unknown.largest, damping);
  const Numbers& range = problem_.options.amplitude_range;
  if (is_object && !range.empty())
    limit_object_(grid, unknown.values, unknown.size, range[0], range[1]);
  if (!is_object && !problem_.support.empty())
    confine_probe_(grid, unknown.values, unknown.size, support_, problem_.rows * layout_.pitch);
  if (unknown.shared && sync) unknown.shared->agree_on(unknown.values);
}

void DeviceEngine::measure(bool only_sample) {
  if (pending_misfits_ == 0) device_.zero(misfits_);
  const std::size_t end = only_sample ? sampled_ : frames_.size();
  for (const Segment& segment : store_.segments()) {
    if (segment.frames.first >= end) break;
    const std::size_t count = std::min(segment.frames.count, end - segment.frames.first);
    visit(segment, {.reads_counts = true}, [&] {
      for (const Range some : pieces({0, count}, kernels_->batch)) {
        const std::size_t parts =
            kernels_->compare(segment, some, probe_for(segment), object_.values, false);
        reducer_.add_sum(kernels_->misfits, {0, some.count * parts}, misfits_, pending_misfits_);
      }
    });
  }
  ++pending_misfits_;
}

std::vector<double> DeviceEngine::take_misfits() {
  std::vector<float> misfits(std::exchange(pending_misfits_, 0));
  device_.read(misfits_, misfits);
  return {misfits.begin(), misfits.end()};
}

Numbers DeviceEngine::frame_misfits(bool of_noise) {
  for (const Segment& segment : store_.segments()) {
    visit(segment, {.reads_counts = true}, [&] {
      for (const Range some : pieces({0, segment.frames.count}, kernels_->batch)) {
        const std::size_t parts =
            kernels_->compare(segment, some, probe_for(segment), object_.values, of_noise);
        reducer_.sum_short_rows(kernels_->misfits, some.count, parts, frame_misfits_,
                                segment.frames.first + some.first);
      }
    });
  }
  std::vector<float> own(frames_.size());
  device_.read(frame_misfits_, own);
  Numbers all(scan_.frames);
  for (std::size_t i = 0; i < own.size(); ++i) all[frames_[i]] = own[i];
  return all;
}

std::vector<PositionSums> DeviceEngine::position_gradients() {
  std::vector<PositionSums> own(frames_.size());
  for (const Segment& segment : store_.segments()) {
    visit(segment, {.reads_waves = true}, [&] {
      corrections_.value().position_gradients(segment, *segment.shifted_probes, object_.values,
                                              own);
    });
  }
  std::vector<PositionSums> all(scan_.frames);
  for (std::size_t i = 0; i < own.size(); ++i) all[frames_[i]] = own[i];
  return all;
}

std::vector<float> DeviceEngine::sum_background() {
  for (const Segment& segment : store_.segments()) {
    visit(segment, {.reads_counts = true}, [&] {
      corrections_.value().add_to_background_sums(segment, probe_for(segment), object_.values);
    });
  }
  return corrections_.value().take_background_sums();
}

void DeviceEngine::move_to(const std::vector<RowColumn>& positions) {
  const std::vector<Placement> placements = placements_of(positions);
  for (Segment& segment : store_.segments()) {
    const std::vector<cl_int> moved = segment.place(placements, is_shared_tile_);
    if (store_.stays(segment)) shifter_.value().shift_probes(probe_.values, segment);
    if (moved.empty()) continue;
    visit(segment, {.reads_waves = true, .writes_waves = true}, [&] {
      corrections_.value().restart(segment, moved, *segment.shifted_probes, object_.values);
    });
  }
}

void DeviceEngine::set_background(const std::vector<float>& background) {
  corrections_.value().set_background(background);
}

Array DeviceEngine::coverage(Communicator& ranks, bool is_current) {
  if (!is_current) sum_object(ranks, true);
  std::vector<float> sums(3 * object_.size);
  device_.read(object_.sums, sums);
  return assembled(ranks, boxes_,
                   without_padding(&sums[2 * object_.size], layout_.object_pitch,
                                   {problem_.object_rows, problem_.object_columns}),
                   Array(DType::float32, {scan_.object_rows, scan_.object_columns}));
}

void DeviceEngine::download(Communicator& ranks, State& state) {
  const auto fetch = [&](const Unknown& unknown, std::size_t pitch, const Shape& shape) {
    std::vector<Float2> values(unknown.size);
    device_.read(unknown.values, values);
    return without_padding(values.data(), pitch, shape);
  };
  state.probe = fetch(probe_, layout_.pitch, state.probe.shape());
  state.object = assembled(
      ranks, boxes_,
      fetch(object_, layout_.object_pitch, {problem_.object_rows, problem_.object_columns}),
      state.object);
  // The pixels in no rank's box too.
  const Numbers& range = problem_.options.amplitude_range;
  if (range.empty() || is_fresh_ || ranks.size() == 1 || ranks.thread() != 0) return;
  const auto lowest = static_cast<float>(range[0]), highest = static_cast<float>(range[1]);
  for (Float2& value : state.object.values<Float2>()) {
    const float modulus = std::abs(value);
    if (modulus < 0.9999F * lowest || modulus > 1.0001F * highest)
      value = std::polar(std::clamp(modulus, lowest, highest), std::arg(value));
  }
}

}  // namespace beamcl::ptycho
