// A scan's files, with the earlier output that the run goes on from.
#pragma once

#include "ptycho/files/files.hpp"
#include "ptycho/files/load.hpp"

namespace beamcl::ptycho {

// Whether --resume names the output.
bool resumes_own_output(const FileRunRequest& request);

class OpenScan {
 public:
  explicit OpenScan(const FileRunRequest& request);

  Loader& loader() { return loader_; }
  // The scan as it is now. Every process must call it.
  Job load(const Log& log);
  // Once its state has been handed on.
  void forget_resumed() { resumed_.reset(); }

 private:
  FileRunRequest request_;
  std::optional<Resumed> resumed_;
  // With those of the resumed run.
  Settings options_;
  Loader loader_;
};

// Waits for the first frames of a scan that is being written, and gives a growing job.
Job follow(const FileRunRequest& request, std::unique_ptr<OpenScan> scan);

}  // namespace beamcl::ptycho
