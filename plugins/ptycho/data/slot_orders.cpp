#include "ptycho/data/slot_orders.hpp"

#include "base/partition.hpp"
#include "ops/fft/vector_fft.hpp"

namespace beamcl::ptycho {
namespace {

std::uint32_t pixel_or_padding(const Problem& problem, const Element& element) {
  const bool is_inside = element[0] < problem.rows && element[1] < problem.columns;
  return is_inside ? problem.pixel_of(element[0], element[1]) : problem.frame_pixels();
}

}  // namespace

std::vector<std::uint32_t> slots_in_order(const Problem& problem) {
  std::vector<std::uint32_t> slots(problem.frame_pixels());
  for (std::size_t i = 0; i < slots.size(); ++i)
    slots[i] = problem.pixel_of(i / problem.columns, i % problem.columns);
  return slots;
}

std::vector<std::uint32_t> slots_in_strips(const Problem& problem) {
  const VectorFft of_columns(problem.rows), of_rows(problem.columns);
  const bool is_near = problem.options.is_near_field();
  const std::size_t across = is_near ? problem.columns : problem.rows;
  std::vector<std::uint32_t> slots;
  for (std::size_t strip = 0; strip < across; strip += VectorFft::lanes) {
    for (std::size_t along = 0; along < (is_near ? problem.rows : problem.columns); ++along) {
      for (std::size_t lane = strip; lane < strip + VectorFft::lanes; ++lane) {
        slots.push_back(pixel_or_padding(
            problem, is_near ? Element{along, lane}
                             : Element{lane < across ? of_columns.frequency_at(lane) : lane,
                                       of_rows.frequency_at(along)}));
      }
    }
  }
  return slots;
}

std::vector<std::uint32_t> slots_in_fours(
    const Problem& problem, std::size_t items, std::size_t values,
    const std::function<Element(std::size_t item, std::size_t value)>& element_of) {
  std::vector<std::uint32_t> slots(round_up(values, 4) * items, problem.frame_pixels());
  for (std::size_t item = 0; item < items; ++item) {
    for (std::size_t value = 0; value < values; ++value)
      slots[(value / 4 * items + item) * 4 + value % 4] =
          pixel_or_padding(problem, element_of(item, value));
  }
  return slots;
}

}  // namespace beamcl::ptycho
