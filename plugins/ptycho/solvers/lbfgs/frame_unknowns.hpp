// The unknowns that belong to single frames. They are few, so every rank keeps all on the host.
#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// A vector of them has a block of the gains' logarithms and then, if positions are refined, a
// block of their rows and one of their columns.
class FrameUnknowns {
 public:
  explicit FrameUnknowns(const Problem& problem)
      : problem_(problem), blocks_(problem.options.refine_positions ? 3 : 1) {}

  std::size_t size() const { return blocks_.size() * problem_.frames; }
  std::size_t position_at(std::size_t axis, std::size_t frame) const {
    return (1 + axis) * problem_.frames + frame;
  }

  // A frame with no curvature stays as it is. Steps keep the block's mean, and its slope against
  // each of the `held_slopes`, which are axes of the scan.
  void set_scales(std::size_t block, const Numbers& curvatures,
                  const std::vector<std::size_t>& held_slopes);
  // The step that the gradient asks for, negated.
  void scale(Numbers& gradient) const;
  // Brings them within their bounds.
  void limit(Numbers& values) const;

 private:
  struct Block {
    Numbers scales;
    // Orthonormal, with the scales as weights.
    std::vector<Numbers> held;
  };

  const Problem& problem_;
  std::vector<Block> blocks_;
};

}  // namespace beamcl::ptycho
