// What a scan's file holds, whatever its format. Lengths are in metres, pairs are (row, column).
#pragma once

#include <array>
#include <set>

#include "hdf5_reader.hpp"
#include "text.hpp"

namespace beamcl::ptycho {

// Planck's constant times the speed of light.
constexpr double kev_metres = 1.2398419843320026e-9;
constexpr double joules_per_kev = 1.602176634e-16;

using Pair = std::array<double, 2>;

struct ScanFile {
  // Stacks of frames that follow each other.
  std::vector<Dataset> frames;
  // Empty, or beside each stack its weights: positive is good.
  std::vector<Dataset> weights;
  // Where each window lies on the sample.
  std::vector<Pair> positions;
  std::optional<double> wavelength;
  std::optional<double> distance;
  std::optional<Pair> detector_pixel;
  // By the names of the plugin's inputs: mask, dark, efficiency, monitor, probe.
  Arrays extras;
};

// The names of the options that the user gave. What they replace is not read, so it may be broken.
using Replaced = std::set<std::string>;

// `frames_path` may be empty.
ScanFile read_cxi(const Hdf5File& file, const std::string& frames_path, const Replaced& replaced,
                  const Log& log);
ScanFile read_ptyd(const Hdf5File& file, const Replaced& replaced, const Log& log);

// 1 where `is_bad` holds, else 0.
Array mask_where(const Array& array, const std::function<bool(double)>& is_bad);

}  // namespace beamcl::ptycho
