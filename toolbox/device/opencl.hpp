// Turning statuses into exceptions, and owning handles.
#pragma once

#include <memory>
#include <string_view>
#include <type_traits>

#include "beamcl/bcl.h"

namespace beamcl {

void check(bcl_status status);
// `action` completes "cannot ...".
void check(cl_int code, std::string_view action);

struct ReleaseFromContext {
  bcl_context* context = nullptr;
  // Only buffers on the host have no context.
  void operator()(void* object) const {
    if (context) bcl_release(context, object);
    if (!context) clReleaseMemObject(static_cast<cl_mem>(object));
  }
};

// A queue, buffer, program or kernel. It must not outlive its device.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, ReleaseFromContext>;

struct ReleaseEvent {
  void operator()(cl_event event) const { clReleaseEvent(event); }
};
using Event = std::unique_ptr<std::remove_pointer_t<cl_event>, ReleaseEvent>;

}  // namespace beamcl
