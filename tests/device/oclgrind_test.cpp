// The smallest jobs that reach each kernel, in the forms for GPUs and for CPUs. Oclgrind interprets
// them, and reports accesses out of bounds, races and divergent barriers.
#include "plugin/definition.hpp"
#include "tests/ptycho/samples.hpp"

namespace beamcl::test {
namespace {

struct SmallJob {
  std::string name;
  std::string plugin;
  Sample (*make)();
};

Array uniform(const Shape& shape, double low, double high, unsigned seed = 1) {
  std::vector<double> values = random_reals(element_count(shape), seed);
  for (double& value : values) value = low + (high - low) * std::erfc(value / std::sqrt(2)) / 2;
  return to_array(values, shape);
}

Sample small_scan(std::size_t frames, std::size_t side, Settings settings) {
  Sample sample = ptycho_sample(frames, side, side);
  settings.insert({{"algorithm", "admm"}, {"iterations", 1}});
  sample.settings = settings;
  return sample;
}

Settings lbfgs_models() {
  return {{"algorithm", "lbfgs"},           {"modes", 2},
          {"refine_positions", true},       {"background", true},
          {"propagation", Numbers{20, 30}}, {"amplitude_range", Numbers{0.5, 1}}};
}

Sample small_powder(Settings settings) {
  settings.merge(Settings{
      {"distance", 0.01}, {"pixel1", 1e-4}, {"poni1", 5e-4}, {"poni2", 9e-4}, {"bins", 7}});
  return {settings, {{"frames", uniform({2, 19, 67}, 0, 99).converted(DType::uint16)}}};
}

Sample small_tomogram(Settings settings) {
  settings.merge(Settings{{"center", 6.3},
                          {"ring_size", 3},
                          {"ring_wide_size", 5},
                          {"ring_levels", 1},
                          {"energy", 20.0},
                          {"distance", 0.1},
                          {"pixel_size", 2e-6}});
  return {settings,
          {{"projections", uniform({11, 3, 13}, 0.3, 0.9)}, {"angles", uniform({11}, 0, 180)}}};
}

Sample small_rings(const char* rings) {
  return small_tomogram({{"rings", rings}, {"stop_at", "sinograms"}});
}

Sample small_kspace(Settings settings) {
  settings.merge(Settings{{"shape", Numbers{9, 12}},
                          {"iterations", 2},
                          {"cg_steps", 1},
                          {"trajectory_units", "radians"}});
  return {settings,
          {{"kspace", uniform({2, 33}, -1, 1)},
           {"trajectory", uniform({33, 2}, -3, 3, 2)},
           {"weights", uniform({33}, 1, 2)}}};
}

Sample small_rays(const char* method, double distance, double reach) {
  Array rays = uniform({9, 18}, 0, 1e-3);
  for (std::size_t ray = 0; ray < 9; ++ray) {
    const auto columns = rays.values<double>().subspan(18 * ray);
    std::tie(columns[1], columns[4], columns[10], columns[12]) = std::tuple(0, 1, 5e7, 3000);
  }
  return {{{"method", method},
           {"distance", distance},
           {"pixels", Numbers{7, 5}},
           {"window", Numbers{-reach, reach, 0, reach}}},
          {{"rays", rays}}};
}

Sample small_wave(const char* method) {
  return {{{"method", method}, {"energy", 8.0}, {"distance", 0.7}},
          {{"field", uniform({21}, 0, 1)},
           {"sources", uniform({21}, 0, 1e-5, 2)},
           {"targets", uniform({19}, 0, 1e-5, 3)}}};
}

Sample small_nufft(int type) {
  return {{{"type", type}, {"shape", Numbers{9, 12}}, {"precision", "single"}, {"tolerance", 1e-3}},
          {{"points", uniform({33, 2}, -3, 3)},
           {"data", uniform(type == 1 ? Shape{3, 33} : Shape{9, 12}, -1, 1)}}};
}

std::vector<SmallJob> ptycho_and_rebinning() {
  return {{"ptycho", "ptycho", [] { return small_scan(2, 64, {}); }},
          {"ptycho_rectangles", "ptycho", [] { return small_scan(2, 70, {}); }},
          {"ptycho_models", "ptycho",
           [] {
             return small_scan(3, 8,
                               {{"iterations", 16},
                                {"beta", 1.0},
                                {"modes", 2},
                                {"refine_positions", true},
                                {"background", true}});
           }},
          {"lbfgs", "ptycho",
           [] {
             return small_scan(2, 64, {{"algorithm", "lbfgs"}});
           }},
          {"lbfgs_128", "ptycho",
           [] {
             return small_scan(2, 128, {{"algorithm", "lbfgs"}});
           }},
          {"lbfgs_rectangles", "ptycho", [] { return small_scan(2, 35, lbfgs_models()); }},
          {"lbfgs_general", "ptycho", [] { return small_scan(3, 8, lbfgs_models()); }},
          {"azint", "azint", [] { return small_powder({}); }},
          {"azint_clipping", "azint",
           [] {
             return small_powder({{"error_model", "azimuthal"}, {"sigma_clip", 2.0}});
           }},
          {"undistort", "undistort", [] {
             return Sample{{},
                           {{"frames", uniform({1, 9, 11}, 0, 9)},
                            {"displacement_x", uniform({9, 11}, 1, 1.2)},
                            {"displacement_y", uniform({9, 11}, 0, 0.2)}}};
           }}};
}

std::vector<SmallJob> transforms_and_waves() {
  return {
      {"fft", "fft",
       [] {
         return Sample{{}, {{"data", uniform({5, 32}, -1, 1).converted(DType::float32)}}};
       }},
      {"fft_rectangles", "fft",
       [] {
         return Sample{{}, {{"data", uniform({35, 36}, -1, 1).converted(DType::float32)}}};
       }},
      {"dft", "fft",
       [] {
         return Sample{{{"method", "dft"}}, {{"data", uniform({5, 7}, -1, 1)}}};
       }},
      {"nufft_type1", "nufft", [] { return small_nufft(1); }},
      {"nufft_type2", "nufft", [] { return small_nufft(2); }},
      {"fresnel_separable", "fresnel2d", [] { return small_rays("direct", 1e4, 0.1); }},
      {"fresnel_pairs", "fresnel2d", [] { return small_rays("direct", 1, 0.5); }},
      {"fresnel_fast", "fresnel2d", [] { return small_rays("fast", 1e4, 0.1); }},
      {"propagate_direct", "propagate1d", [] { return small_wave("direct"); }},
      {"propagate_fast", "propagate1d", [] { return small_wave("fast"); }},
      {"beamline", "fresnel1d", [] {
         return Sample{{{"beamline", R"(source = {type = "gaussian", energy_kev = 9, size_um = 10}
                                       screen = {position_m = 2}
                                       grid = {width_mm = 0.2, step_nm = 1000})"}}};
       }}};
}

std::vector<SmallJob> imaging() {
  return {{"tomo_fourier", "tomo",
           [] {
             return small_tomogram({{"circle", true}});
           }},
          {"tomo_fbp", "tomo",
           [] {
             return small_tomogram({{"method", "fbp"}, {"center_slope", 0.1}});
           }},
          {"tomo_tv", "tomo",
           [] {
             return small_tomogram({{"method", "tv"}, {"iterations", 1}, {"cg_steps", 1}});
           }},
          {"tomo_paganin", "tomo",
           [] {
             return small_tomogram({{"paganin", 30.0}, {"stop_at", "sinograms"}});
           }},
          {"rings_vo", "tomo", [] { return small_rings("vo"); }},
          {"rings_wavelet", "tomo", [] { return small_rings("wavelet"); }},
          {"rings_titarenko", "tomo", [] { return small_rings("titarenko"); }},
          {"mri_tv", "mri",
           [] {
             return small_kspace({{"tv", 0.1}});
           }},
          {"mri_dft", "mri",
           [] {
             return small_kspace({{"transform", "dft"}});
           }},
          {"cdi", "cdi", [] {
             return Sample{{{"iterations", 1}, {"polish", 1}, {"starts", 2}, {"shrink_every", 1}},
                           {{"pattern", uniform({32, 32}, 1, 9)}}};
           }}};
}

std::vector<SmallJob> small_jobs() {
  std::vector<SmallJob> all;
  for (const auto& some : {ptycho_and_rebinning(), transforms_and_waves(), imaging()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

class UnderOclgrind : public testing::TestWithParam<SmallJob> {
 protected:
  static void expect_gold_as(const std::string& type) {
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_MAX_ERRORS", "5", 1);
    // Oclgrind lacks the intrinsic that LLVM leaves where it inlines restrict pointers.
    setenv("OCLGRIND_BUILD_OPTIONS", "-Drestrict=", 1);
    unsetenv("OCL_ICD_FILENAMES");
    const ScopedDeviceLimits limits([=](DeviceInfo& info) { info.type = type; });
    const SmallJob& job = GetParam();
    const Sample sample = job.make();
    const Result result = run(job.plugin, sample, {.device = "0.0"});
    EXPECT_LT(difference(job.plugin, result, run(job.plugin, sample, {.device = "reference"})),
              2e-3);
  }
};

TEST_P(UnderOclgrind, AsAGpu) {
  expect_gold_as("gpu");
}

TEST_P(UnderOclgrind, AsACpu) {
  expect_gold_as("cpu");
}

INSTANTIATE_TEST_SUITE_P(Kernels, UnderOclgrind, testing::ValuesIn(small_jobs()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace beamcl::test
