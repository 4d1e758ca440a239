// The unknowns that belong to single frames. They are few, so every rank keeps all on the host.
#pragma once

#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// A vector of them has a block of the gains' logarithms; if positions are refined, a block of their
// rows and one of their columns; and a block for each of the probe's weights. If the depth is
// refined, it ends with the logarithm of the spacing over the given one, and the two tilts.
class FrameUnknowns {
 public:
  explicit FrameUnknowns(const Problem& problem)
      : problem_(problem),
        first_weight_block_(problem.options.refine_positions ? 3 : 1),
        blocks_(first_weight_block_ + problem.options.probe_weights()),
        depth_scales_(problem.options.refines_depth() ? 3 : 0) {}

  std::size_t size() const { return depth_start() + depth_scales_.size(); }
  std::size_t depth_start() const { return blocks_.size() * problem_.frames; }
  std::size_t weight_block(std::size_t weight) const { return first_weight_block_ + weight; }
  std::size_t weight_at(std::size_t weight, std::size_t frame) const {
    return weight_block(weight) * problem_.frames + frame;
  }
  std::size_t position_at(std::size_t axis, std::size_t frame) const {
    return (1 + axis) * problem_.frames + frame;
  }

  // A frame with no curvature stays as it is. Steps keep the block's mean, and its slope against
  // each of the `held_slopes`, which are axes of the scan.
  void set_scales(std::size_t block, const Numbers& curvatures,
                  const std::vector<std::size_t>& held_slopes);
  void set_depth_scales(const Numbers& curvatures);
  // The step that the gradient asks for, negated.
  void scale(Numbers& gradient) const;
  // Brings them within their bounds.
  void limit(Numbers& values) const;

  Numbers values_of(const State& state, bool has_gains) const;
  // (frames, weights)
  Numbers probe_weights(const Numbers& values, const std::vector<std::size_t>& frames) const;
  SliceGeometry geometry(const Numbers& values) const;

 private:
  struct Block {
    Numbers scales;
    // Orthonormal, with the scales as weights.
    std::vector<Numbers> held;
  };

  const Problem& problem_;
  std::size_t first_weight_block_;
  std::vector<Block> blocks_;
  Numbers depth_scales_;
};

}  // namespace beamcl::ptycho
