#include "io/series/frame_spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "base/memory/host_memory.hpp"
#include "base/text.hpp"

namespace beamcl {

FrameSpool::FrameSpool(std::size_t count, Shape shape, DType dtype, const Place& place)
    : count_(count), shape_(std::move(shape)), dtype_(dtype), folder_(place.folder) {
  const std::size_t bytes = count * shape_[0] * row_bytes();
  if (!place.always_on_disk && bytes < usable_memory(place.processes_on_machine) / 2) {
    memory_ = Array(DType::uint8, {bytes});
    return;
  }
  std::string path = folder_ / ".beamcl-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_with(errno);
  unlink(path.c_str());
  const int error = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes));
  if (error != ENOSPC && error != EFBIG && error != EDQUOT) return;
  close(descriptor_);
  fail_with(error);
}

FrameSpool::~FrameSpool() {
  if (descriptor_ >= 0) close(descriptor_);
}

void FrameSpool::fail_with(int error) const {
  fail<FileError>(
      "{}: cannot keep {} of frames there between passes: {}; --scratch names another folder",
      folder_.string(), size_text(count_ * shape_[0] * row_bytes()), std::strerror(error));
}

// copy(offset in the spool, offset in the band, bytes) gives the bytes that it did, as write()
// does.
template <class Copy>
void FrameSpool::for_each_piece(Range frames, Range rows, const Copy& copy) const {
  const std::size_t bytes = rows.count * row_bytes();
  for (std::size_t i = 0; i < frames.count; ++i) {
    const std::size_t offset = ((frames.first + i) * shape_[0] + rows.first) * row_bytes();
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t more = copy(static_cast<off_t>(offset + done), i * bytes + done, bytes - done);
      if (more == 0 || (more < 0 && errno != EINTR)) fail_with(more == 0 ? EIO : errno);
      done += std::max<ssize_t>(more, 0);
    }
  }
}

void FrameSpool::read_band(Range frames, Range rows, void* pixels) const {
  for_each_piece(frames, rows, [&](off_t stored, std::size_t own, std::size_t bytes) {
    char* const target = static_cast<char*>(pixels) + own;
    if (descriptor_ >= 0) return pread(descriptor_, target, bytes, stored);
    std::memcpy(target, static_cast<const char*>(memory_.data()) + stored, bytes);
    return static_cast<ssize_t>(bytes);
  });
}

void FrameSpool::write_band(Range frames, Range rows, const void* pixels) {
  for_each_piece(frames, rows, [&](off_t stored, std::size_t own, std::size_t bytes) {
    const char* const source = static_cast<const char*>(pixels) + own;
    if (descriptor_ >= 0) return pwrite(descriptor_, source, bytes, stored);
    std::memcpy(static_cast<char*>(memory_.data()) + stored, source, bytes);
    return static_cast<ssize_t>(bytes);
  });
}

}  // namespace beamcl
