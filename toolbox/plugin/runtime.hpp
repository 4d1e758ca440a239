#pragma once

#include <future>

#include "base/text.hpp"
#include "device/device.hpp"
#include "ranks/communicator.hpp"

namespace beamcl {

// Where a plugin runs: its devices, the processes that share its work, and its log.
class Runtime {
 public:
  // Drivers take about as long to start as a large file takes to read, so they may start on
  // another thread.
  enum class Start { now, in_background };

  explicit Runtime(const InitOptions& options, Communicator processes = {},
                   Start start = Start::now);
  // For this process alone, on devices that are open.
  explicit Runtime(Devices devices);

  // Waits until they have started. There are none for the gold code.
  const Devices& devices() const;
  bool is_gold() const { return is_gold_; }
  const Communicator& processes() const { return processes_; }
  const Log& log() const { return log_; }
  // The time that devices() has spent waiting.
  double seconds_waited() const { return seconds_waited_; }
  // Every process must call it.
  std::vector<DeviceInfo> devices_of_all_processes() const;

 private:
  Communicator processes_;
  Log log_;
  bool is_gold_;
  std::shared_future<Devices> opening_;
  mutable const Devices* devices_ = nullptr;
  mutable double seconds_waited_ = 0;
};

}  // namespace beamcl
