// The test program stands between beamcl and the OpenCL library, and can make calls fail.
#pragma once

#include <cstddef>
#include <string>

namespace beamcl::test {

// While one lives, contexts and built programs are reused, so that a trial takes milliseconds.
class OpenclFaults {
 public:
  OpenclFaults();
  OpenclFaults(const OpenclFaults&) = delete;
  OpenclFaults& operator=(const OpenclFaults&) = delete;
  ~OpenclFaults();

  // The next call from a place that has not failed before fails, with CL_INVALID_OPERATION.
  static void arm();
  // So many builds fail with no message.
  static void fail_builds(int count);
  // Gives the function that failed, or "" if none did.
  static std::string disarm();
  // Made or retained since the start, and not yet released.
  static long live_objects();
};

}  // namespace beamcl::test
