#include "ptycho/solvers/projection/device_engines.hpp"

#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl::ptycho {
namespace {

// Like devices get equal shares without a trial, which keeps their result repeatable. Others share
// by speed; but frames stay on a slower device rather than stream through a faster one, if all fit.
std::vector<std::size_t> share_sizes(const Problem& problem, const Devices& devices) {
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
      DeviceEngine trial(*devices[i], problem, problem.held, {box_of(problem, problem.held)}, 0,
                         false);
      speeds[i] = trial.frames_per_second();
      // Its shared sums are yet to come.
      capacities[i] = trial.capacity() - (trial.capacity() < frames ? trial.capacity() / 20 : 0);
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

std::string of_all_processes(const Problem& problem, const std::vector<std::string>& own) {
  std::vector<std::string> all;
  for (const Array& theirs : problem.processes.all_gather(bytes_of(joined(own, ","))))
    all.push_back(text_of(theirs));
  return joined(all, ",");
}

}  // namespace

DeviceEngines make_device_engines(const Problem& problem, const Devices& devices) {
  const auto shares =
      split_compactly(problem.held, problem.positions, share_sizes(problem, devices));
  const std::vector<Box> boxes = boxes_of_all_ranks(problem, shares);
  const std::size_t first_rank = problem.processes.ranks_here(devices.size()).first;
  const bool syncs_rarely = boxes.size() > 1 && problem.options.sync_every > 1;
  DeviceEngines engines;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    engines.push_back(std::make_unique<DeviceEngine>(*devices[i], problem, shares[i], boxes,
                                                     first_rank + i, syncs_rarely));
    engines.back()->allocate_frames();
  }
  return engines;
}

void move_scan(const Problem& problem, const DeviceEngines& engines) {
  std::vector<std::size_t> sizes;
  for (const auto& engine : engines) sizes.push_back(engine->frames().size());
  const auto shares = split_compactly(problem.held, problem.positions, sizes);
  const std::vector<Box> boxes = boxes_of_all_ranks(problem, shares);
  for (std::size_t i = 0; i < engines.size(); ++i) engines[i]->move_scan(shares[i], boxes);
}

Settings describe(const Problem& problem, const DeviceEngines& engines) {
  std::vector<std::string> forms;
  std::vector<std::string> shares;
  Numbers totals(2);
  for (const auto& engine : engines) {
    forms.push_back(engine->kernel_form());
    shares.push_back(std::to_string(engine->frames().size()));
    totals[0] += static_cast<double>(engine->device().used_memory());
    totals[1] += static_cast<double>(engine->streamed_frames());
  }
  problem.processes.sum(totals);
  return {{"kernels", of_all_processes(problem, forms)},
          {"frames_per_device", of_all_processes(problem, shares)},
          {"device_bytes", static_cast<std::int64_t>(totals[0])},
          {"streamed_frames", static_cast<std::int64_t>(totals[1])}};
}

}  // namespace beamcl::ptycho
