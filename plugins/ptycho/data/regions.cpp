#include "ptycho/data/regions.hpp"

#include <cstring>
#include <numeric>
#include <set>

#include "base/elements.hpp"
#include "base/interval.hpp"

namespace beamcl::ptycho {
namespace {

bool holds(Range range, std::size_t index) {
  return index >= range.first && index < range.end();
}

// One axis of a box, cut wherever another box begins or ends.
std::vector<Range> cuts_of(const std::vector<Box>& boxes, std::size_t rank, std::size_t axis) {
  const Range own = boxes[rank][axis];
  std::set<std::size_t> ends{own.end()};
  for (const Box& box : boxes) {
    for (const std::size_t edge : {box[axis].first, box[axis].end()}) {
      if (edge > own.first && edge < own.end()) ends.insert(edge);
    }
  }
  std::vector<Range> cuts;
  for (const std::size_t end : ends) {
    const std::size_t first = cuts.empty() ? own.first : cuts.back().end();
    cuts.push_back({first, end - first});
  }
  return cuts;
}

// Calls copy(offset in the image, offset in the box, bytes) for each row.
template <class Copy>
void for_each_row(const Array& image, const Box& box, const Copy& copy) {
  const std::size_t width = element_bytes(image.dtype());
  for (std::size_t row = 0; row < box[0].count; ++row) {
    copy(((box[0].first + row) * image.shape()[1] + box[1].first) * width,
         row * box[1].count * width, box[1].count * width);
  }
}

}  // namespace

std::vector<FrameList> split_compactly(FrameList frames, const std::vector<RowColumn>& positions,
                                       std::span<const std::size_t> lengths) {
  if (lengths.size() == 1) {
    std::ranges::sort(frames);
    return {frames};
  }
  // Positions that are not finite are refused later, by name.
  const auto place = [&](std::size_t frame, std::size_t axis) {
    return std::isfinite(positions[frame][axis]) ? positions[frame][axis] : 0;
  };
  std::array<Interval, 2> extent;
  for (const std::size_t frame : frames) {
    for (std::size_t axis = 0; axis < 2; ++axis) extent[axis].include(place(frame, axis));
  }
  const std::size_t axis = extent[1].width() > extent[0].width() ? 1 : 0;
  std::ranges::stable_sort(frames, {}, [&](std::size_t frame) {
    return std::pair(place(frame, axis), place(frame, 1 - axis));
  });
  const auto near = lengths.first(lengths.size() / 2);
  const auto middle =
      frames.begin() + static_cast<std::ptrdiff_t>(std::reduce(near.begin(), near.end()));
  std::vector<FrameList> lists = split_compactly({frames.begin(), middle}, positions, near);
  std::ranges::move(
      split_compactly({middle, frames.end()}, positions, lengths.subspan(near.size())),
      std::back_inserter(lists));
  return lists;
}

Box box_of(const Problem& problem, const FrameList& frames) {
  Box box{{{0, problem.rows}, {0, problem.columns}}};
  const std::array limits{problem.object_rows, problem.object_columns};
  for (std::size_t axis = 0; axis < 2 && !frames.empty(); ++axis) {
    Interval corners;
    for (const std::size_t frame : frames)
      corners.include(std::round(problem.positions[frame][axis]));
    const double margin = problem.window_margin();
    const auto first = static_cast<std::size_t>(std::max(corners.low - margin, 0.0));
    const auto end = static_cast<std::size_t>(corners.high + margin) + box[axis].count;
    box[axis] = {first, std::min(end, limits[axis]) - first};
  }
  return box;
}

Overlaps overlaps_of(const std::vector<Box>& boxes, std::size_t rank, std::size_t pitch,
                     std::size_t sums_per_pixel) {
  const Box& own = boxes[rank];
  std::map<std::vector<std::size_t>, std::vector<Box>> cells_by_holders;
  for (const Range rows : cuts_of(boxes, rank, 0)) {
    for (const Range columns : cuts_of(boxes, rank, 1)) {
      std::vector<std::size_t> holders;
      for (std::size_t other = 0; other < boxes.size(); ++other) {
        if (holds(boxes[other][0], rows.first) && holds(boxes[other][1], columns.first))
          holders.push_back(other);
      }
      if (holders.size() > 1) cells_by_holders[holders].push_back({rows, columns});
    }
  }
  Overlaps overlaps;
  for (const auto& [holders, cells] : cells_by_holders) {
    const std::size_t first = overlaps.pixels.size();
    for (const auto& [rows, columns] : cells) {
      for (std::size_t row = rows.first; row < rows.end(); ++row) {
        for (std::size_t column = columns.first; column < columns.end(); ++column) {
          overlaps.pixels.push_back(
              static_cast<std::int32_t>((row - own[0].first) * pitch + column - own[1].first));
        }
      }
    }
    overlaps.parts.push_back(
        {{sums_per_pixel * first, sums_per_pixel * (overlaps.pixels.size() - first)}, holders});
  }
  return overlaps;
}

Array assembled(Communicator& ranks, const std::vector<Box>& boxes, const Array& own,
                const Array& image) {
  if (ranks.size() == 1 && own.shape() == image.shape()) return own;
  const std::vector<Array> parts = ranks.all_gather(own);
  if (ranks.thread() != 0) return image;
  Array whole = image.converted(image.dtype());
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    for_each_row(whole, boxes[rank], [&](std::size_t outer, std::size_t inner, std::size_t bytes) {
      std::memcpy(static_cast<char*>(whole.data()) + outer,
                  static_cast<const char*>(parts[rank].data()) + inner, bytes);
    });
  }
  return whole;
}

Array cut_out(const Array& image, const Box& box) {
  Array part(image.dtype(), {box[0].count, box[1].count});
  for_each_row(image, box, [&](std::size_t outer, std::size_t inner, std::size_t bytes) {
    std::memcpy(static_cast<char*>(part.data()) + inner,
                static_cast<const char*>(image.data()) + outer, bytes);
  });
  return part;
}

}  // namespace beamcl::ptycho
