// The reader and the writer of a plugin whose inputs and results fit in memory.
#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl {

// Gives the settings that the files hold; the user's own will come first.
using Load = std::function<Job(const std::string& input, const Settings& options, const Log&)>;
// These two give whole files.
using Encode = std::function<std::string(const Job&, const Result&, const Provenance&)>;
using Draw = std::function<std::string(const Job&, const Result&)>;
// In place of Encode, for a file that is too large to be built in memory first.
using WriteDraft = std::function<void(const Job&, const Result&, const Provenance&, Draft&)>;
// The further files that make up an output. Each is encoded under its own name.
using FilesBeside = std::function<std::vector<std::filesystem::path>(const std::filesystem::path&)>;

decltype(FileInterface::open) opens_whole(Load load);
decltype(FileInterface::make_writer) writes_whole(Encode encode, Draw draw,
                                                  FilesBeside beside = {});
decltype(FileInterface::make_writer) writes_whole(WriteDraft write, Draw draw);
// Puts the user's settings before the job's own.
Job with_settings(Job job, Settings given);

}  // namespace beamcl
