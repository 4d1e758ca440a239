#include "base/text.hpp"
#include "tests/support/plugin_cases.hpp"
#include "trace/gold_rays.hpp"

namespace beamcl::test {
namespace {

// From Random123's known answers.
TEST(Trace, TheGeneratorIsPhilox) {
  using Words = std::array<std::uint32_t, 4>;
  EXPECT_EQ(trace::philox({}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(trace::philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

Sample trace_sample(const std::string& source, const std::string& element, int rays = 777) {
  return {{{"beamline", "source = {energy_kev = 8, " + source + "}\nelement = [{position_m = 20, " +
                            element + "}]\nscreen.position_m = 23"},
           {"rays", rays}}};
}

constexpr const char* wide_source =
    R"(type = "geometric", size_um = 20, width_x_um = 30, divergence_urad = 6, fan_z_urad = 9, bandwidth = 1e-4, vertical_polarization = 0.4)";

void expect_gold_rays(const Sample& sample) {
  SCOPED_TRACE(value_text(sample.settings.at("beamline")));
  const Array rays = run("trace", sample).arrays.at("screen_rays");
  const Array gold = run("trace", sample, {.device = "reference"}).arrays.at("screen_rays");
  ASSERT_EQ(rays.shape(), gold.shape());
  ASSERT_GT(rays.shape()[0], 100);
  // Metres, cosines, amplitudes, the path, and the phase.
  const std::map<std::size_t, double> limits{{0, 2e-9}, {2, 2e-9},  {3, 1e-9},   {5, 1e-9},
                                             {6, 2e-4}, {17, 2e-4}, {12, 1e-12}, {13, 1e-3}};
  for (const auto& [column, limit] : limits) {
    double worst = 0;
    for (std::size_t i = column; i < rays.size(); i += 18)
      worst = std::max(worst, std::abs(rays.values<double>()[i] - gold.values<double>()[i]));
    EXPECT_LT(worst, limit) << "column " << column + 1;
  }
}

void expect_every_element_matches_gold() {
  for (
      const char* element :
      {R"(type = "stop", width_um = 200, offset_x_um = 30, shape = "ellipse")",
       R"(type = "cartridge", material = "Al", radius_um = 300, aperture_um = 400, count = 3, pitch_mm = 2, tilt_mrad = 1)",
       R"(type = "cartridge", material = "Be", shape = "circle", radius_um = 500, aperture_um = 400, focuses = "z", figure_error_um = [1, 0, 2])",
       R"(type = "object", material = "Ni", thickness_um = [1, 5, 2, 7, 3, 3], columns = 3, pixel_um = 150)",
       R"(type = "zone-plate", diameter_um = 500, outer_zone_nm = 900, stop_diameter_um = 50, material = "Au", thickness_um = 1)",
       R"(type = "ideal-lens", focal_length_x_m = -4, focal_length_z_m = 2)",
       R"(type = "mirror", shape = "ellipse", p_m = 20, q_m = 1, grazing_angle_mrad = 4, length_m = 0.1, heights_nm = [3, -1, 2, 0, 5], coating = "Pt", roughness_nm = 0.5, deflects = "right")",
       R"(type = "mirror", shape = "toroid", p_m = 20, q_m = 5, grazing_angle_mrad = 3, pitch_error_urad = 2, deflects = "down")",
       R"(type = "grating", lines_per_mm = [300, 0.02, 1e-5], cff = 2, energy_kev = 8.01, deflects = "left")",
       R"(type = "crystal", asymmetry_rad = -0.08, energy_kev = 8.0005, reflection = [2, 2, 0], material = "Ge")"})
    expect_gold_rays(trace_sample(wide_source, element));
}

TEST(Trace, EveryElementMatchesGold) {
  expect_every_element_matches_gold();
}

TEST(Trace, EveryElementMatchesGoldOnASmallGpu) {
  const ScopedDeviceLimits limits(as_small_gpu);
  expect_every_element_matches_gold();
}

TEST(Trace, MachineSourcesMatchGold) {
  const std::string electrons =
      "electron_gev = 6, current_a = 0.2, size_um = 9, divergence_urad = 2, bandwidth = 1e-3, type "
      "= ";
  for (const char* source : {R"("undulator", period_mm = 18, periods = 99, k = 1.65)",
                             R"("bending-magnet", field_t = 0.8, fan_x_urad = 99)"})
    expect_gold_rays(trace_sample(electrons + source, R"(type = "slit", width_mm = 2)"));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(
    Trace, EveryPlugin,
    testing::Values(PluginCase{
        "trace", [] { return trace_sample(wide_source, R"(type = "crystal")", 2001); },
        [] { return trace_sample(wide_source, R"(type = "slit", width_um = 300)", 1500); }}));

}  // namespace beamcl::test
