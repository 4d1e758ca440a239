// Known ways for ptychography codes to go wrong, as far as arrays alone show them.
#include "ops/fft/host_fft.hpp"
#include "tests/ptycho/samples.hpp"

namespace beamcl::test {
namespace {

Array scaled(const Array& array, double factor) {
  auto values = to_vector<Complex>(array);
  for (Complex& value : values) value *= factor;
  return to_array(values, array.shape());
}

template <class T>
void expect_gaps_act_as_a_mask(T gap) {
  Sample with_mask = odd_sample();
  with_mask.inputs["mask"] = random_mask(with_mask.inputs["frames"].shape());
  Sample with_gaps = odd_sample();
  Array& frames = with_gaps.inputs["frames"];
  frames = frames.converted(dtype_of<T>());
  const auto bad = with_mask.inputs["mask"].values<std::uint8_t>();
  for (std::size_t i = 0; i < bad.size(); ++i) {
    if (bad[i]) frames.values<T>()[i] = gap;
  }
  const Result result = reconstruct(with_gaps);
  EXPECT_EQ(figure(result, "masked_samples"), std::count(bad.begin(), bad.end(), 1));
  expect_agreement(result, reconstruct(with_mask, "reference"));
}

TEST(PtychoPitfalls, DetectorGapsAreMasked) {
  expect_gaps_act_as_a_mask(std::numeric_limits<float>::quiet_NaN());
  expect_gaps_act_as_a_mask(std::numeric_limits<double>::infinity());
  expect_gaps_act_as_a_mask(4294967295.0F);
  expect_gaps_act_as_a_mask<std::int16_t>(-1);
  expect_gaps_act_as_a_mask<std::int32_t>(-2);
  expect_gaps_act_as_a_mask<std::uint16_t>(65535);
  expect_gaps_act_as_a_mask<std::uint16_t>(65534);
  expect_gaps_act_as_a_mask<std::uint32_t>(4294967295);
  expect_gaps_act_as_a_mask<std::uint32_t>(4294967294);
  expect_gaps_act_as_a_mask(4294967294.0);
}

TEST(PtychoPitfalls, DarksAreAveragedAndSubtractedInFloatingPoint) {
  Sample sample = odd_sample();
  Sample by_hand = odd_sample();
  constexpr std::size_t pixels = std::size_t{45} * 38;
  std::vector<std::uint16_t> darks(2 * pixels, 1);
  std::fill_n(darks.begin(), pixels, 2);
  sample.inputs["dark"] = to_array(darks, {2, 45, 38});
  Array& frames = by_hand.inputs["frames"];
  frames = frames.converted(DType::float32);
  for (float& counts : frames.values<float>()) counts = std::max(counts - 1.5F, 0.0F);
  EXPECT_EQ(difference("ptycho", reconstruct(sample), reconstruct(by_hand)), 0);
}

TEST(PtychoPitfalls, StageOffsetsChangeNothing) {
  const Sample plain = odd_sample();
  Sample offset = odd_sample();
  for (double& position : offset.inputs["positions"].values<double>()) position -= 123456789.25;
  const Result result = reconstruct(offset);
  EXPECT_EQ(difference("ptycho", result, reconstruct(plain)), 0);
  EXPECT_THAT(to_vector<double>(result.arrays.at("origin")), testing::Each(-123456789.25));
}

TEST(PtychoPitfalls, ZeroIterationsReturnTheStart) {
  Sample sample = odd_sample();
  sample.settings["iterations"] = 0;
  const Result result = reconstruct(sample, same_device(2));
  EXPECT_EQ(relative_error(result.arrays.at("positions"), sample.inputs["positions"]), 0);
  EXPECT_EQ(result.arrays.at("residual").size(), 0U);
  expect_agreement(result, reconstruct(sample, "reference"));
}

// A flat object under a probe without tilt: one pixel's shift would break the symmetry.
TEST(PtychoPitfalls, AnEstimatedProbeIsCentredAtEveryParity) {
  for (const auto& [rows, columns] : {std::pair<int, int>{9, 9}, {8, 8}, {9, 12}, {10, 7}}) {
    Array frames(DType::float64, {1, std::size_t(rows), std::size_t(columns)});
    for (int i = 0; i < rows * columns; ++i) {
      const int y = i / columns - rows / 2;
      const int x = i % columns - columns / 2;
      frames.values<double>()[i] = std::exp(-(x * x + y * y) / 4.0);
    }
    const Result result = reconstruct(
        {{{"iterations", 0}}, {{"frames", frames}, {"positions", Array(DType::float64, {1, 2})}}},
        "reference");
    const auto probe = to_vector<Complex>(result.arrays.at("probe"));
    const auto peak = std::max_element(
        probe.begin(), probe.end(), [](Complex a, Complex b) { return std::abs(a) < std::abs(b); });
    EXPECT_EQ(peak - probe.begin(), rows / 2 * columns + columns / 2);
    EXPECT_NEAR(std::arg(*(peak + 1)), 0, 1e-6);
    EXPECT_NEAR(std::arg(*(peak + columns)), 0, 1e-6);
    EXPECT_LT(figure(result, "residual"), 1e-6);
  }
}

TEST(PtychoPitfalls, AFixedProbeComesBackUnchanged) {
  Sample sample = odd_sample();
  sample.settings["fix_probe"] = true;
  const double usual = figure(reconstruct(sample), "residual");
  for (const DType dtype : {DType::complex128, DType::complex64}) {
    const Array probe = scaled(odd_sample().inputs["probe"], 1000.1).converted(dtype);
    sample.inputs["probe"] = probe;
    const Result result = reconstruct(sample);
    EXPECT_EQ(relative_error(result.arrays.at("probe"), probe), 0);
    EXPECT_NEAR(figure(result, "residual") / usual, 1, 1e-4);
    expect_agreement(result, reconstruct(sample, "reference"));
  }
  sample.inputs.erase("probe");
  EXPECT_ERROR(reconstruct(sample), UsageError, "no probe to keep fixed");
}

TEST(PtychoPitfalls, ABrightProbeIsRescaledAndReported) {
  Sample sample = odd_sample();
  const Result usual = reconstruct(sample);
  sample.inputs["probe"] = scaled(sample.inputs["probe"], 1024);
  const Result result = reconstruct(sample);
  EXPECT_DOUBLE_EQ(figure(result, "probe_scale"), figure(usual, "probe_scale") / 1024);
  expect_agreement(result, usual);
}

TEST(PtychoPitfalls, MismatchedInputsAreRefusedWithBothFigures) {
  const auto refuses = [](const char* name, const Array& array, const char* text) {
    Sample sample = odd_sample();
    sample.inputs[name] = array;
    EXPECT_ERROR(reconstruct(sample, "reference"), DataError, text);
  };
  refuses("probe", Array(DType::complex64, {38, 45}), "is (38, 45) but the frames are (45, 38)");
  refuses("probe", Array(DType::complex64, {45, 38}), "zero everywhere");
  refuses("probe", scaled(odd_sample().inputs["probe"], std::nan("")), "NaN");
  refuses("positions", Array(DType::float64, {36, 2}), "37 frames but 36 positions");
  refuses("positions", to_array(std::vector(74, std::nan("")), {37, 2}), "position 0 is nan");
  refuses("mask", Array(DType::uint8, {45, 39}), "(45, 38), found (45, 39)");
  refuses("mask", to_array(std::vector(1710, 1), {45, 38}), "every pixel is masked");
  refuses("dark", Array(DType::uint8, {4, 4}), "dark: expected");
  refuses("monitor", Array(DType::float32, {37}), "monitor value 0 is 0");
  refuses("frames", Array(DType::uint16, {37, 45, 38}), "no counts");
  refuses("frames", Array(DType::uint16, {45, 38}), "(frames, rows, columns)");
  Array far = odd_sample().inputs["positions"];
  far.values<double>()[0] = far.values<double>()[1] = 1e12;
  refuses("positions", far, "check their units");
}

TEST(PtychoPitfalls, UnlitPixelsStayFinite) {
  Sample sample = odd_sample();
  sample.inputs["positions"].values<double>()[0] = 300;
  auto probe = sample.inputs["probe"].values<std::complex<float>>();
  std::fill_n(probe.begin(), 5 * 38, 0);
  const Result result = reconstruct(sample);
  const auto object = to_vector<Complex>(result.arrays.at("object"));
  EXPECT_NEAR(std::abs(object.back() - 1.0), 0, 1e-5);
  expect_agreement(result, reconstruct(sample, "reference"));
}

TEST(PtychoPitfalls, OverflowStopsWithAnError) {
  Sample sample = odd_sample();
  Array& frames = sample.inputs["frames"];
  frames = frames.converted(DType::float32);
  std::fill_n(frames.values<float>().begin(), frames.size(), 3e38F);
  EXPECT_ERROR(reconstruct(sample), NumericalError, "in iteration 1");
}

TEST(PtychoPitfalls, NoisyDataStopByDefaultWhenTheFitStalls) {
  Sample sample = odd_sample();
  sample.settings["iterations"] = 600;
  const Result stalled = reconstruct(sample);
  EXPECT_EQ(stalled.figures.at("stopped_by"), Value("stalled"));
  EXPECT_GT(figure(stalled, "residual"), 0.02);

  sample.settings["tolerance"] = 0;
  const Result all = reconstruct(sample);
  EXPECT_EQ(figure(all, "iterations"), 600);
  EXPECT_NEAR(figure(stalled, "residual") / figure(all, "residual"), 1, 0.01);
}

TEST(PtychoPitfalls, AToleranceIsDecidedOnTheExactResidual) {
  Sample sample = ptycho_sample(150, 45, 38);
  sample.settings = {{"tolerance", 0.085}};
  const Result result = reconstruct(sample);
  const Result gold = reconstruct(sample, "reference");
  EXPECT_EQ(result.figures.at("stopped_by"), Value("tolerance"));
  EXPECT_LE(figure(result, "residual"), 0.085);
  EXPECT_NEAR(figure(result, "iterations"), figure(gold, "iterations"), 1);
}

TEST(PtychoResidual, TheSampleAvoidsEmptyFrames) {
  Sample sample = ptycho_sample(100, 45, 38);
  Array& mask = sample.inputs["mask"] = Array(DType::uint8, {100, 45, 38});
  for (std::size_t frame = 0; frame < 100; frame += 5) {
    std::fill_n(slice(mask, frame).values<std::uint8_t>().begin(), 45 * 38, 1);
  }
  EXPECT_LT(relative_error(reconstruct(sample).arrays.at("residual"),
                           reconstruct(sample, "reference").arrays.at("residual")),
            0.1);
}

TEST(PtychoResidual, EstimatesFollowTheExactCurve) {
  const Sample sample = ptycho_sample(150, 45, 38);
  EXPECT_LT(relative_error(reconstruct(sample).arrays.at("residual"),
                           reconstruct(sample, "reference").arrays.at("residual")),
            0.1);
}

}  // namespace
}  // namespace beamcl::test
