#include "algorithms.hpp"
#include "elements.hpp"
#include "files.hpp"
#include "simulate.hpp"

namespace beamcl::ptycho {
namespace {

// The iteration nearly doubles any rounding error each time, so only its start can be compared.
constexpr std::int64_t verified_iterations = 10;

double relative_difference(const Array& array, const Array& gold, std::span<const float> weights) {
  const auto values = to_vector<Complex>(array);
  const auto expected = to_vector<Complex>(gold);
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double weight = weights.empty() ? 1 : weights[i];
    difference += weight * std::norm(values.at(i) - expected[i]);
    norm += weight * std::norm(expected[i]);
  }
  return std::sqrt(difference / norm);
}

// Each pixel of the object counts by the light that fell on it.
double difference(const Result& result, const Result& gold) {
  const auto coverage = gold.arrays.at("coverage").values<float>();
  return std::max(
      relative_difference(result.arrays.at("object"), gold.arrays.at("object"), coverage),
      relative_difference(result.arrays.at("probe"), gold.arrays.at("probe"), {}));
}

Verification verification() {
  return {.difference = difference,
          .tolerance = 1e-4,
          .overrides = [](const Settings& settings) -> Settings {
            const auto iterations = std::get<std::int64_t>(settings.at("iterations"));
            return {{"iterations", std::min(iterations, verified_iterations)},
                    {"tolerance", 0.0},
                    {"sync_every", 1}};
          }};
}

}  // namespace

Definition definition() {
  using Role = Input::Role;
  return {.name = "ptycho",
          .summary = "Reconstruct object and probe from a far-field ptychography scan",
          .fields = option_fields().fields(),
          .inputs = {{"frames", Role::data},
                     {"positions", Role::required_setup},
                     {"probe", Role::optional_setup},
                     {"mask", Role::optional_setup},
                     {"dark", Role::optional_setup},
                     {"efficiency", Role::optional_setup},
                     {"monitor", Role::optional_setup}},
          .configure =
              [](const Devices& devices, const Settings& settings, const Arrays& inputs,
                 const Log& log) {
                Problem problem(settings, inputs, log);
                return devices.empty() ? make_gold(std::move(problem))
                                       : make_solver(std::move(problem), devices);
              },
          .verification = verification(),
          .files = {.input_name = "SCAN",
                    .input_help = "A CXI or .ptyd file",
                    .fields = load_fields(),
                    .load = load,
                    .encode = encode_result,
                    .draw = draw_result},
          .simulator = Simulator{simulation_fields(), encode_simulation}};
}

}  // namespace beamcl::ptycho
