// A whole stack through an Integration.
#include <algorithm>

#include "azint/frame_inputs.hpp"
#include "azint/integration.hpp"
#include "azint/merged_integration.hpp"
#include "base/elements.hpp"
#include "plugin/rebin_stack.hpp"

namespace beamcl::azint {
namespace {

class StackIntegration final : public Computation {
 public:
  StackIntegration(const Runtime& runtime, const Settings& settings, const Data& given,
                   PluginCache& cache)
      : runtime_(runtime) {
    const Data inputs = with_flat_stacks(given);
    const FrameStack frames = inputs.frames("frames");
    const auto make = [&runtime, settings, setup = inputs.arrays,
                       &cache](const RebinInput& example) {
      return Integration(runtime.devices(), settings, setup, example, runtime.log(), cache);
    };
    integration_.emplace(make({*frames.runs[0], variances_of(inputs, frames).get()}));
    if (frames.runs.size() > 1) make_for_each_run_ = make;
    scan_shape_ = scan_shape_of(integration_->options().scan_shape, given);
  }

  Result execute(const Data& given, const Execution& execution) override {
    const Data data = with_flat_stacks(given);
    const FrameStack frames = data.frames("frames");
    const Numbers monitor = monitor_values(data, frames.count(), runtime_.log());
    const Curves curves = integration_->curves();
    const RebinSteps steps{.rebinner_for = [&](const RebinInput& run) -> Rebinner& {
                             if (make_for_each_run_) integration_ = make_for_each_run_(run);
                             return integration_->rebinner();
                           },
                           .allocate = [&](std::size_t count) { return curves.allocate(count); },
                           .fill =
                               [&](const RebinnedBatch& batch, std::span<const std::size_t> numbers,
                                   Arrays& results, std::size_t first_row) {
                                 Numbers own;
                                 for (const std::size_t number : numbers) {
                                   if (!monitor.empty()) own.push_back(monitor[number]);
                                 }
                                 curves.fill(batch, own, results, first_row);
                               },
                           .fixed = integration_->fixed_results(),
                           .keeps_negative = integration_->options().keep_negative};
    if (given.arriving) return rebin_arriving(*given.arriving, steps, runtime_, execution);
    Result result = rebin_stack(frames, variances_of(data, frames), steps, runtime_, execution);
    if (data.arrays.contains("frames")) result.figures["rebuilt"] = integration_->rebuilt();
    if (scan_shape_.empty() || result.cancelled || frames.is_single_image) return result;
    for (auto& [name, rows] : result.arrays) {
      if (steps.fixed.contains(name)) continue;
      Shape shape = scan_shape_;
      shape.insert(shape.end(), rows.shape().begin() + 1, rows.shape().end());
      rows = rows.reshaped(shape);
    }
    return result;
  }

 private:
  const Runtime& runtime_;
  std::optional<Integration> integration_;
  Shape scan_shape_;
  // Only if the pixels' type changes within the stack.
  std::function<Integration(const RebinInput&)> make_for_each_run_;
};

}  // namespace

std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache& cache) {
  if (inputs.contains("poses")) return make_merged_integration(runtime, settings, inputs, cache);
  return std::make_unique<StackIntegration>(runtime, settings, inputs, cache);
}

}  // namespace beamcl::azint
