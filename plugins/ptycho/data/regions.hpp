// Dividing a scan among ranks, so that their parts of the object overlap little.
#pragma once

#include "ptycho/problem.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {

using FrameList = std::vector<std::size_t>;

// Lists of these lengths, each in rising order. The scan is halved along its longer side, again and
// again.
std::vector<FrameList> split_compactly(FrameList frames, const std::vector<RowColumn>& positions,
                                       std::span<const std::size_t> lengths);

// Rows and columns of the object.
using Box = std::array<Range, 2>;

// All that these frames' windows can reach. Without frames, any one window.
Box box_of(const Problem& problem, const FrameList& frames);

// What one rank's sums have in common with the others'.
struct Overlaps {
  // Those of a part are together, in an order that all its ranks share.
  std::vector<std::int32_t> pixels;
  // Of each pixel's sums.
  std::vector<Communicator::Shared> parts;
};

// The pixels count from the rank's own box, whose rows are `pitch` apart.
Overlaps overlaps_of(const std::vector<Box>& boxes, std::size_t rank, std::size_t pitch,
                     std::size_t sums_per_pixel);

// `image`, with each rank's own box of it in place. Every rank must call it; only the first in each
// process gets the result.
Array assembled(Communicator& ranks, const std::vector<Box>& boxes, const Array& own,
                const Array& image);
Array cut_out(const Array& image, const Box& box);

}  // namespace beamcl::ptycho
