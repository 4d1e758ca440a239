// Frames from files, sent as a detector would send them.
#pragma once

#include "base/text.hpp"

namespace beamcl {

struct Replay {
  std::vector<std::string> inputs;
  std::string address;
  // Frames a second; 0 for as fast as the receiver takes them.
  double rate = 0;
  std::size_t repeats = 1;
};

// Gives the rate that it reached.
double send_series(const Replay& replay, const Log& log);

}  // namespace beamcl
