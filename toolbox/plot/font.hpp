// The DejaVu font that is built into the library.
#pragma once

#include <cstdint>
#include <vector>

namespace beamcl {

struct Glyph {
  // From the pen, on the baseline, to the first pixel: to the right, and up.
  int left = 0;
  int top = 0;
  int width = 0;
  int advance = 0;
  // How much of each pixel is covered, from 0 to 255, row by row.
  std::vector<std::uint8_t> coverage;
};

// Anything but printable ASCII gives a question mark.
const Glyph& glyph_of(char character);

}  // namespace beamcl
