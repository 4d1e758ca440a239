#pragma once

#include <filesystem>
#include <vector>

namespace beamcl {

// The files of a folder that may be images, in natural order: frame_2 before frame_10.
std::vector<std::filesystem::path> list_possible_images(const std::filesystem::path& folder);
// Whether the name promises an image, so that other content means damage.
bool has_image_name(const std::filesystem::path& file);
bool has_hdf5_name(const std::filesystem::path& file);

}  // namespace beamcl
