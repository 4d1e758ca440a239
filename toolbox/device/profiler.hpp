#pragma once

#include <map>

#include "beamcl/plugin.hpp"
#include "device/opencl.hpp"

namespace beamcl {

// Adds up device times by name.
class Profiler {
 public:
  // A command's own duration; or, given `before`, the time from that marker to this one.
  void record(const std::string& name, Event event, Event before = {});
  // Waits for what was recorded, and starts afresh.
  std::vector<KernelTime> take();

 private:
  struct Pending {
    std::string name;
    Event event;
    Event before;
  };

  void collect();

  std::vector<Pending> pending_;
  std::map<std::string, KernelTime> totals_;
};

}  // namespace beamcl
