#include "ptycho/data/segment.hpp"

#include <cstring>
#include <numeric>

#include "base/elements.hpp"
#include "base/memory/large_vector.hpp"
#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

using Int2 = std::array<cl_int, 2>;
using Int4 = std::array<cl_int, 4>;

std::size_t most_tiles(const Problem& problem, const Layout& layout) {
  return (ceil_div(problem.rows, layout.tile_rows) + 1) *
         (ceil_div(problem.columns, layout.tile_columns) + 1);
}

std::size_t most_listed_tiles(const Problem& problem, const Layout& layout, std::size_t frames) {
  return std::min(layout.tiles(problem), frames * most_tiles(problem, layout)) + 1;
}

std::size_t shifted_probe_bytes(const Problem& problem, const Layout& layout, std::size_t frames) {
  const std::size_t each = problem.options.modes * problem.rows * layout.pitch * sizeof(cl_float2);
  return problem.options.subpixel ? most_frame_groups(problem, layout, frames) * each : 0;
}

}  // namespace

std::size_t most_frame_groups(const Problem& problem, const Layout& layout, std::size_t frames) {
  return problem.options.subpixel ? std::min(frames, layout.frame_groups + step_count * step_count)
                                  : layout.frame_groups;
}

std::size_t Segment::stack_bytes(const Problem& problem, const Layout& layout) {
  return layout.waves * problem.rows * layout.pitch * sizeof(cl_float2);
}

std::size_t Segment::measured_bytes(const Problem& problem, const Layout& layout) {
  return layout.pixel_in_slot.size() * (problem.small_counts ? sizeof(cl_ushort) : sizeof(float));
}

std::uint64_t SegmentBuffers::bytes_for(const Problem& problem, const Layout& layout,
                                        std::size_t frames) {
  return frames *
             (Segment::stack_bytes(problem, layout) + Segment::measured_bytes(problem, layout)) +
         shifted_probe_bytes(problem, layout, frames);
}

SegmentBuffers::SegmentBuffers(Device& device, const Problem& problem, const Layout& layout,
                               std::size_t frames) {
  const auto allocate = [&](std::size_t bytes) {
    return std::make_shared<Buffer>(device.allocate(bytes));
  };
  stack = allocate(frames * Segment::stack_bytes(problem, layout));
  measured = allocate(frames * Segment::measured_bytes(problem, layout));
  if (!problem.options.subpixel) return;
  shifted_probes = allocate(shifted_probe_bytes(problem, layout, frames));
  device.zero(*shifted_probes);
}

std::uint64_t Segment::table_bytes(const Problem& problem, const Layout& layout,
                                   std::size_t frames) {
  return frames * (2 * sizeof(Int4) + most_tiles(problem, layout) * sizeof(cl_int)) +
         most_listed_tiles(problem, layout, frames) * sizeof(Int2) +
         (step_count + 1) * sizeof(cl_int);
}

Segment::Segment(Device& device, const Problem& problem, const Layout& layout, Range frames,
                 SegmentBuffers buffers)
    : SegmentBuffers(std::move(buffers)),
      frames(frames),
      places(device.allocate(frames.count * sizeof(Int4))),
      tiles(device.allocate(most_listed_tiles(problem, layout, frames.count) * sizeof(Int2))),
      lists(device.allocate(frames.count * most_tiles(problem, layout) * sizeof(cl_int))),
      device_(&device),
      problem_(&problem),
      layout_(&layout),
      placements_(frames.count, {{-1, -1}}) {
  if (!problem.options.subpixel) return;
  frame_groups = device.allocate(frames.count * sizeof(Int4));
  step_starts = device.allocate((step_count + 1) * sizeof(cl_int));
}

std::vector<cl_int> Segment::place(std::span<const Placement> placements,
                                   const std::vector<bool>& is_shared_tile) {
  std::vector<cl_int> moved;
  std::vector<Int2> corners;
  for (std::size_t frame = 0; frame < frames.count; ++frame) {
    const Placement& placement = placements[frames.first + frame];
    if (placement.corner != placements_[frame].corner) moved.push_back(static_cast<cl_int>(frame));
    placements_[frame] = placement;
    corners.push_back(placement.corner);
  }
  // The lists stay stale if their upload fails.
  has_stale_lists_ = has_stale_lists_ || !moved.empty();
  if (has_stale_lists_) list_tiles(is_shared_tile);
  has_stale_lists_ = false;
  problem_->options.subpixel ? cut_frame_groups() : device_->write(places, corners);
  return moved;
}

void Segment::list_tiles(const std::vector<bool>& is_shared) {
  const Layout& layout = *layout_;
  // Position refinement waits for this, so each core takes a band of the tiles.
  const auto for_each_touch = [&](const auto& action) {
    const std::size_t across = layout.tiles_across();
    parallel_for(layout.tiles(*problem_) / across, [&](Range band) {
      for (std::size_t frame = 0; frame < frames.count; ++frame) {
        const auto [top, left] = placements_[frame].corner;
        const std::size_t end =
            std::min(ceil_div(top + problem_->rows, layout.tile_rows), band.end());
        const std::size_t first = left / layout.tile_columns;
        const std::size_t last = (left + problem_->columns - 1) / layout.tile_columns;
        for (std::size_t row = std::max(top / layout.tile_rows, band.first); row < end; ++row) {
          for (std::size_t column = first; column <= last; ++column)
            action(row * across + column, frame);
        }
      }
    });
  };
  std::vector<cl_int> lengths(layout.tiles(*problem_));
  for_each_touch([&](std::size_t tile, std::size_t) { ++lengths[tile]; });
  std::vector<cl_int> starts(lengths.size());
  std::vector<Int2> listed;
  cl_int total = 0;
  for (Range* kind : {&shared_tiles, &own_tiles}) {
    kind->first = listed.size();
    for (std::size_t tile = 0; tile < lengths.size(); ++tile) {
      if (lengths[tile] == 0 || is_shared[tile] != (kind == &shared_tiles)) continue;
      listed.push_back({static_cast<cl_int>(tile), starts[tile] = total});
      total += lengths[tile];
    }
    kind->count = listed.size() - kind->first;
  }
  listed.push_back({0, total});
  device_->write(tiles, listed);
  LargeVector<cl_int> entries(total);
  for_each_touch([&](std::size_t tile, std::size_t frame) {
    entries[starts[tile]++] = static_cast<cl_int>(frame);
  });
  device_->write(lists, entries);
}

void Segment::cut_frame_groups() {
  const auto steps_of = [&](cl_int frame) {
    return std::pair(placements_[frame].step[1], placements_[frame].step[0]);
  };
  std::vector<cl_int> order(frames.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, steps_of);
  const auto longest = static_cast<cl_int>(ceil_div(frames.count, layout_->frame_groups));
  std::vector<Int4> cut;
  std::vector<Int4> table(frames.count);
  std::vector<cl_int> starts(step_count + 1);
  for (cl_int i = 0; i < static_cast<cl_int>(order.size()); ++i) {
    const auto& [corner, step] = placements_[order[i]];
    if (i == 0 || steps_of(order[i]) != steps_of(order[i - 1]) || i - cut.back()[0] == longest) {
      cut.push_back({i, i, step[0], step[1]});
      ++starts[step[1] + subpixel_steps / 2 + 1];
    }
    ++cut.back()[1];
    table[order[i]] = {corner[0], corner[1], static_cast<cl_int>(cut.size() - 1), order[order[i]]};
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  frame_group_count = cut.size();
  device_->write(places, table);
  device_->write(frame_groups, cut);
  device_->write(step_starts, starts);
}

}  // namespace beamcl::ptycho
