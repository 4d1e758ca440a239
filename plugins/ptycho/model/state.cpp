#include "ptycho/model/state.hpp"

#include <cstring>

#include "base/elements.hpp"
#include "base/text.hpp"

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

// In the bytes: the mark, the shape of each of these parts in four words, and then their values,
// padded to whole words. Any other part follows with its name. "stack" belongs to ADMM and RAAR.
constexpr std::array state_parts{
    Part{"object", DType::complex64, 2},   Part{"probe", DType::complex64, 3},
    Part{"stack", DType::complex64, 4},    Part{"positions", DType::float64, 2},
    Part{"background", DType::float32, 1}, Part{"residuals", DType::float64, 1},
    Part{"numbers", DType::float64, 1}};
constexpr std::size_t header_words = 1 + most_rank * state_parts.size();

[[noreturn]] void refuse_state(const std::string& reason) {
  fail<DataError>("state: {}; expected one from an earlier result", reason);
}

bool has_fixed_place(const std::string& name) {
  return std::ranges::any_of(state_parts, [&](const Part& part) { return name == part.name; });
}

Array packed(const std::vector<Array>& pieces) {
  std::size_t size = 0;
  for (const Array& piece : pieces) size += round_up(piece.bytes(), 8);
  Array bytes(DType::uint8, {size});
  std::size_t offset = 0;
  for (const Array& piece : pieces) {
    copy_rows(piece.data(), bytes, {offset, piece.bytes()});
    offset += round_up(piece.bytes(), 8);
  }
  return bytes;
}

class Unpacker {
 public:
  explicit Unpacker(const Array& bytes) : bytes_(bytes) {}

  bool has_more() const { return offset_ < bytes_.size(); }
  Array take(DType dtype, const Shape& shape) {
    if (offset_ > bytes_.size() ||
        element_count(shape) > (bytes_.size() - offset_) / element_bytes(dtype))
      refuse_state("it is cut short");
    Array piece(dtype, shape);
    copy_rows(bytes_, {offset_, piece.bytes()}, piece.data());
    offset_ += round_up(piece.bytes(), 8);
    return piece;
  }
  Shape take_words(std::size_t count) {
    return to_vector<std::size_t>(take(DType::uint64, {count}));
  }

 private:
  const Array& bytes_;
  std::size_t offset_ = 0;
};

// These parts have come in among the solver's.
void take_wider_model(State& state) {
  const auto take = [&](const char* name) {
    const auto part = state.of_solver.extract(name);
    return part ? part.mapped() : Array();
  };
  const auto is_stack_of = [](const Array& stack, const Shape& shape) {
    return stack.dtype() == DType::complex64 && stack.shape().size() == 3 &&
           std::equal(shape.end() - 2, shape.end(), stack.shape().begin() + 1);
  };
  state.slices = take("slices");
  const auto geometry = to_vector<double>(take("slice_geometry"));
  if (state.slices.size() > 0) {
    if (!is_stack_of(state.slices, state.object.shape()) || geometry.size() != 3 ||
        geometry[0] <= 0)
      refuse_state("its slices are damaged");
    state.geometry = {geometry[0], {geometry[1], geometry[2]}};
  }
  state.eigenprobes = take("eigenprobes");
  state.probe_weights = to_vector<double>(take("probe_weights"));
  if (state.eigenprobes.size() > 0 &&
      (!is_stack_of(state.eigenprobes, state.probe.shape()) ||
       state.probe_weights.size() % (state.eigenprobes.shape()[0] + 2) != 0))
    refuse_state("its eigenprobes are damaged");
  state.scan_calibration = to_vector<double>(take("scan_calibration"));
  if (!state.scan_calibration.empty() && state.scan_calibration.size() != 2)
    refuse_state("its calibration is damaged");
}

}  // namespace

Array as_array(const std::vector<RowColumn>& pairs) {
  Numbers values;
  for (const RowColumn& pair : pairs) values.insert(values.end(), pair.begin(), pair.end());
  return to_array(values, {pairs.size(), 2});
}

std::vector<RowColumn> as_pairs(const Array& array) {
  const auto values = to_vector<double>(array);
  std::vector<RowColumn> pairs;
  for (std::size_t i = 0; i + 1 < values.size(); i += 2)
    pairs.push_back({values[i], values[i + 1]});
  return pairs;
}

Arrays State::parts() const {
  const Numbers numbers{origin[0],
                        origin[1],
                        static_cast<double>(orientation),
                        calibration,
                        static_cast<double>(restart),
                        probe_scale};
  const auto single = [](const Array& wave) {
    return wave.dtype() == DType::complex64 ? wave : wave.converted(DType::complex64);
  };
  Arrays all{{"object", single(object)},
             {"probe", single(probe)},
             {"stack", Array(DType::complex64, Shape(4, 0))},
             {"positions", as_array(positions)},
             {"background", to_array(background, {background.size()})},
             {"residuals", to_array(residuals, {residuals.size()})},
             {"numbers", to_array(numbers, {numbers.size()})}};
  if (!gains.empty()) all["gains"] = to_array(gains, {gains.size()});
  if (has_fractions) all["has_fractions"] = to_array<std::uint8_t>({1}, {1});
  if (slices.size() > 0) {
    all["slices"] = slices;
    all["slice_geometry"] =
        to_array<double>({geometry.spacing, geometry.tilt[0], geometry.tilt[1]}, {3});
  }
  if (eigenprobes.size() > 0) {
    all["eigenprobes"] = single(eigenprobes);
    all["probe_weights"] = to_array(probe_weights, {probe_weights.size()});
  }
  if (!scan_calibration.empty()) all["scan_calibration"] = to_array(scan_calibration, {2});
  for (const auto& [name, array] : of_solver) all[name] = array;
  return all;
}

State State::from(const Arrays& parts) {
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
  Arrays of_solver = parts;
  std::erase_if(of_solver, [](const auto& part) {
    return part.first == "stack" ? part.second.size() == 0 : has_fixed_place(part.first);
  });
  for (const auto& [name, array] : of_solver) {
    if (name != "stack" && first_not_finite(array))
      refuse_state(fmt::format("its {} is damaged", name));
  }
  const Numbers gains =
      of_solver.erase("gains") > 0 ? to_vector<double>(parts.at("gains")) : Numbers();
  if (!gains.empty() && !(std::ranges::min(gains) > 0)) refuse_state("its gains are damaged");
  const bool has_fractions = of_solver.erase("has_fractions") > 0;
  State state{parts.at("object"),
              parts.at("probe"),
              of_solver,
              {numbers[0], numbers[1]},
              static_cast<Orientation>(numbers[2]),
              as_pairs(parts.at("positions")),
              to_vector<float>(parts.at("background")),
              gains,
              has_fractions,
              residuals,
              numbers[3],
              static_cast<std::size_t>(numbers[4]),
              numbers[5]};
  take_wider_model(state);
  return state;
}

Array State::object_as_slices() const {
  return slices.size() > 0 ? slices : object.reshaped(stacked(1, object.shape()));
}

void State::set_object_from_slices(const Array& all) {
  const bool is_thick = all.shape()[0] > 1;
  slices = is_thick ? all : Array();
  object = is_thick ? slice(all, 0).converted(DType::complex64) : slice(all, 0);
  const auto product = object.values<std::complex<float>>();
  for (std::size_t i = 1; i < all.shape()[0]; ++i) {
    const Array next = slice(all, i);
    std::ranges::transform(product, next.values<std::complex<float>>(), product.begin(),
                           std::multiplies());
  }
}

Array State::bytes() const {
  const auto words = [](const Shape& numbers) { return to_array(numbers, {numbers.size()}); };
  const Arrays all = parts();
  Shape header{state_mark};
  std::vector<Array> pieces(1);
  for (const Part& part : state_parts) {
    const Array& array = pieces.emplace_back(all.at(part.name));
    header.insert(header.end(), array.shape().begin(), array.shape().end());
    header.resize(1 + most_rank * (pieces.size() - 1));
  }
  pieces[0] = words(header);
  for (const auto& [name, array] : all) {
    if (has_fixed_place(name)) continue;
    pieces.insert(
        pieces.end(),
        {words({name.size(), static_cast<std::size_t>(array.dtype()), array.shape().size()}),
         bytes_of(name), words(array.shape()), array});
  }
  return packed(pieces);
}

State State::from(const Array& bytes) {
  const bool has_header = bytes.dtype() == DType::uint8 && bytes.shape().size() == 1 &&
                          bytes.size() >= 8 * header_words;
  Unpacker rest(bytes);
  const Shape header = has_header ? rest.take_words(header_words) : Shape{0};
  if (header[0] != state_mark) refuse_state("it is not of this plugin");
  Arrays parts;
  for (std::size_t i = 0; i < state_parts.size(); ++i) {
    const auto& [name, dtype, rank] = state_parts[i];
    const std::size_t* const shape = &header[1 + most_rank * i];
    parts[name] = rest.take(dtype, {shape, shape + rank});
  }
  while (rest.has_more()) {
    const Shape about = rest.take_words(3);
    if (about[1] > static_cast<std::size_t>(DType::complex128)) refuse_state("a type is damaged");
    const std::string name = text_of(rest.take(DType::uint8, {about[0]}));
    parts[name] = rest.take(static_cast<DType>(about[1]), rest.take_words(about[2]));
  }
  return from(parts);
}

}  // namespace beamcl::ptycho
