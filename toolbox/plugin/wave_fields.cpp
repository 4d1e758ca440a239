#include "plugin/wave_fields.hpp"

#include <algorithm>

namespace beamcl {

Field sum_method_field() {
  return {.name = "method",
          .help = "The direct sum, or the NUFFT; auto takes the quicker that meets the tolerance",
          .choices = {"auto", "direct", "fast"}};
}

Field wave_tolerance_field() {
  return {"tolerance", "The largest error of the field, over its peak; below 2e-6 needs fp64", "",
          1e-13, 0.1};
}

Verification wave_verification(const std::string& output) {
  const auto difference = [=](const Result& result, const Result& gold) {
    const auto exact = gold.arrays.at(output).values<Complex>();
    std::vector<Complex> errors(exact.size());
    std::ranges::transform(result.arrays.at(output).values<Complex>(), exact, errors.begin(),
                           std::minus());
    const double error = peak_of(errors);
    return error == 0 ? 0 : error / peak_of(exact);
  };
  return {difference, default_wave_tolerance, [](const Settings&) { return Settings(); },
          [](const Settings&, const Result& result) {
            return std::get<double>(result.figures.at("tolerance"));
          }};
}

}  // namespace beamcl
