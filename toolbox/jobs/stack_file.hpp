// A result that is a stack of images, written as they are made: NeXus, or by the output's
// ending a plain stack.
#pragma once

#include "io/series/frame_writer.hpp"
#include "jobs/file_interface.hpp"
#include "jobs/nexus.hpp"

namespace beamcl {

class StackFile {
 public:
  struct Layout {
    std::string plugin;
    std::int64_t format_version;
    // The images go to /entry/GROUP/data.
    std::string group;
    std::string units;
    std::size_t count;
    Shape shape;
    PixelFormat format;
  };

  // Throws FileError if the disk has too little room for them all.
  StackFile(const OutputFile& output, Layout layout);

  // Beside the images; only NeXus has a place for it.
  void add(const std::string& name, const Array& array, const std::string& units);
  void append(const Array& images);
  // Null for a plain stack.
  NexusWriter* nexus() { return nexus_.get(); }
  // Fewer images than expected may have come. Gives the file's name.
  std::string finish(const Provenance& provenance, const Settings& figures);

 private:
  Layout layout_;
  Draft draft_;
  std::unique_ptr<FrameWriter> plain_;
  std::unique_ptr<NexusWriter> nexus_;
};

}  // namespace beamcl
