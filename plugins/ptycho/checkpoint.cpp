#include "checkpoint.hpp"

#include <cstring>

#include "elements.hpp"
#include "text.hpp"

namespace beamcl::ptycho {
namespace {

// "ptycho" and the version, 1.
constexpr std::uint64_t state_mark = 0x0001'6f68'6379'7470;
constexpr std::size_t most_rank = 4;

struct Part {
  const char* name;
  DType dtype;
  std::size_t rank;
};

// In the bytes: the mark, each part's shape in four words, then each part padded to whole words.
constexpr std::array state_parts{
    Part{"object", DType::complex64, 2},   Part{"probe", DType::complex64, 3},
    Part{"stack", DType::complex64, 4},    Part{"positions", DType::float64, 2},
    Part{"background", DType::float32, 1}, Part{"residuals", DType::float64, 1},
    Part{"numbers", DType::float64, 1}};
using StateHeader = std::array<std::uint64_t, 1 + most_rank * state_parts.size()>;

[[noreturn]] void refuse_state(const std::string& reason) {
  fail<DataError>("state: {}; expected one from an earlier result", reason);
}

}  // namespace

Array as_array(const std::vector<Pair>& pairs) {
  Numbers values;
  for (const Pair& pair : pairs) values.insert(values.end(), pair.begin(), pair.end());
  return to_array(values, {pairs.size(), 2});
}

std::vector<Pair> as_pairs(const Array& array) {
  const auto values = to_vector<double>(array);
  std::vector<Pair> pairs;
  for (std::size_t i = 0; i + 1 < values.size(); i += 2)
    pairs.push_back({values[i], values[i + 1]});
  return pairs;
}

Arrays Checkpoint::parts() const {
  const Numbers numbers{origin[0],
                        origin[1],
                        static_cast<double>(orientation),
                        calibration,
                        static_cast<double>(restart),
                        probe_scale};
  return {{"object", object},
          {"probe", probe},
          {"stack", stack.size() > 0 ? stack : Array(DType::complex64, Shape(4, 0))},
          {"positions", as_array(positions)},
          {"background", to_array(background, {background.size()})},
          {"residuals", to_array(residuals, {residuals.size()})},
          {"numbers", to_array(numbers, {numbers.size()})}};
}

Checkpoint Checkpoint::from(const Arrays& parts) {
  for (const auto& [name, dtype, rank] : state_parts) {
    const auto found = parts.find(name);
    if (found == parts.end() || found->second.dtype() != dtype ||
        found->second.shape().size() != rank || first_not_finite(found->second)) {
      refuse_state(fmt::format("its {} is missing or damaged", name));
    }
  }
  const auto numbers = to_vector<double>(parts.at("numbers"));
  const auto residuals = to_vector<double>(parts.at("residuals"));
  if (numbers.size() != 6 || numbers[2] < 0 ||
      numbers[2] >= static_cast<double>(Orientation::count) || numbers[4] < 0 ||
      numbers[4] > static_cast<double>(residuals.size()) || parts.at("probe").size() == 0) {
    refuse_state("its numbers are damaged");
  }
  return {parts.at("object"),
          parts.at("probe"),
          parts.at("stack"),
          {numbers[0], numbers[1]},
          static_cast<Orientation>(numbers[2]),
          as_pairs(parts.at("positions")),
          to_vector<float>(parts.at("background")),
          residuals,
          numbers[3],
          static_cast<std::size_t>(numbers[4]),
          numbers[5]};
}

Array Checkpoint::bytes() const {
  const Arrays all = parts();
  StateHeader header{state_mark};
  std::size_t size = sizeof header;
  for (std::size_t i = 0; i < state_parts.size(); ++i) {
    const Array& part = all.at(state_parts[i].name);
    std::ranges::copy(part.shape(), &header[1 + most_rank * i]);
    size += round_up(part.bytes(), 8);
  }
  Array packed(DType::uint8, {size});
  std::memcpy(packed.data(), header.data(), sizeof header);
  std::size_t offset = sizeof header;
  for (const Part& each : state_parts) {
    const Array& part = all.at(each.name);
    copy_rows(part.data(), packed, {offset, part.bytes()});
    offset += round_up(part.bytes(), 8);
  }
  return packed;
}

Checkpoint Checkpoint::from(const Array& bytes) {
  StateHeader header{};
  const bool has_header =
      bytes.dtype() == DType::uint8 && bytes.shape().size() == 1 && bytes.size() >= sizeof header;
  if (has_header) std::memcpy(header.data(), bytes.data(), sizeof header);
  if (header[0] != state_mark) refuse_state("it is not of this plugin");
  Arrays parts;
  std::size_t offset = sizeof header;
  for (std::size_t i = 0; i < state_parts.size(); ++i) {
    const auto& [name, dtype, rank] = state_parts[i];
    const Shape shape(&header[1 + most_rank * i], &header[1 + most_rank * i] + rank);
    if (offset > bytes.size() ||
        element_count(shape) > (bytes.size() - offset) / element_bytes(dtype))
      refuse_state("it is cut short");
    Array& part = parts[name] = Array(dtype, shape);
    copy_rows(bytes, {offset, part.bytes()}, part.data());
    offset += round_up(part.bytes(), 8);
  }
  return from(parts);
}

}  // namespace beamcl::ptycho
