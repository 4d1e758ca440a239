#include "device/transfer/pinned_memory.hpp"

namespace beamcl {

Mapping::Mapping(cl_command_queue queue, const Buffer& buffer, std::size_t bytes)
    : queue_(queue), buffer_(buffer.handle()) {
  cl_int code = CL_SUCCESS;
  data_ = clEnqueueMapBuffer(queue, buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                             nullptr, nullptr, &code);
  check(code, "map a buffer");
}

Mapping::~Mapping() {
  clEnqueueUnmapMemObject(queue_, buffer_, data_, 0, nullptr, nullptr);
  clFinish(queue_);
}

}  // namespace beamcl
