// ZeroMQ's two ends of a detector's stream.
#pragma once

#include <memory>
#include <span>
#include <string>

namespace beamcl {

inline bool is_stream_address(const std::string& input) {
  return input.starts_with("tcp://");
}

// A thread receives, up to a limit of bytes. Beyond that the sender has to wait.
class MessageReceiver {
 public:
  struct Message {
    std::span<const std::byte> bytes;
    std::shared_ptr<const void> owner;
  };

  // Throws UsageError if the address is none.
  explicit MessageReceiver(const std::string& address);

  // It has no owner if none came within so long.
  Message receive(double seconds);
  // Whether a sender was there, and has gone.
  bool is_forsaken() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// It waits for a receiver that is absent or slow. Destroying it waits until all has left.
class MessageSender {
 public:
  explicit MessageSender(const std::string& address);
  void send(std::string message);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace beamcl
