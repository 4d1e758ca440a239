#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "fft/plans.hpp"

namespace beamcl::fft {
namespace {

class Transform final : public Computation {
 public:
  Transform(const Runtime& runtime, Problem problem)
      : devices_(runtime.devices()), processes_(runtime.processes()), problem_(std::move(problem)) {
    const Range own = processes_.ranks_here(devices_.size());
    const auto ranks = static_cast<std::size_t>(processes_.max(static_cast<double>(own.end())));
    for (std::size_t i = 0; i < own.count; ++i)
      plans_.push_back(make_plan(*devices_[i], problem_, own.first + i, ranks));
  }

  Result execute(const Data& data, const Execution& execution) override {
    const Array values = data.as_arrays().at("data");
    Result result{.cancelled = true};
    processes_.run_ranks(plans_.size(), [&](Communicator& ranks) {
      Plan& plan = *plans_[ranks.thread()];
      Device& device = *devices_[ranks.thread()];
      const auto goes_on = [&](std::size_t done) {
        return !ranks.any(ranks.thread() == 0 && !execution.progress({done, 2}));
      };
      if (!goes_on(0)) return;
      plan.upload(values);
      plan.begin();
      if (!goes_on(1)) return;
      device.finish();
      Stopwatch watch;
      const std::uint64_t sent_before = ranks.bytes_sent();
      plan.exchange(ranks);
      device.finish();
      Numbers sent{static_cast<double>(ranks.bytes_sent() - sent_before)};
      const double seconds = ranks.max(watch.lap());
      ranks.sum(sent);
      const Block own = plan.block_of(ranks.rank());
      const auto parts = ranks.gather(
          device.read(plan.result(), problem_.dtype, {own.rows.count, own.columns.count}));
      if (ranks.rank() != 0) return;
      result = {{{"transformed", joined_result(parts)}}};
      if (ranks.size() > 1)
        result.figures = {{"exchange_seconds", seconds},
                          {"exchanged_bytes", static_cast<std::int64_t>(sent[0])}};
    });
    if (result.cancelled)
      result.arrays["transformed"] = Array(problem_.dtype, problem_.result_shape);
    return result;
  }

  std::optional<DeviceStep> device_step() override {
    if (processes_.size() > 1) return std::nullopt;
    const auto run = [this](const Buffer& input, DType dtype, const Buffer& output,
                            const ProgressCallback& progress) {
      if (!progress({0, 2})) {
        devices_[0]->zero(output);
        return Result{.cancelled = true};
      }
      Communicator alone;
      plans_[0]->take(input, dtype);
      plans_[0]->begin();
      plans_[0]->exchange(alone);
      devices_[0]->copy(plans_[0]->result(), 0, output, 0, output.bytes());
      return Result();
    };
    return DeviceStep{problem_.dtype, problem_.result_shape, run};
  }

 private:
  Array joined_result(const std::vector<Array>& parts) const {
    if (parts.size() == 1) return parts[0].reshaped(problem_.result_shape);
    Array whole(problem_.dtype, problem_.result_shape);
    for (std::size_t rank = 0; rank < parts.size(); ++rank)
      paste(parts[rank], plans_[0]->block_of(rank), whole);
    return whole;
  }

  const Devices& devices_;
  const Communicator& processes_;
  Problem problem_;
  std::vector<std::unique_ptr<Plan>> plans_;
};

}  // namespace

std::unique_ptr<Computation> make_transform(const Runtime& runtime, Problem problem) {
  const auto lacks_fp64 = [](const auto& device) { return !device->info().fp64; };
  if (problem.dtype == DType::complex128 &&
      runtime.processes().any(std::ranges::any_of(runtime.devices(), lacks_fp64))) {
    runtime.log().warn("a device lacks fp64, so the transform is in single precision");
    problem.dtype = DType::complex64;
  }
  return std::make_unique<Transform>(runtime, std::move(problem));
}

}  // namespace beamcl::fft
