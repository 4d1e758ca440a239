#pragma once

#include <array>
#include <string>
#include <vector>

#include "beamcl/array.hpp"

namespace beamcl {

struct TiffPage {
  std::string name;
  // float32, (rows, columns).
  Array image;
};

// A whole TIFF file. The pixel's height and width are in metres.
std::string encode_tiff(const std::vector<TiffPage>& pages, const std::array<double, 2>& pixel,
                        const std::string& note);

}  // namespace beamcl
