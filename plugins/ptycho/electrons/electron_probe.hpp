// An electron probe from its aperture and its aberrations.
#pragma once

#include "ptycho/data/counts.hpp"
#include "ptycho/electrons/bright_disc.hpp"

namespace beamcl::ptycho {

// Krivanek's C_nm in metres, and its direction phi_nm in radians from the columns' axis to the
// rows'.
struct Aberration {
  int order;
  int symmetry;
  double size = 0;
  double direction = 0;
};

// From a list such as "C30=1e-3, C12=2e-9, phi12=30". Throws UsageError.
std::vector<Aberration> parse_aberrations(const std::string& text);

// Of the vacuum frame, or else of the mean frame. Throws DataError if there is none.
BrightDisc bright_disc_of(const Problem& problem, const Summary& summary);
// Of the disc's centre, in cycles an object pixel.
RowColumn beam_frequency_of(const Problem& problem, const BrightDisc& disc);

// In the middle of its window, with the mean frame's power. The defocus is -C10, in metres.
std::vector<Complex> electron_probe(const Problem& problem, const Summary& summary, double defocus);

}  // namespace beamcl::ptycho
