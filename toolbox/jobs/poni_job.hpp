// The set-up of a plugin that takes a .poni file and a mask.
#pragma once

#include "jobs/job_files.hpp"

namespace beamcl {

// The options "poni" and "mask".
FileFields poni_and_mask_files(const std::string& poni_help);

// The .poni's settings under the user's `given` ones, the `files` that `paths` name, and the
// distortion and mask that the .poni names. `fields` are the plugin's settings.
Job load_poni_job(const std::vector<Field>& fields, const FileFields& files, const Settings& paths,
                  const Settings& given, const Log& log);

}  // namespace beamcl
