// The table of solvers.
#include "ptycho/solvers/solver.hpp"

#include <algorithm>

#include "base/cached.hpp"
#include "ptycho/solvers/projection/projection_solver.hpp"

namespace beamcl::ptycho {

const std::vector<SolverEntry>& solver_entries() {
  static const std::vector<SolverEntry> entries{
      {.name = "admm",
       .own_settings = {"beta"},
       .make = make_projection_solvers,
       .can_go_on = has_projection_waves},
      {.name = "raar",
       .own_settings = {"relaxation"},
       .unsupported_settings = {"likelihood", "final_beta"},
       .make = make_projection_solvers,
       .can_go_on = has_projection_waves}};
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
  const std::vector<Field>& fields = option_fields().fields();
  for (const auto& [name, value] : pick(resolve(fields, settings), solver.unsupported_settings)) {
    if (value == std::ranges::find(fields, name, &Field::name)->default_value) continue;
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
    const std::string need = fmt::format("algorithm {}; {} takes {}", other.name, solver.name,
                                         joined(solver.own_settings));
    for (const std::string& name : other.own_settings)
      idle.push_back({{name}, need, std::ranges::count(solver.own_settings, name) > 0});
  }
  return idle;
}

}  // namespace beamcl::ptycho
