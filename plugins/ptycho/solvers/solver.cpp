// The table of solvers.
#include "ptycho/solvers/solver.hpp"

#include <algorithm>

#include "base/cached.hpp"
#include "ptycho/solvers/lbfgs/lbfgs_solver.hpp"
#include "ptycho/solvers/projection/projection_solver.hpp"

namespace beamcl::ptycho {
namespace {

std::vector<std::string> with_whole_model(std::vector<std::string> settings) {
  settings.insert(settings.end(), {"slices", "vary_probe", "fly_scan", "detector_blur"});
  return settings;
}

}  // namespace

const std::vector<SolverEntry>& solver_entries() {
  static const std::vector<SolverEntry> entries{
      {.name = "admm",
       .own_settings = {"beta"},
       .unsupported_settings = with_whole_model({"gains"}),
       .make = make_projection_solvers,
       .can_go_on = has_projection_waves},
      {.name = "raar",
       .own_settings = {"relaxation"},
       .unsupported_settings = with_whole_model({"likelihood", "final_beta", "gains"}),
       .make = make_projection_solvers,
       .can_go_on = has_projection_waves},
      {.name = "lbfgs",
       .unsupported_settings = {"beta", "final_beta", "sync_every"},
       .make = make_lbfgs_solvers,
       .can_go_on = has_lbfgs_memory},
      {.name = "auto",
       .unsupported_settings = {"beta", "final_beta", "sync_every"},
       .make = make_lbfgs_solvers,
       .can_go_on =
           [](const Problem& problem, const Arrays& saved) {
             return has_lbfgs_memory(problem, saved) || has_projection_waves(problem, saved);
           },
       .opens_with_admm = true}};
  return entries;
}

std::vector<std::string> solver_names() {
  std::vector<std::string> names;
  for (const SolverEntry& entry : solver_entries()) names.push_back(entry.name);
  return names;
}

const SolverEntry& solver_for(const Options& options) {
  return solver_entries().at(static_cast<std::size_t>(options.algorithm));
}

void require_able(const SolverEntry& solver, const Settings& settings) {
  // These ask for nothing beyond what every solver does.
  static const Settings plain{{"likelihood", "amplitude"}, {"gains", "off"}, {"sync_every", 1}};
  const std::vector<Field>& fields = option_fields().fields();
  for (const auto& [name, value] : pick(resolve(fields, settings), solver.unsupported_settings)) {
    if (value == std::ranges::find(fields, name, &Field::name)->default_value) continue;
    if (plain.contains(name) && value == plain.at(name)) continue;
    std::vector<std::string> able;
    for (const SolverEntry& other : solver_entries()) {
      if (std::ranges::count(other.unsupported_settings, name) == 0) able.push_back(other.name);
    }
    fail<UsageError>("{} {} needs algorithm {}, not {}", name, value_text(value),
                     joined(able, " or "), solver.name);
  }
}

std::vector<Dependents> settings_of_other_solvers(const SolverEntry& solver) {
  std::vector<Dependents> idle;
  for (const SolverEntry& other : solver_entries()) {
    std::string need = "algorithm " + other.name;
    if (!solver.own_settings.empty())
      need += fmt::format("; {} takes {}", solver.name, joined(solver.own_settings));
    for (const std::string& name : other.own_settings)
      idle.push_back({{name}, need, std::ranges::count(solver.own_settings, name) > 0});
  }
  return idle;
}

}  // namespace beamcl::ptycho
