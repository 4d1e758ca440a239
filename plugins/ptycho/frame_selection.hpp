// Reading a scan's frames, less those that the user leaves out.
#pragma once

#include "hdf5_reader.hpp"

namespace beamcl::ptycho {

struct Selection {
  Array frames;
  std::vector<std::size_t> kept;
};

// `exclude` is a list such as "3,10-12,empty". Frames left out by number are never read, so they
// may be corrupt. The inputs that go frame by frame are cut to match.
Selection read_frames(const std::vector<Dataset>& stacks, const Shape& shape,
                      const std::string& exclude, Arrays& inputs);

}  // namespace beamcl::ptycho
