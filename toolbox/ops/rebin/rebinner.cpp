// One thread feeds every device: reading already takes all the cores, and nothing else waits.
#include "ops/rebin/rebinner.hpp"

#include "ops/rebin/rebin_pipeline.hpp"

namespace beamcl {
namespace {

class DeviceRebinner : public Rebinner {
 public:
  explicit DeviceRebinner(RebinPipelines pipelines) : pipelines_(std::move(pipelines)) {}

  void run(const RebinInput& input, const Receiver& receive) override {
    std::vector<BatchPipeline> all;
    for (const auto& pipeline : pipelines_) all.push_back(pipeline->for_run(input, receive));
    run_batches(all, input.frames.count());
  }

 private:
  RebinPipelines pipelines_;
};

}  // namespace

std::unique_ptr<Rebinner> make_rebinner(const Devices& devices, const RebinPlan& plan,
                                        const RebinInput& example, CachedMatrix& matrix,
                                        RebinPipelines& pipelines) {
  if (devices.empty()) return make_gold_rebinner(plan);
  const auto& made = matrix.get({.parts = {plan.layout, plan.mask, plan.grid}},
                                [&] { return RebinMatrix(*plan.layout, *plan.mask, *plan.grid); });
  while (pipelines.size() < devices.size()) {
    pipelines.push_back(std::make_shared<RebinPipeline>(*devices[pipelines.size()]));
  }
  const std::size_t share = ceil_div(example.frames.count(), devices.size());
  for (const auto& pipeline : pipelines) pipeline->prepare(plan, made, example, share);
  return std::make_unique<DeviceRebinner>(pipelines);
}

}  // namespace beamcl
