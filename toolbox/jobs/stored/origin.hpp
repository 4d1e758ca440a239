// What a result in memory keeps of its run, so that it can later be written as the command would.
#pragma once

#include "jobs/file_interface.hpp"

namespace beamcl {

// Plain values, which Python can copy and pickle. Of large inputs it holds only the form.
struct Origin {
  Origin() = default;
  Origin(const FileInterface& files, const Job& job, const Provenance& provenance);

  // Large inputs are blank. Those with three axes or more are stacks, with "NAME shape" as
  // metadata.
  Job job() const;
  Provenance provenance() const;

  Arrays arrays;
  // All that an output records, with those about the files.
  Settings settings;
};

}  // namespace beamcl
