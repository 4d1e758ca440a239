// Finds what a microscopist would tune by hand, by short reconstructions of the middle of the scan.
#pragma once

#include "ptycho/electrons/preview.hpp"
#include "ptycho/solvers/solver.hpp"

namespace beamcl::ptycho {

struct Calibration {
  // The settings that it stands for. Its astigmatism joins the user's `aberrations`.
  Settings settings(const std::string& aberrations) const;

  ScanEstimate scan;
  // In metres.
  double object_pixel;
};

// What it may change, and what it knows beforehand.
struct Freedom {
  bool of_axes;
  bool of_defocus;
  bool of_pixel;
  // What the virtual images say for these axes against their twin, on the scale of a skewness.
  std::function<double(const ScanAxes&)> evidence_for;
};

// The best of the starts, improved. `unplaced` has the positions as they were given, and `options`
// are the run's. It ends early if `go_on` gives false. Every process must call it.
Calibration calibrate(const Problem& unplaced, const Options& options, const Counts& counts,
                      const Summary& summary, const Devices& devices,
                      const std::vector<Calibration>& starts, const Freedom& freedom,
                      const Log& log, const std::function<bool()>& go_on);

}  // namespace beamcl::ptycho
