// What joins the processes of a job that a launcher started. The programs supply it.
#pragma once

#include <optional>

#include "beamcl/array.hpp"

namespace beamcl {

struct ProcessPlace {
  std::size_t index = 0;
  std::size_t count = 1;
  // Among those on the same machine.
  std::size_t local_index = 0;
  std::size_t local_count = 1;
};

// Any thread may call it, and no call waits. Messages of one tag keep their order.
class Network {
 public:
  virtual ~Network() = default;

  virtual ProcessPlace place() const = 0;
  virtual void post(std::size_t process, int tag, Array message) = 0;
  virtual std::optional<Array> poll(std::size_t process, int tag) = 0;
  // The bytes that have been posted and not yet taken.
  virtual std::size_t backlog() = 0;
};

}  // namespace beamcl
