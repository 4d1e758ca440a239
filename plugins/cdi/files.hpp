#pragma once

#include "jobs/whole_files.hpp"

namespace beamcl::cdi {

std::vector<Field> file_fields();
Job load(const std::string& input, const Settings& options, const Log& log);

std::string encode_result(const Job& job, const Result& result, const Provenance& provenance);
std::string draw_result(const Job& job, const Result& result);

}  // namespace beamcl::cdi
