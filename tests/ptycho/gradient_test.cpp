// The gold gradient against finite differences, and each form of the kernels against it.
#include "ptycho/solvers/lbfgs/device_gradient_engine.hpp"
#include "tests/ptycho/samples.hpp"

namespace beamcl::test {
namespace {

using ptycho::Loss;

struct GradientCase {
  std::string form;
  std::size_t rows;
  std::size_t columns;
  std::int64_t modes;
  bool is_near;
};

// A random point near the truth, with a mask, a background, gains and shifts.
struct GradientPoint {
  explicit GradientPoint(const GradientCase& wanted)
      : sample(sample_for(wanted)),
        problem(sample.settings, sample.inputs, {}),
        counts(problem, sample.inputs.at("frames")),
        layout(problem, problem.object_pixels()),
        unknowns(random_reals(2 * layout.size)) {
    for (std::size_t i = 0; i < unknowns.size(); ++i) {
      const bool is_object = i >= 2 * layout.object_start;
      unknowns[i] = is_object ? (i % 2 == 0 ? 1 : 0) + 0.2 * unknowns[i] : 0.5 + 3 * unknowns[i];
    }
    const Numbers random = random_reals(3 * problem.frames);
    for (std::size_t frame = 0; frame < problem.frames; ++frame) {
      corners.push_back(problem.place(problem.positions[frame]).corner);
      poses.push_back(
          {{random[3 * frame], random[3 * frame + 1]}, std::exp(0.2 * random[3 * frame + 2])});
    }
  }

  static Sample sample_for(const GradientCase& wanted) {
    Sample sample = ptycho_sample(7, wanted.rows, wanted.columns);
    sample.settings = {{"modes", wanted.modes}, {"subpixel", true}, {"background", true}};
    if (wanted.is_near) sample.settings["propagation"] = Numbers{31.5, 44};
    sample.inputs["mask"] = random_mask({wanted.rows, wanted.columns});
    // Both ways to store counts get their turn.
    sample.inputs["frames"] =
        sample.inputs["frames"].converted(wanted.is_near ? DType::float32 : DType::uint16);
    return sample;
  }

  ptycho::Pass pass(Loss loss, bool is_shifted) const {
    ptycho::Pass made{loss, is_shifted, poses};
    for (ptycho::Pose& pose : made.poses)
      pose.shift = is_shifted ? pose.shift : ptycho::RowColumn{};
    return made;
  }

  std::vector<ptycho::FrameSums> gold(const ptycho::Pass& pass, const Numbers& at,
                                      Numbers& gradient) const {
    return differentiate_gold(problem, counts, corners, pass, at, gradient);
  }

  double gold_loss(const ptycho::Pass& pass, const Numbers& at) const {
    Numbers unused;
    double loss = 0;
    for (const ptycho::FrameSums& sums : gold(pass, at, unused)) loss += sums.loss;
    return loss;
  }

  Sample sample;
  ptycho::Problem problem;
  ptycho::Counts counts;
  ptycho::VectorLayout layout;
  Numbers unknowns;
  std::vector<ptycho::Corner> corners;
  std::vector<ptycho::Pose> poses;
};

Array column_of(const std::vector<ptycho::FrameSums>& sums, std::size_t index) {
  Numbers values;
  for (const auto& [loss, misfit, gain, shift] : sums)
    values.push_back(std::array{loss, misfit, gain, shift[0], shift[1]}[index]);
  return to_array(values, {values.size()});
}

class PtychoGradient : public testing::TestWithParam<GradientCase> {};

std::string gradient_case_name(const testing::TestParamInfo<GradientCase>& each) {
  const auto& [form, rows, columns, modes, is_near] = each.param;
  return fmt::format("{}_{}x{}_{}_{}", form, rows, columns, modes, is_near ? "near" : "far");
}

}  // namespace

TEST(PtychoGoldGradient, MatchesFiniteDifferences) {
  constexpr double step = 1e-5;
  for (const bool is_near : {false, true}) {
    const GradientPoint point({"", 18, 21, 2, is_near});
    for (const Loss loss : {Loss::amplitude, Loss::poisson}) {
      const ptycho::Pass pass = point.pass(loss, true);
      Numbers gradient;
      const auto sums = point.gold(pass, point.unknowns, gradient);
      const auto expect_slope = [&](double slope, const auto& move) {
        std::array<double, 2> losses{};
        for (const int side : {0, 1}) {
          ptycho::Pass moved = pass;
          Numbers at = point.unknowns;
          move(side == 0 ? -step : step, moved.poses[3], at);
          losses[side] = point.gold_loss(moved, at);
        }
        EXPECT_NEAR((losses[1] - losses[0]) / (2 * step) / slope, 1, 1e-5);
      };
      const std::array starts{std::size_t{0}, point.layout.background_start,
                              point.layout.object_start, point.layout.size};
      const Numbers direction = random_reals(gradient.size() + 1);
      for (std::size_t part = 0; part < 3; ++part) {
        double slope = 0;
        for (std::size_t i = 2 * starts[part]; i < 2 * starts[part + 1]; ++i)
          slope += gradient[i] * direction[i + 1];
        expect_slope(slope, [&](double by, ptycho::Pose&, Numbers& at) {
          for (std::size_t i = 2 * starts[part]; i < 2 * starts[part + 1]; ++i)
            at[i] += by * direction[i + 1];
        });
      }
      expect_slope(sums[3].gain_slope,
                   [](double by, ptycho::Pose& pose, Numbers&) { pose.gain *= std::exp(by); });
      for (const int axis : {0, 1})
        expect_slope(sums[3].shift_slope[axis],
                     [&](double by, ptycho::Pose& pose, Numbers&) { pose.shift[axis] += by; });
    }
  }
}

TEST_P(PtychoGradient, MatchesGold) {
  const GradientCase& wanted = GetParam();
  const ScopedDeviceLimits limits([&](DeviceInfo& info) {
    as_small_gpu(info);
    if (wanted.form == "cpu") info.type = "cpu";
    if (wanted.form == "registers")
      std::tie(info.max_group_size, info.local_memory) = std::pair(512, 48 << 10);
  });
  const GradientPoint point(wanted);
  const auto device = open_device();
  const ptycho::Box whole{{{0, point.problem.object_rows}, {0, point.problem.object_columns}}};
  ptycho::DeviceGradientEngine engine(*device, point.problem, point.problem.held, {whole}, 0, 1);
  engine.allocate_frames();
  ASSERT_EQ(engine.report().kernel_form, wanted.form);
  engine.load(point.counts);
  engine.place(point.corners);
  engine.write(ptycho::vectors::trial, point.unknowns);
  Communicator alone;
  for (const auto& [loss, is_shifted] :
       {std::pair(Loss::amplitude, true), {Loss::poisson, false}, {Loss::poisson, true}}) {
    Numbers gradient;
    const auto gold = point.gold(point.pass(loss, is_shifted), point.unknowns, gradient);
    const auto sums = engine.differentiate(point.pass(loss, is_shifted), alone);
    for (std::size_t index = 0; index < (is_shifted ? 5 : 3); ++index)
      EXPECT_LT(relative_error(column_of(sums, index), column_of(gold, index)),
                index < 3 ? 1e-5 : 2e-4)
          << index;
    const Shape shape{point.layout.size, 2};
    const Array found = to_array(engine.read(ptycho::vectors::trial_gradient), shape);
    const std::array starts{std::size_t{0}, point.layout.background_start,
                            point.layout.object_start, point.layout.size};
    for (std::size_t part = 0; part < 3; ++part) {
      const Range range{starts[part], starts[part + 1] - starts[part]};
      EXPECT_LT(relative_error(rows_of(found, range), rows_of(to_array(gradient, shape), range)),
                2e-5)
          << part;
    }
  }
  Numbers unused;
  const ptycho::Pass of_noise = point.pass(Loss::noise, false);
  EXPECT_LT(relative_error(column_of(engine.differentiate(of_noise, alone), 0),
                           column_of(point.gold(of_noise, point.unknowns, unused), 0)),
            0.007);
}

INSTANTIATE_TEST_SUITE_P(Forms, PtychoGradient,
                         testing::Values(GradientCase{"cpu", 45, 38, 2, false},
                                         GradientCase{"cpu", 45, 38, 2, true},
                                         GradientCase{"general", 45, 38, 2, true},
                                         GradientCase{"general", 45, 38, 1, false},
                                         GradientCase{"fused", 64, 35, 2, true},
                                         GradientCase{"fused", 35, 64, 2, false},
                                         GradientCase{"registers", 64, 64, 2, true},
                                         GradientCase{"registers", 128, 128, 1, false}),
                         gradient_case_name);

INSTANTIATE_TEST_SUITE_P(LongForms, PtychoGradient,
                         testing::Values(GradientCase{"fused", 256, 256, 1, false},
                                         GradientCase{"fused", 100, 100, 2, true},
                                         GradientCase{"registers", 64, 64, 3, false},
                                         GradientCase{"registers", 128, 128, 2, true}),
                         gradient_case_name);

}  // namespace beamcl::test
