// Pairs of peaks that may lie on one ring. Those that do have one angle, whichever ring it is, so
// they fix the rings' shapes before any ring has its index.
#pragma once

#include "calibrate/search/peaks.hpp"

namespace beamcl::calibrate {

using Chord = std::array<Place, 2>;

// Between neighbours, with no knowledge of the geometry.
std::vector<Chord> short_chords(const Peaks& peaks);
// The tolerance is in pixels.
Pose fit_to_chords(const Pattern& pattern, const std::vector<Chord>& chords, Pose pose,
                   double tolerance);
// Refines the pose with ever longer chords, until they span the detector.
Pose follow_rings(const Pattern& pattern, const Peaks& peaks, Pose pose);

}  // namespace beamcl::calibrate
