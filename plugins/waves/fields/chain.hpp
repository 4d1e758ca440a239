// Some of a plan's stages, as steps that fields are ready to take.
#pragma once

#include "waves/fields/fields.hpp"
#include "waves/plan/plan.hpp"

namespace beamcl::waves {

// Of the light, to the grid's limits.
struct Loss {
  void add(double lost, std::size_t at_line) {
    share += (1 - share) * lost;
    if (lost > worst) std::tie(worst, line) = std::pair(lost, at_line);
  }

  double share = 0;
  // That of the stage which loses most.
  double worst = 0;
  std::size_t line = 0;
};

class Chain {
 public:
  // Adds the steps to fields that have just been started. Unless `axis` is both, only its stages
  // count, and the fields are lines.
  Chain(const Plan& plan, Range stages, std::size_t axis,
        std::span<const std::unique_ptr<Fields>> fields);

  // The steps up to the last element, and those after it. Given a loss, they measure the power.
  void to_last_element(Fields& fields, Loss* loss) const { run({0, last_drifts_}, fields, loss); }
  void to_screen(Fields& fields, Loss* loss) const {
    run({last_drifts_, stages_.size() - last_drifts_}, fields, loss);
  }

 private:
  void run(Range steps, Fields& fields, Loss* loss) const;

  // The first of each step.
  std::vector<const Stage*> stages_;
  std::size_t last_drifts_ = 0;
};

}  // namespace beamcl::waves
