#include "device/transfer/transfer_queue.hpp"

namespace beamcl {

Event TransferQueue::upload(const void* source, const Buffer& target, std::size_t bytes,
                            const Event& after, std::size_t offset) {
  cl_event earlier = after.get();
  cl_event event = nullptr;
  const cl_int code =
      clEnqueueWriteBuffer(handle(), target.handle(), CL_FALSE, offset, bytes, source,
                           earlier ? 1 : 0, earlier ? &earlier : nullptr, &event);
  return started(own_ ? "upload" : "write", code, event);
}

Event TransferQueue::download(const Buffer& source, void* target, std::size_t bytes,
                              const Event& after, std::size_t offset) {
  cl_event earlier = after.get();
  cl_event event = nullptr;
  const cl_int code =
      clEnqueueReadBuffer(handle(), source.handle(), CL_FALSE, offset, bytes, target,
                          earlier ? 1 : 0, earlier ? &earlier : nullptr, &event);
  return started(own_ ? "download" : "read", code, event);
}

Event TransferQueue::started(const char* name, cl_int code, cl_event event) {
  check(code, name);
  Event transfer(event);
  check(clFlush(handle()), name);
  if (Profiler* profiler = device_->profiler()) {
    check(clRetainEvent(event), "time a transfer");
    profiler->record(name, Event(event));
  }
  return transfer;
}

void wait_for(const Event& event) {
  if (cl_event handle = event.get()) check(clWaitForEvents(1, &handle), "wait for a transfer");
}

}  // namespace beamcl
