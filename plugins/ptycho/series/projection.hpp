// One scan of a series, once it is solved.
#pragma once

#include "beamcl/plugin.hpp"
#include "ptycho/model/state.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {

struct ScanFit {
  // Far worse than another of the series.
  bool is_poor_beside(const ScanFit& usual) const;

  double residual = NAN;
  double noise_residual = NAN;
};

// All scans lie on one lattice, whose pixel (0, 0) is at the stage's zero.
struct Projection {
  // The well-lit part of a result, whose pixel is `own_pixel`. Both sizes are in metres.
  static Projection of(const Result& result, const RowColumn& own_pixel, double lattice_pixel);
  bool is_solved() const { return phase.size() > 0; }

  std::size_t scan = 0;
  // Why there is no image; empty if the scan has not had its turn.
  std::string fault;
  std::vector<std::string> warnings;
  // float32, (rows, columns), and the place of their first pixel.
  Array phase;
  Array amplitude;
  RowColumn corner{};
  Array probe;
  Orientation orientation = Orientation::as_given;
  ScanFit fit;
  double iterations = NAN;
  double air_fraction = NAN;
  double wavelength = NAN;
  // In degrees, if its file states one.
  double angle = NAN;
};

// The median of the solved ones. There must be one.
ScanFit usual_fit(const std::vector<Projection>& projections);

// Every process calls it, and the first gets those of all.
std::vector<Projection> gather_projections(const Communicator& processes,
                                           std::vector<Projection> own);

}  // namespace beamcl::ptycho
