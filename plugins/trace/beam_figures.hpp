// What the rays say of the beam.
#pragma once

#include "beamcl/plugin.hpp"
#include "trace/tracer.hpp"

namespace beamcl::trace {

// Around the light of these rays, unless the screen has a width.
Windows windows_for(const Setup& setup, const std::vector<Ray>& rays);

// The image, the spectrum, and their figures. `emitted` is the power of all the source's rays,
// and `first` are the first that arrive.
void add_screen(const Setup& setup, const Windows& windows, const Tally& tally, double emitted,
                const std::vector<Ray>& first, Result& result);
// From rays at the screen.
void add_caustic(const Setup& setup, const std::vector<Ray>& rays, Result& result);
// `rays_after` gives some rays after so many elements.
void add_footprints(const Setup& setup,
                    const std::function<std::vector<Ray>(std::size_t)>& rays_after, Result& result);

}  // namespace beamcl::trace
