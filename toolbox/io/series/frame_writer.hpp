// Stacks of images that are written as they are made.
#pragma once

#include "beamcl/array.hpp"
#include "io/files/output_file.hpp"

namespace beamcl {

class FrameWriter {
 public:
  virtual ~FrameWriter() = default;

  // float32, (frames, rows, columns).
  virtual void append(const Array& frames) = 0;
  // Fewer frames than expected may have come. The caller then publishes the draft.
  virtual void finish(bool is_partial) = 0;
};

// For ".edf", ".tif", ".tiff" and ".npy"; else throws UsageError. The draft must outlive it.
std::unique_ptr<FrameWriter> make_frame_writer(Draft& draft, const std::string& extension,
                                               const Shape& frame_shape,
                                               std::size_t expected_frames);

}  // namespace beamcl
