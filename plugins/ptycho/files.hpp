// The parts of ptycho's file front.
#pragma once

#include "definition.hpp"

namespace beamcl::ptycho {

const std::vector<Field>& load_fields();
// The metadata are "pixel_size" (2) and "positions" (frames, 2) in metres, and "frame_numbers".
Job load(const std::string& input, const Settings& settings, const Log& log);

std::string encode_result(const Job& job, const Result& result, const Provenance& provenance);
std::string draw_result(const Job& job, const Result& result);

}  // namespace beamcl::ptycho
