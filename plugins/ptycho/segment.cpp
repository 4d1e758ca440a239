#include "segment.hpp"

#include <numeric>

#include "elements.hpp"
#include "parallel.hpp"

namespace beamcl::ptycho {
namespace {

using Int4 = std::array<cl_int, 4>;

std::size_t most_tiles(const Problem& problem, const Layout& layout) {
  return (ceil_div(problem.rows, layout.tile_rows) + 1) *
         (ceil_div(problem.columns, layout.tile_columns) + 1);
}

std::size_t light_bytes(const Problem& problem, const Layout& layout, std::size_t frames) {
  const std::size_t each = problem.options.modes * problem.rows * layout.pitch * sizeof(cl_float2);
  return problem.options.subpixel ? most_slices(problem, layout, frames) * each : 0;
}

}  // namespace

std::size_t most_slices(const Problem& problem, const Layout& layout, std::size_t frames) {
  return problem.options.subpixel ? std::min(frames, layout.slices + step_count * step_count)
                                  : layout.slices;
}

std::size_t Segment::stack_bytes(const Problem& problem, const Layout& layout) {
  return problem.options.waves() * problem.rows * layout.pitch * sizeof(cl_float2);
}

std::size_t Segment::measured_bytes(const Problem& problem, const Layout& layout) {
  return layout.pixel_in_slot.size() * (problem.small_counts ? sizeof(cl_ushort) : sizeof(float));
}

std::uint64_t Segment::bytes_for(const Problem& problem, const Layout& layout, std::size_t frames) {
  const std::size_t tables = 2 * sizeof(Int4) + most_tiles(problem, layout) * sizeof(cl_int);
  return frames * (stack_bytes(problem, layout) + measured_bytes(problem, layout) + tables) +
         (layout.tiles(problem) + step_count + 2) * sizeof(cl_int) +
         light_bytes(problem, layout, frames);
}

Segment::Segment(Device& device, const Problem& problem, const Layout& layout, Range frames)
    : frames(frames),
      stack(device.allocate(frames.count * stack_bytes(problem, layout))),
      measured(device.allocate(frames.count * measured_bytes(problem, layout))),
      places(device.allocate(frames.count * sizeof(Int4))),
      list_starts(device.allocate((layout.tiles(problem) + 1) * sizeof(cl_int))),
      lists(device.allocate(frames.count * most_tiles(problem, layout) * sizeof(cl_int))),
      device_(&device),
      problem_(&problem),
      layout_(&layout),
      placements_(frames.count, {{-1, -1}}) {
  if (problem.options.subpixel) {
    slices = device.allocate(frames.count * sizeof(Int4));
    step_starts = device.allocate((step_count + 1) * sizeof(cl_int));
    lights = device.allocate(light_bytes(problem, layout, frames.count));
    device.zero(lights);
  }
  place(problem.positions);
}

std::vector<cl_int> Segment::place(const std::vector<Pair>& positions) {
  std::vector<cl_int> moved;
  std::vector<std::array<cl_int, 2>> corners;
  for (std::size_t frame = 0; frame < frames.count; ++frame) {
    const Placement placement = problem_->place(positions[frames.first + frame]);
    if (placement.corner != placements_[frame].corner) moved.push_back(static_cast<cl_int>(frame));
    placements_[frame] = placement;
    corners.push_back(placement.corner);
  }
  if (!moved.empty()) list_tiles();
  problem_->options.subpixel ? cut_slices() : device_->write(places, corners);
  return moved;
}

void Segment::list_tiles() {
  const Layout& layout = *layout_;
  const auto for_each_touch = [&](const auto& action) {
    const std::size_t across = layout.tiles_across();
    for (std::size_t frame = 0; frame < frames.count; ++frame) {
      const auto [top, left] = placements_[frame].corner;
      const std::size_t first = left / layout.tile_columns;
      const std::size_t last = (left + problem_->columns - 1) / layout.tile_columns;
      const std::size_t bottom = (top + problem_->rows - 1) / layout.tile_rows;
      for (std::size_t row = top / layout.tile_rows; row <= bottom; ++row) {
        for (std::size_t column = first; column <= last; ++column)
          action(row * across + column, frame);
      }
    }
  };
  std::vector<cl_int> starts(layout.tiles(*problem_) + 1);
  for_each_touch([&](std::size_t tile, std::size_t) { ++starts[tile + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  device_->write(list_starts, starts);
  std::vector<cl_int> entries(starts.back());
  for_each_touch([&](std::size_t tile, std::size_t frame) {
    entries[starts[tile]++] = static_cast<cl_int>(frame);
  });
  device_->write(lists, entries);
}

void Segment::cut_slices() {
  const auto steps_of = [&](cl_int frame) {
    return std::pair(placements_[frame].step[1], placements_[frame].step[0]);
  };
  std::vector<cl_int> order(frames.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, steps_of);
  const auto longest = static_cast<cl_int>(ceil_div(frames.count, layout_->slices));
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
  slice_count = cut.size();
  device_->write(places, table);
  device_->write(slices, cut);
  device_->write(step_starts, starts);
}

template <class Copy>
void Segment::for_each_sample(const Copy& copy) const {
  const std::size_t rows = problem_->rows;
  const std::size_t columns = problem_->columns;
  const std::size_t waves = problem_->options.waves();
  parallel_each(frames.count * waves, [&](std::size_t wave) {
    std::size_t index = (frames.first * waves + wave) * rows * columns;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        const std::size_t within = layout_->in_strips
                                       ? (column / 16 * rows + row) * 32 + column % 16
                                       : 2 * (row * columns + column);
        const std::size_t real = 2 * wave * rows * layout_->pitch + within;
        copy(index++, real, real + (layout_->in_strips ? 16 : 1));
      }
    }
  });
}

void Segment::upload_stack(const Array& whole) {
  Array staged(DType::float32, {stack.bytes() / sizeof(float)});
  const auto parts = staged.values<float>();
  const auto values = whole.values<std::complex<float>>();
  for_each_sample([&](std::size_t index, std::size_t real, std::size_t imaginary) {
    parts[real] = values[index].real();
    parts[imaginary] = values[index].imag();
  });
  device_->write_bytes(stack, std::as_bytes(parts));
}

void Segment::download_stack(Array& whole) {
  Array staged(DType::float32, {stack.bytes() / sizeof(float)});
  const auto parts = staged.values<float>();
  const auto values = whole.values<std::complex<float>>();
  device_->read_bytes(stack, std::as_writable_bytes(parts));
  for_each_sample([&](std::size_t index, std::size_t real, std::size_t imaginary) {
    values[index] = {parts[real], parts[imaginary]};
  });
}

}  // namespace beamcl::ptycho
