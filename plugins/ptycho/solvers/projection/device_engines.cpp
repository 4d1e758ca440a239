#include "ptycho/solvers/projection/device_engines.hpp"

#include "ptycho/data/shares.hpp"

namespace beamcl::ptycho {

DeviceEngines make_device_engines(const Problem& problem, const Devices& devices) {
  const auto sizes = share_sizes(problem, devices, [&](Device& device) {
    DeviceEngine trial(device, problem, problem.held, {box_of(problem, problem.held)}, 0, false);
    return DeviceTrial{trial.frames_per_second(), trial.capacity()};
  });
  const auto shares = split_compactly(problem.held, problem.positions, sizes);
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
  std::vector<ShareReport> reports;
  for (const auto& engine : engines) {
    reports.push_back({engine->kernel_form(), engine->frames().size(), engine->streamed_frames(),
                       engine->device().used_memory()});
  }
  return describe_shares(problem, reports);
}

}  // namespace beamcl::ptycho
