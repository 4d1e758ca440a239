// The models beyond the paper's, on each form of the kernels, against gold.
#include "tests/ptycho/samples.hpp"

namespace beamcl::test {
namespace {

// Sixteen iterations have two corrections.
Sample model_sample(const Settings& model, std::size_t rows = 45, std::size_t columns = 38) {
  Sample sample = ptycho_sample(19, rows, columns);
  sample.settings = model;
  sample.settings.emplace("iterations", 16);
  auto positions = to_vector<double>(sample.inputs["positions"]);
  const auto errors = random_reals(positions.size());
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] += 0.4 * errors[i];
  sample.inputs["positions"] = to_array(positions, {19, 2});
  sample.inputs["mask"] = random_mask({rows, columns});
  auto support = to_vector<std::uint8_t>(random_mask({rows, columns}));
  std::ranges::reverse(support);
  for (std::uint8_t& inside : support) inside = 1 - inside;
  sample.inputs["probe_support"] = to_array(support, {rows, columns});
  return sample;
}

// A high beta and a low relaxation keep rounding errors from growing.
const Settings all_of_admm{{"modes", 3},
                           {"refine_positions", true},
                           {"background", true},
                           {"likelihood", "poisson"},
                           {"beta", 1.0},
                           {"final_beta", 2.0},
                           {"amplitude_range", Numbers{0.8, 1.02}}};
const Settings all_of_raar{{"algorithm", "raar"},
                           {"relaxation", 0.5},
                           {"modes", 2},
                           {"refine_positions", true},
                           {"background", true}};

Settings in_near_field(Settings settings) {
  settings["propagation"] = Numbers{31.5, 44};
  settings.erase("likelihood");
  return settings;
}

void expect_model_agreement(const Result& result, const Result& gold) {
  expect_agreement(result, gold);
  EXPECT_LT(relative_error(result.arrays.at("positions"), gold.arrays.at("positions")), 1e-5);
  EXPECT_LT(relative_error(result.arrays.at("background"), gold.arrays.at("background")), 1e-3);
  EXPECT_GT(figure(result, "rms_shift"), 0.02);
}

struct ModelCase {
  std::string name;
  Settings model;
  std::string form;
  std::size_t fused_side = 64;
};

class PtychoModels : public testing::TestWithParam<ModelCase> {};

}  // namespace

TEST_P(PtychoModels, AgreeWithGoldAndResumeExactly) {
  const auto& [name, model, form, side] = GetParam();
  const ScopedDeviceLimits limits([is_cpu = form == "cpu"](DeviceInfo& info) {
    as_small_gpu(info);
    if (is_cpu) info.type = "cpu";
  });
  Sample sample = form == "fused" ? model_sample(model, side, side) : model_sample(model);
  const Result result = reconstruct(sample);
  EXPECT_EQ(std::get<std::string>(result.figures.at("kernels")), form);
  expect_model_agreement(result, reconstruct(sample, "reference"));

  Result streamed = result;
  while (figure(streamed, "streamed_frames") == 0) {
    const auto limit = static_cast<std::uint64_t>(0.95 * figure(streamed, "device_bytes"));
    streamed = run("ptycho", sample, {.device_memory = limit});
  }
  expect_model_agreement(streamed, result);

  Plugin plugin("ptycho");
  plugin.init();
  plugin.configure(sample.settings, sample.inputs);
  const Result stopped = plugin.execute({{"frames", sample.inputs.at("frames")}},
                                        [](const Progress& progress) { return progress.done < 9; });
  plugin.clean();
  sample.inputs["state"] = stopped.arrays.at("state");
  EXPECT_EQ(difference("ptycho", reconstruct(sample), result), 0);
  expect_model_agreement(reconstruct(sample, "reference"), result);
}

INSTANTIATE_TEST_SUITE_P(
    Forms, PtychoModels,
    testing::Values(ModelCase{"cpu_admm", all_of_admm, "cpu"},
                    ModelCase{"cpu_near_raar", in_near_field(all_of_raar), "cpu"},
                    ModelCase{"fused_admm", all_of_admm, "fused"},
                    ModelCase{"fused_raar", all_of_raar, "fused"},

                    ModelCase{"fused_66_raar", all_of_raar, "fused", 66},
                    ModelCase{"general_near_admm", in_near_field(all_of_admm), "general"},
                    ModelCase{"general_raar", all_of_raar, "general"}),
    [](const auto& each) { return each.param.name; });

INSTANTIATE_TEST_SUITE_P(LongRectangles, PtychoModels,
                         testing::Values(ModelCase{"fused_70_admm", all_of_admm, "fused", 70}),
                         [](const auto& each) { return each.param.name; });

TEST(PtychoModelsOnDevices, SeveralDevicesMatchGold) {
  const Sample sample = model_sample(all_of_admm);
  expect_model_agreement(reconstruct(sample, same_device(2)), reconstruct(sample, "reference"));
}

}  // namespace beamcl::test
