// This process's engines, and a solver on each.
#include <algorithm>

#include "ptycho/solvers/lbfgs/device_gradient_engine.hpp"
#include "ptycho/solvers/lbfgs/lbfgs_rank.hpp"
#include "ptycho/solvers/lbfgs/lbfgs_solver.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t least_pairs = 3;
// The vectors may take this much, and a little for each sample.
constexpr double free_vector_bytes = 8e8;
constexpr double vector_bytes_per_sample = 0.4;

// The same in every process.
std::size_t affordable_pairs(const Problem& problem, const Devices& devices) {
  double bytes =
      free_vector_bytes +
      vector_bytes_per_sample * static_cast<double>(problem.frames * problem.frame_pixels());
  for (const auto& device : devices) {
    const DeviceInfo& info = device->info();
    bytes = std::min(bytes, static_cast<double>(std::min(info.memory / 2, info.max_allocation)));
  }
  const std::size_t count =
      static_cast<std::size_t>(problem.processes.min(bytes)) /
      (VectorLayout(problem, problem.object_pixels()).stride() * sizeof(cl_float2));
  return std::clamp((count - std::min<std::size_t>(count, vectors::first_pair)) / 2, least_pairs,
                    most_pairs);
}

class LbfgsSolvers final : public Solvers {
 public:
  LbfgsSolvers(const Problem& problem, const Devices& devices) {
    const std::size_t pairs = affordable_pairs(problem, devices);
    const std::vector<Box> whole{{{{0, problem.object_rows}, {0, problem.object_columns}}}};
    if (devices.empty()) {
      add(problem, make_gold_gradient_engine(problem, pairs), {problem, whole, 0}, pairs);
      return;
    }
    const auto sizes = share_sizes(problem, devices, [&](Device& device) {
      const std::vector<Box> own{box_of(problem, problem.held)};
      return DeviceGradientEngine(device, problem, problem.held, own, 0, pairs).try_device();
    });
    const auto shares = split_compactly(problem.held, problem.positions, sizes);
    const std::vector<Box> boxes = boxes_of_all_ranks(problem, shares);
    const std::size_t first_rank = problem.processes.ranks_here(devices.size()).first;
    std::vector<ShareReport> reports;
    for (std::size_t i = 0; i < devices.size(); ++i) {
      auto engine = std::make_unique<DeviceGradientEngine>(*devices[i], problem, shares[i], boxes,
                                                           first_rank + i, pairs);
      engine->allocate_frames();
      reports.push_back(engine->report());
      add(problem, std::move(engine), {problem, boxes, first_rank + i}, pairs);
    }
    figures_ = describe_shares(problem, reports);
  }

  std::size_t size() const override { return solvers_.size(); }
  Solver& at(std::size_t thread) override { return *solvers_.at(thread); }
  Settings figures() const override { return figures_; }

 private:
  void add(const Problem& problem, std::unique_ptr<GradientEngine> engine, RankVectors own,
           std::size_t pairs) {
    solvers_.push_back(
        std::make_unique<LbfgsRank>(problem, std::move(engine), std::move(own), pairs));
  }

  std::vector<std::unique_ptr<LbfgsRank>> solvers_;
  Settings figures_;
};

}  // namespace

std::unique_ptr<Solvers> make_lbfgs_solvers(const Problem& problem, const Devices& devices) {
  return std::make_unique<LbfgsSolvers>(problem, devices);
}

}  // namespace beamcl::ptycho
