// The inputs that have something for each frame.
#pragma once

#include "base/text.hpp"
#include "plugin/data.hpp"

namespace beamcl::azint {

// The axes of a map count as one.
Data with_flat_stacks(Data data);
// The `given` one, else that of an array's own axes. It is empty for a plain series.
Shape scan_shape_of(const Numbers& given, const Data& data);
// These two are empty if there are none.
Numbers monitor_values(const Data& data, std::size_t frames, const Log& log);
SharedFrames variances_of(const Data& data, const FrameStack& frames);

}  // namespace beamcl::azint
