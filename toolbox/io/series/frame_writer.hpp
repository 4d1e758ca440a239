// Stacks of images that are written as they are made.
#pragma once

#include "beamcl/array.hpp"
#include "io/files/output_file.hpp"

namespace beamcl {

struct PixelFormat {
  // float32, uint16 or uint8.
  DType dtype = DType::float32;
  // In metres; 0 if it is not known.
  double size = 0;
  // What the values mean, for a header.
  std::string description;
};

class FrameWriter {
 public:
  virtual ~FrameWriter() = default;

  // (frames, rows, columns).
  virtual void append(const Array& frames) = 0;
  // Fewer frames than expected may have come. The caller then publishes the draft.
  virtual void finish(bool is_partial) = 0;
};

// For ".edf", ".tif", ".tiff" and ".npy"; else throws UsageError. The draft must outlive it.
std::unique_ptr<FrameWriter> make_frame_writer(Draft& draft, const std::string& extension,
                                               const Shape& frame_shape,
                                               std::size_t expected_frames,
                                               const PixelFormat& format = {});

}  // namespace beamcl
