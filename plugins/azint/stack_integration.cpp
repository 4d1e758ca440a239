// A whole stack through an Integration.
#include <algorithm>

#include "azint/integration.hpp"
#include "base/elements.hpp"
#include "plugin/rebin_stack.hpp"

namespace beamcl::azint {
namespace {

void check_variances(const FrameSource& variances, std::size_t frames, const Shape& shape) {
  if (variances.shape() != shape) {
    fail<DataError>("variance has the shape {}, but the frames have {}",
                    shape_text(variances.shape()), shape_text(shape));
  }
  if (variances.count() != 1 && variances.count() != frames) {
    fail<DataError>("variance: expected one image, or one for each of the {} frames; found {}",
                    frames, variances.count());
  }
}

std::vector<double> monitor_values(const Array& monitor, std::size_t frames, const Log& log) {
  if (monitor.size() != frames) {
    fail<DataError>("monitor: expected one value for each of the {} frames, found {}", frames,
                    monitor.size());
  }
  auto values = to_vector<double>(monitor);
  const auto unusable = std::find_if_not(values.begin(), values.end(),
                                         [](double value) { return std::isnormal(value); });
  if (unusable != values.end()) {
    log.warn("the monitor is {} for frame {}; the bins of such frames are empty", *unusable,
             unusable - values.begin());
  }
  return values;
}

// Null if there are none.
SharedFrames variances_of(const Data& data, const FrameStack& frames) {
  if (!data.contains("variance")) return nullptr;
  const FrameStack variances = data.frames("variance");
  if (variances.runs.size() > 1) throw DataError("variance: expected images of one type");
  check_variances(*variances.runs[0], frames.count(), frames.runs[0]->shape());
  return variances.runs[0];
}

class StackIntegration final : public Computation {
 public:
  StackIntegration(const Runtime& runtime, const Settings& settings, const Data& inputs,
                   PluginCache& cache)
      : runtime_(runtime) {
    const FrameStack frames = inputs.frames("frames");
    const auto make = [&runtime, settings, setup = inputs.arrays,
                       &cache](const RebinInput& example) {
      return Integration(runtime.devices(), settings, setup, example, runtime.log(), cache);
    };
    integration_.emplace(make({*frames.runs[0], variances_of(inputs, frames).get()}));
    if (frames.runs.size() > 1) make_for_each_run_ = make;
  }

  Result execute(const Data& data, const Execution& execution) override {
    const FrameStack frames = data.frames("frames");
    Numbers monitor;
    if (data.contains("monitor"))
      monitor = monitor_values(data.arrays.at("monitor"), frames.count(), runtime_.log());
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
                           .fixed = curves.axes(),
                           .keeps_negative = integration_->options().keep_negative};
    Result result = rebin_stack(frames, variances_of(data, frames), steps, runtime_, execution);
    if (data.arrays.contains("frames")) result.figures["rebuilt"] = integration_->rebuilt();
    return result;
  }

 private:
  const Runtime& runtime_;
  std::optional<Integration> integration_;
  // Only if the pixels' type changes within the stack.
  std::function<Integration(const RebinInput&)> make_for_each_run_;
};

}  // namespace

std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache& cache) {
  return std::make_unique<StackIntegration>(runtime, settings, inputs, cache);
}

}  // namespace beamcl::azint
