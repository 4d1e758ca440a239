#include "ptycho/data/shares.hpp"

#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

std::string of_all_processes(const Problem& problem, const std::vector<std::string>& own) {
  std::vector<std::string> all;
  for (const Array& theirs : problem.processes.all_gather(bytes_of(joined(own, ","))))
    all.push_back(text_of(theirs));
  return joined(all, ",");
}

}  // namespace

std::vector<std::size_t> share_sizes(const Problem& problem, const Devices& devices,
                                     const TryDevice& try_device) {
  const std::size_t frames = problem.held.size();
  const auto is_like_first = [&](const auto& device) {
    const auto kind = [](const DeviceInfo& info) {
      return std::tie(info.name, info.type, info.compute_units, info.memory);
    };
    return kind(device->info()) == kind(devices[0]->info());
  };
  std::vector<double> speeds(devices.size(), 1);
  std::vector<std::size_t> capacities(devices.size(), frames);
  if (!std::ranges::all_of(devices, is_like_first)) {
    run_threads(devices.size(), [&](std::size_t i) {
      const DeviceTrial trial = try_device(*devices[i]);
      speeds[i] = trial.frames_per_second;
      // Its shared sums are yet to come.
      capacities[i] = trial.capacity - (trial.capacity < frames ? trial.capacity / 20 : 0);
    });
    if (std::reduce(capacities.begin(), capacities.end()) < frames)
      capacities.assign(devices.size(), frames);
  }
  std::vector<std::size_t> sizes;
  for (const Range share : split_by_speed(frames, speeds, capacities)) sizes.push_back(share.count);
  return sizes;
}

std::vector<Box> boxes_of_all_ranks(const Problem& problem, const std::vector<FrameList>& shares) {
  std::vector<std::size_t> own;
  for (const FrameList& frames : shares) {
    for (const Range& side : box_of(problem, frames))
      own.insert(own.end(), {side.first, side.count});
  }
  std::vector<Box> boxes;
  for (const Array& theirs : problem.processes.all_gather(to_array(own, {own.size()}))) {
    for (auto rest = theirs.values<std::size_t>(); !rest.empty(); rest = rest.subspan(4))
      boxes.push_back({{{rest[0], rest[1]}, {rest[2], rest[3]}}});
  }
  return boxes;
}

Settings describe_shares(const Problem& problem, const std::vector<ShareReport>& reports) {
  std::vector<std::string> forms;
  std::vector<std::string> shares;
  Numbers totals(2);
  for (const ShareReport& report : reports) {
    forms.push_back(report.kernel_form);
    shares.push_back(std::to_string(report.frames));
    totals[0] += static_cast<double>(report.device_bytes);
    totals[1] += static_cast<double>(report.streamed_frames);
  }
  problem.processes.sum(totals);
  return {{"kernels", of_all_processes(problem, forms)},
          {"frames_per_device", of_all_processes(problem, shares)},
          {"device_bytes", static_cast<std::int64_t>(totals[0])},
          {"streamed_frames", static_cast<std::int64_t>(totals[1])}};
}

}  // namespace beamcl::ptycho
