// The windows and the steps that take one wave from the source to the screen.
#pragma once

#include <set>

#include "waves/source/source.hpp"

namespace beamcl::waves {

struct Stage {
  std::size_t axis;
  // Of the element that it serves.
  std::size_t line;
  // If so, any power that it takes is a fault of the grid.
  bool is_lossless;
  std::function<Step(const Counts&)> make;
};

struct GridChoice {
  // Powers of two, or 0 to leave them to the plan.
  Counts points{};
  // Even where the axes could be followed one by one.
  bool is_2d = false;
};

struct Plan {
  // The beamline must outlive it. Throws DataError if no grid of a usual size comes near to
  // serving.
  static Plan make(const beamline::Beamline& beamline, const Source& source,
                   const GridChoice& choice);

  std::array<Emission, 2> emissions;
  std::vector<Stage> stages;
  // The stages from this one on only lead to the screen.
  std::size_t last_drifts = 0;
  // If the axes mix: the first stage that needs 2D fields.
  std::optional<std::size_t> first_2d;
  Windows screen;
  // Of the power, for what acts alike everywhere.
  double share = 1;
  // That of the element which no light passes.
  std::optional<std::size_t> dark_line;
  // Those of the lenses that it has given a frame.
  std::set<std::size_t> framed_lines;

  Counts counts{256, 256};
  // The points that it should have, and the lines that ask for them.
  Pair needed{};
  Counts finest_lines{};
  // Those that would show every fringe on the screen.
  Pair needed_for_screen{};
};

}  // namespace beamcl::waves
