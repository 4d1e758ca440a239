// Ctrl-C, a batch system's SIGTERM, and the SIGHUP of a closed terminal.
#pragma once

namespace beamcl::cli {

// From now on an interrupt ends the program with status 130. Call it before any thread starts.
void watch_for_interrupts();

// While one lives, the first interrupt is only noted, so that work can be saved.
class DeferInterrupt {
 public:
  DeferInterrupt();
  DeferInterrupt(const DeferInterrupt&) = delete;
  DeferInterrupt& operator=(const DeferInterrupt&) = delete;
  ~DeferInterrupt();
};

bool was_interrupted();

}  // namespace beamcl::cli
