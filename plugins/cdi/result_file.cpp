#include "base/elements.hpp"
#include "cdi/files.hpp"
#include "jobs/nexus.hpp"
#include "plot/plot.hpp"

namespace beamcl::cdi {

std::string encode_result(const Job&, const Result& result, const Provenance& provenance) {
  constexpr std::int64_t format_version = 1;
  NexusWriter file("cdi", format_version, "object");
  for (const auto& [name, array] : result.arrays) {
    if (name == "frequency") continue;
    file.add_data(
        "/entry/" + name, array,
        std::vector<std::string>(array.shape().size(), name == "prtf" ? "frequency" : "."));
  }
  if (result.arrays.contains("frequency"))
    file.write("/entry/prtf/frequency", result.arrays.at("frequency"), "1/pixel");
  if (const auto pixel = result.figures.find("pixel_size_m"); pixel != result.figures.end())
    file.write("/entry/object/pixel_size", pixel->second, "m");
  file.add_process(provenance, result.figures);
  return file.bytes();
}

std::string draw_result(const Job&, const Result& result) {
  Plot plot(4);
  plot.add_complex_image(result.arrays.at("object"));
  const auto transfer = to_vector<double>(result.arrays.at("prtf"));
  const double half_shell = 0.25 / static_cast<double>(transfer.size() - 1);
  plot.add_wide_curve("phase-retrieval transfer function", transfer,
                      {"cycles a pixel", -half_shell, 0.5 + half_shell});
  return plot.png();
}

}  // namespace beamcl::cdi
