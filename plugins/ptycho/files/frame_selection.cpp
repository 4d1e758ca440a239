#include "ptycho/files/frame_selection.hpp"

#include <cstring>

#include "base/elements.hpp"
#include "base/memory/host_memory.hpp"
#include "base/parallel.hpp"
#include "io/hdf5/hdf5_frames.hpp"
#include "ptycho/data/counts.hpp"
#include "ptycho/data/regions.hpp"
#include "ptycho/model/modes.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t sampled_frames = 16;
constexpr std::size_t uncut_bytes = 128 << 20;

std::size_t frames_in(const Dataset& stack) {
  return element_count({stack.shape().begin(), stack.shape().end() - 2});
}

DType common_type(const ScanFile& scan) {
  if (scan.images) return scan.images->dtype();
  const auto is_like_first = [&](const Dataset& stack) {
    return stack.dtype() == scan.frames[0].dtype();
  };
  return std::ranges::all_of(scan.frames, is_like_first) ? scan.frames[0].dtype() : DType::float64;
}

void read_run(const Dataset& stack, Range frames, Array target) {
  if (stack.shape().size() == 3) return stack.read_rows(frames, target.dtype(), target.data());
  const std::size_t width = stack.shape()[1];
  Array row(target.dtype(), {stack.shape().begin() + 1, stack.shape().end()});
  for (std::size_t frame = frames.first; frame < frames.end(); ++frame) {
    if (frame == frames.first || frame % width == 0)
      stack.read_rows({frame / width, 1}, row.dtype(), row.data());
    copy_rows(row, {frame % width, 1}, slice(target, frame - frames.first).data());
  }
}

// Runs of neighbouring frames go in one read, so that no chunk is decompressed twice.
void read_whole(const ScanFile& scan, std::span<const std::size_t> numbers, const Array& target) {
  if (scan.images)
    return parallel_each(numbers.size(), [&](std::size_t i) {
      scan.images->read(numbers[i], slice(target, i).data());
    });
  std::size_t next = 0;
  Range held;
  for (const Dataset& stack : scan.frames) {
    held = {held.end(), frames_in(stack)};
    while (next < numbers.size() && numbers[next] < held.end()) {
      std::size_t end = next + 1;
      while (end < numbers.size() && numbers[end] == numbers[end - 1] + 1 &&
             numbers[end] < held.end())
        ++end;
      read_run(stack, {numbers[next] - held.first, end - next},
               rows_of(target, {next, end - next}));
      next = end;
    }
  }
}

void read_cut(const ScanFile& scan, std::span<const std::size_t> numbers,
              const DetectorWindow& window, const Array& target) {
  if (window.changes_nothing()) return read_whole(scan, numbers, target);
  const Shape& shape = window.detector();
  const std::size_t at_once =
      std::min(ceil_div(uncut_bytes, element_count(shape) * element_bytes(common_type(scan))),
               numbers.size());
  const Array whole(common_type(scan), {at_once, shape[0], shape[1]});
  for (const Range some : pieces({0, numbers.size()}, at_once)) {
    read_whole(scan, numbers.subspan(some.first, some.count), whole);
    parallel_each(some.count, [&](std::size_t i) {
      window.cut_frame(slice(whole, i), slice(target, some.first + i));
    });
  }
}

bool is_empty(const Array& frame, const std::uint8_t* mask) {
  return with_element_type(frame.dtype(), [&]<class T>(T zero) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto values = frame.values<T>();
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i] != zero && is_count(values[i]) && !(mask && mask[i] != 0)) return false;
      }
    }
    return true;
  });
}

// Null without a mask.
const std::uint8_t* mask_of_frame(const Array& mask, std::size_t frame, std::size_t pixels) {
  return mask.size() == 0 ? nullptr : &mask.values<std::uint8_t>()[frame * pixels % mask.size()];
}

}  // namespace

Shape stack_shape(const ScanFile& scan) {
  if (scan.images) return {scan.images->count(), scan.images->shape()[0], scan.images->shape()[1]};
  Shape shape{0, 0, 0};
  for (const Dataset& stack : scan.frames) {
    const Shape& own = stack.shape();
    const bool is_stack = (own.size() == 3 || own.size() == 4) && element_count(own) > 0 &&
                          !is_complex(stack.dtype());
    if (is_stack && shape[0] == 0) shape = {0, own.end()[-2], own.back()};
    if (!is_stack || own.end()[-2] != shape[1] || own.back() != shape[2]) {
      fail<DataError>("{}: expected a stack of like frames, (frames, rows, columns), found {}",
                      stack.name(), shape_text(own));
    }
    shape[0] += frames_in(stack);
  }
  return shape;
}

Selection::Selection(const std::string& exclude, bool is_growing, Communicator processes)
    : is_growing_(is_growing), processes_(std::move(processes)) {
  std::vector<std::string> items = split(lower_case(exclude), ",; ");
  without_empty_ = std::erase(items, "empty") > 0;
  const auto parse = [](const std::string& text) {
    const Field number{.lowest = 0, .type = Field::Type::integer};
    return static_cast<std::size_t>(std::get<std::int64_t>(parse_value(number, text, "--exclude")));
  };
  for (const std::string& item : items) {
    const std::size_t dash = item.find('-', 1);
    const std::size_t first = parse(item.substr(0, dash));
    const std::size_t last = dash == std::string::npos ? first : parse(item.substr(dash + 1));
    if (last < first) fail<UsageError>("--exclude: the range {} runs backwards", item);
    excluded_.push_back({first, last + 1 - first});
  }
}

std::vector<std::size_t> Selection::numbers_in(Range frames) const {
  std::vector<bool> is_out(frames.end());
  for (const Range& range : excluded_) {
    const Field number{.lowest = 0,
                       .highest = static_cast<double>(frames.end() - 1),
                       .type = Field::Type::integer};
    if (!is_growing_)
      checked_value(number, static_cast<std::int64_t>(range.end() - 1), "--exclude");
    for (std::size_t frame = range.first; frame < std::min(range.end(), frames.end()); ++frame)
      is_out[frame] = true;
  }
  std::vector<std::size_t> numbers;
  for (std::size_t frame = frames.first; frame < frames.end(); ++frame) {
    if (!is_out[frame]) numbers.push_back(frame);
  }
  return numbers;
}

void Selection::leave_out_unwritten(const ScanFile& scan, const Log& log) {
  const std::vector<std::size_t> wanted = numbers_in({0, stack_shape(scan)[0]});
  std::vector<std::size_t> missing;
  std::string first_cause;
  std::size_t first = 0;
  for (const Dataset& stack : scan.frames) {
    for (const auto& [frame, cause] : unwritten_frames(stack)) {
      if (!std::ranges::binary_search(wanted, first + frame)) continue;
      if (missing.empty()) first_cause = cause;
      missing.push_back(first + frame);
    }
    first += frames_in(stack);
  }
  if (missing.empty()) return;
  if (missing.size() == wanted.size()) throw FileError(first_cause);
  log.warn("left out {} of the frames, which were never written, from frame {} on. {}",
           missing.size(), missing[0], first_cause);
  leave_out(missing);
}

std::size_t written_positions(std::span<const RowColumn> positions, bool may_grow) {
  std::size_t count = positions.size();
  const auto is_blank = [&](const RowColumn& place) {
    return place == RowColumn{} || (may_grow && std::isnan(place[0] + place[1]));
  };
  while (count > 0 && is_blank(positions[count - 1])) --count;
  if (may_grow) return count;
  // A scan may end at the origin, with as many exposures as it took elsewhere.
  std::size_t exposures = 1;
  for (std::size_t i = 1, run = 1; i < count; ++i) {
    run = positions[i] == positions[i - 1] ? run + 1 : 1;
    exposures = std::max(exposures, run);
  }
  return count > 0 && positions.size() - count > exposures ? count : positions.size();
}

void Selection::leave_out_unwritten_positions(const ScanFile& scan, const Log& log) {
  std::vector<std::size_t> numbers = numbers_in({0, scan.positions.size()});
  const std::size_t written = written_positions(scan.positions, false);
  std::erase_if(numbers, [&](std::size_t frame) { return frame < written; });
  if (numbers.empty()) return;
  log.warn("left out {} frames whose positions are all zero, as if never written, from frame {} on",
           numbers.size(), numbers[0]);
  leave_out(numbers);
}

PixelStatistics Selection::sample_pixels(const ScanFile& scan, std::size_t count,
                                         const Array& mask) const {
  const Shape shape = stack_shape(scan);
  const auto numbers = numbers_in({0, count});
  const Array frame(common_type(scan), {1, shape[1], shape[2]});
  PixelStatistics statistics(frame.size());
  std::vector<float> counts(frame.size());
  const std::size_t sampled = std::min(numbers.size(), sampled_frames);
  for (std::size_t i = 0; i < sampled; ++i) {
    const std::size_t number = numbers[i * numbers.size() / sampled];
    read_whole(scan, {&number, 1}, frame);
    const std::uint8_t* const bad = mask_of_frame(mask, number, counts.size());
    with_element_type(frame.dtype(), [&]<class T>(T) {
      if constexpr (std::is_arithmetic_v<T>) {
        const auto values = frame.values<T>();
        for (std::size_t k = 0; k < counts.size(); ++k)
          counts[k] = is_count(values[k]) && !(bad && bad[k] != 0) ? static_cast<float>(values[k])
                                                                   : Counts::masked;
      }
    });
    statistics.add({0, counts.size()}, counts.data());
  }
  return statistics;
}

std::vector<std::uint8_t> find_flagged_pixels(const PixelStatistics& statistics,
                                              std::size_t columns) {
  constexpr float least_flag = 4095;
  std::vector<std::uint8_t> flagged = find_bad_pixels(statistics, columns);
  for (std::size_t k = 0; k < flagged.size(); ++k)
    flagged[k] = flagged[k] == stuck_pixel && statistics.lowest[k] >= least_flag ? 1 : 0;
  return flagged;
}

RowColumn find_centre(const PixelStatistics& statistics, std::size_t columns) {
  const std::vector<std::uint8_t> faults = find_bad_pixels(statistics, columns);
  Numbers sums = statistics.sums;
  // A zinger is in one frame only.
  for (std::size_t k = 0; k < sums.size(); ++k) {
    if (statistics.good[k] > 2) sums[k] -= statistics.highest[k];
    if (faults[k] != no_fault) sums[k] = 0;
  }
  // A background over a large detector would outweigh the beam.
  const double level = 0.01 * std::ranges::max(sums);
  if (level == 0) throw DataError("cannot find the beam: the frames are empty; give --center");
  for (double& sum : sums) sum = sum > level ? sum : 0;
  return centre_of_mass(sums, columns);
}

void Selection::read_after_kept(const ScanFile& scan, const std::vector<std::size_t>& numbers,
                                const DetectorWindow& window) {
  if (numbers.empty()) return;
  const std::size_t held = kept_.size(), needed = held + numbers.size();
  if (needed > store_.shape()[0]) {
    const DType dtype = window.type_for(common_type(scan));
    // Untouched room costs nothing, and a copy would hold up a live run.
    const std::size_t ample =
        is_growing_
            ? std::max(2 * needed, std::min<std::size_t>(
                                       64 * needed + scan.positions.size(),
                                       usable_memory(1) / 2 /
                                           (element_count(window.shape()) * element_bytes(dtype))))
            : needed;
    Array larger(dtype, stacked(ample, window.shape()));
    if (held > 0) copy_rows(store_, {0, held}, larger.data());
    store_ = larger;
  }
  read_cut(scan, numbers, window, rows_of(store_, {held, numbers.size()}));
}

bool Selection::is_blank(std::size_t place, std::size_t number, const Array& mask) const {
  const Array frame = slice(store_, place);
  return is_empty(frame, mask_of_frame(mask, number, frame.size()));
}

void Selection::keep(std::size_t place, std::size_t number) {
  if (kept_.size() != place) copy_rows(store_, {place, 1}, slice(store_, kept_.size()).data());
  kept_.push_back(number);
}

void Selection::read(const ScanFile& scan, std::size_t count, const DetectorWindow& window,
                     const Array& mask) {
  if (processes_.size() > 1) return read_share(scan, count, window, mask);
  if (count <= seen_) return;
  const auto numbers = numbers_in({seen_, count - seen_});
  const std::size_t held = kept_.size();
  read_after_kept(scan, numbers, window);
  // A writer may have made room for frames that it has yet to write.
  std::size_t written = numbers.size();
  while (is_growing_ && written > 0 && is_blank(held + written - 1, numbers[written - 1], mask))
    --written;
  seen_ = written < numbers.size() ? numbers[written] : count;
  for (std::size_t i = 0; i < written; ++i) {
    if (!without_empty_ || !is_blank(held + i, numbers[i], mask)) keep(held + i, numbers[i]);
  }
  if (kept_.empty() && !is_growing_) fail<UsageError>("--exclude leaves no frame");
}

void Selection::read_arrived(const ScanFile& scan, std::vector<std::size_t> numbers,
                             const DetectorWindow& window, const Array& mask,
                             const std::function<bool(std::size_t)>& is_lost) {
  std::erase_if(numbers, [&](std::size_t number) {
    return std::ranges::any_of(
        excluded_, [&](Range range) { return number >= range.first && number < range.end(); });
  });
  const std::size_t held = kept_.size();
  read_after_kept(scan, numbers, window);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!is_lost(numbers[i]) && (!without_empty_ || !is_blank(held + i, numbers[i], mask)))
      keep(held + i, numbers[i]);
  }
}

void Selection::sort() {
  if (std::ranges::is_sorted(kept_)) return;
  std::vector<std::size_t> places = indices_in({0, kept_.size()});
  std::ranges::sort(places, {}, [&](std::size_t place) { return kept_[place]; });
  store_ = take(store_, places);
  std::ranges::sort(kept_);
}

void Selection::read_share(const ScanFile& scan, std::size_t count, const DetectorWindow& window,
                           const Array& mask) {
  kept_ = numbers_in({0, count});
  std::vector<std::size_t> sizes;
  while (sizes.size() < processes_.size())
    sizes.push_back(even_part(kept_.size(), processes_.size(), sizes.size()).count);
  const FrameList own = split_compactly(kept_, scan.positions, sizes)[processes_.rank()];
  store_ =
      Array(window.type_for(common_type(scan)), {own.size(), window.shape()[0], window.shape()[1]});
  if (!own.empty()) read_cut(scan, own, window, store_);

  Numbers is_out(count);
  for (std::size_t i = 0; without_empty_ && i < own.size(); ++i) {
    const std::uint8_t* bad = mask_of_frame(mask, own[i], element_count(window.shape()));
    is_out[own[i]] = is_empty(slice(store_, i), bad) ? 1 : 0;
  }
  processes_.sum(is_out);
  std::erase_if(kept_, [&](std::size_t frame) { return is_out[frame] > 0; });
  if (kept_.empty()) fail<UsageError>("--exclude leaves no frame");
  FrameList& held = held_.emplace();
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (is_out[own[i]] > 0) continue;
    if (held.size() != i) copy_rows(store_, {i, 1}, slice(store_, held.size()).data());
    held.push_back(std::ranges::lower_bound(kept_, own[i]) - kept_.begin());
  }
}

void Selection::add_frames(Arrays& inputs) const {
  inputs["frames"] = rows_of(store_, {0, (held_ ? *held_ : kept_).size()});
  if (held_) inputs["held"] = to_array(*held_, {held_->size()});
}

}  // namespace beamcl::ptycho
