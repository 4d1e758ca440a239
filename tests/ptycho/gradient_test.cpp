// The gold gradient against finite differences, and each form of the kernels against it.
#include "base/cached.hpp"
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
  // Of the whole model.
  Settings model;
};

Settings only_slices() {
  return pick(whole_model(), {"slices", "slice_spacing", "wavelength", "object_pixel"});
}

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
    sample.settings.merge(Settings(wanted.model));
    sample.inputs["mask"] = random_mask({wanted.rows, wanted.columns});
    // Both ways to store counts get their turn.
    sample.inputs["frames"] =
        sample.inputs["frames"].converted(wanted.is_near ? DType::float32 : DType::uint16);
    return sample;
  }

  ptycho::Pass pass(Loss loss, bool is_shifted) const {
    is_shifted |= problem.options.needs_whole_model();
    ptycho::Pass made{loss,
                      is_shifted,
                      poses,
                      problem.paths,
                      random_reals(problem.frames * problem.options.probe_weights()),
                      problem.slice_step({2e-5, {0.3, -0.5}})};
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

  // Of the modes, any eigenprobes, the background and each slice, and their end.
  Shape part_starts() const {
    Shape starts{0, layout.background_start};
    if (problem.options.vary_probe > 0) starts.insert(starts.begin() + 1, layout.eigenprobe_start);
    for (std::size_t start = layout.object_start; start <= layout.size;
         start += problem.object_pixels())
      starts.push_back(start);
    return starts;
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
  for (const auto& [loss, misfit, gain, shift, step, weights] : sums) {
    Numbers all{loss, misfit, gain, shift[0], shift[1]};
    all.insert(all.end(), weights.begin(), weights.end());
    all.insert(all.end(), {step.propagation[0], step.propagation[1], step.drift[0], step.drift[1]});
    values.push_back(all.at(index));
  }
  return to_array(values, {values.size()});
}

class PtychoGradient : public testing::TestWithParam<GradientCase> {};

std::string gradient_case_name(const testing::TestParamInfo<GradientCase>& each) {
  const auto& [form, rows, columns, modes, is_near, model] = each.param;
  return fmt::format("{}_{}x{}_{}_{}{}", form, rows, columns, modes, is_near ? "near" : "far",
                     model.empty()                ? ""
                     : model.contains("fly_scan") ? "_whole"
                                                  : "_slices");
}

}  // namespace

TEST(PtychoGoldGradient, MatchesFiniteDifferences) {
  constexpr double step = 1e-5;
  for (const auto& [is_near, model] :
       {std::pair(false, Settings()), {true, {}}, {false, whole_model()}, {true, whole_model()}}) {
    const GradientPoint point({"", 18, 21, 2, is_near, model});
    for (const Loss loss : {Loss::amplitude, Loss::poisson}) {
      const ptycho::Pass pass = point.pass(loss, true);
      Numbers gradient;
      const auto sums = point.gold(pass, point.unknowns, gradient);
      const auto expect_slope = [&](double slope, const auto& move) {
        std::array<double, 2> losses{};
        for (const int side : {0, 1}) {
          ptycho::Pass moved = pass;
          Numbers at = point.unknowns;
          move(side == 0 ? -step : step, moved, at);
          losses[side] = point.gold_loss(moved, at);
        }
        EXPECT_NEAR((losses[1] - losses[0]) / (2 * step) / slope, 1, 1e-5);
      };
      const Shape starts = point.part_starts();
      const Numbers direction = random_reals(gradient.size() + 1);
      for (std::size_t part = 0; part + 1 < starts.size(); ++part) {
        double slope = 0;
        for (std::size_t i = 2 * starts[part]; i < 2 * starts[part + 1]; ++i)
          slope += gradient[i] * direction[i + 1];
        expect_slope(slope, [&](double by, ptycho::Pass&, Numbers& at) {
          for (std::size_t i = 2 * starts[part]; i < 2 * starts[part + 1]; ++i)
            at[i] += by * direction[i + 1];
        });
      }
      expect_slope(sums[3].gain_slope, [](double by, ptycho::Pass& moved, Numbers&) {
        moved.poses[3].gain *= std::exp(by);
      });
      for (const int axis : {0, 1})
        expect_slope(sums[3].shift_slope[axis], [&](double by, ptycho::Pass& moved, Numbers&) {
          moved.poses[3].shift[axis] += by;
        });
      for (std::size_t i = 0; i < 2 && !model.empty(); ++i) {
        double of_propagation = 0, of_drift = 0;
        for (const ptycho::FrameSums& own : sums) {
          of_propagation += own.step_slopes.propagation[i];
          of_drift += own.step_slopes.drift[i];
        }
        expect_slope(of_propagation, [&](double by, ptycho::Pass& moved, Numbers&) {
          moved.slice_step.propagation[i] += by;
        });
        expect_slope(of_drift, [&](double by, ptycho::Pass& moved, Numbers&) {
          moved.slice_step.drift[i] += by;
        });
      }
      for (std::size_t i = 0, count = sums[3].weight_slopes.size(); i < count; ++i)
        expect_slope(sums[3].weight_slopes[i], [&](double by, ptycho::Pass& moved, Numbers&) {
          moved.probe_weights[3 * count + i] += by;
        });
    }
  }
}

TEST(PtychoGoldGradient, TheDepthsPenaltyMatchesFiniteDifferences) {
  constexpr double step = 1e-6;
  const GradientPoint point({"", 18, 21, 1, false, only_slices()});
  const auto engine = ptycho::make_gold_gradient_engine(point.problem, 1);
  const Numbers direction = random_reals(point.unknowns.size(), 2);
  engine->write(ptycho::vectors::accepted, point.unknowns);
  engine->write(ptycho::vectors::scales, direction);
  const auto penalty_at = [&](double along) {
    engine->combine(ptycho::vectors::trial,
                    {{1, ptycho::vectors::accepted}, {along, ptycho::vectors::scales}}, false);
    engine->combine(ptycho::vectors::trial_gradient, {}, false);
    return engine->smooth_depth(3);
  };
  const double slope = (penalty_at(step) - penalty_at(-step)) / (2 * step);
  penalty_at(0);
  EXPECT_NEAR(
      engine->multiply({{ptycho::vectors::trial_gradient, ptycho::vectors::scales}})[0] / slope, 1,
      1e-6);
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
    const std::size_t columns = point.problem.options.refines_depth() ? 13 : is_shifted ? 5 : 3;
    for (std::size_t index = 0; index < columns; ++index)
      EXPECT_LT(relative_error(column_of(sums, index), column_of(gold, index)),
                index < 3 ? 1e-5 : 2e-4)
          << index;
    const Shape shape{point.layout.size, 2};
    const Array found = to_array(engine.read(ptycho::vectors::trial_gradient), shape);
    const Shape starts = point.part_starts();
    for (std::size_t part = 0; part + 1 < starts.size(); ++part) {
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

INSTANTIATE_TEST_SUITE_P(WholeModel, PtychoGradient,
                         testing::Values(GradientCase{"cpu", 45, 38, 2, false, whole_model()},
                                         GradientCase{"cpu", 45, 38, 1, true, whole_model(2)},
                                         GradientCase{"general", 45, 38, 2, true, whole_model()},
                                         GradientCase{"fused", 32, 32, 2, false, only_slices()},
                                         GradientCase{"fused", 32, 32, 1, false, whole_model()},
                                         GradientCase{"registers", 64, 64, 2, false,
                                                      whole_model()}),
                         gradient_case_name);

INSTANTIATE_TEST_SUITE_P(
    LongForms, PtychoGradient,
    testing::Values(GradientCase{"fused", 256, 256, 1, false},
                    GradientCase{"fused", 100, 100, 2, true},
                    GradientCase{"registers", 64, 64, 3, false},
                    GradientCase{"registers", 128, 128, 2, true},
                    GradientCase{"general", 130, 67, 1, false, only_slices()},
                    GradientCase{"fused", 48, 48, 2, true, whole_model()},
                    GradientCase{"fused", 70, 70, 1, false, whole_model()},
                    GradientCase{"fused", 192, 192, 2, false, only_slices()},
                    GradientCase{"fused", 256, 256, 2, false, whole_model()},
                    GradientCase{"registers", 64, 64, 1, true, whole_model()},
                    GradientCase{"registers", 128, 128, 2, false, only_slices()},
                    GradientCase{"registers", 128, 128, 2, true, whole_model()}),
    gradient_case_name);

}  // namespace beamcl::test
