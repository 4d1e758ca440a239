// H5Dread, but with beamcl's own decoder for bitshuffle, also behind a virtual dataset.
#pragma once

#include <map>
#include <memory>

#include "io/hdf5/bitshuffle_filter.hpp"

namespace beamcl {

// Its user holds the HDF5 lock.
class BoxReader {
 public:
  // Errors start with `failure`.
  BoxReader(const Hdf5Handle& dataset, std::string failure, int depth = 0);
  // `counts` elements from `start` on along each axis, as `type`. A scalar has no axes.
  void read(Hdf5Lengths start, Hdf5Lengths counts, hid_t type, void* target);

 private:
  // One source of a virtual dataset, or one block of a numbered series of them.
  struct Mapping {
    std::string file;
    std::string path;
    Hdf5Handle in_virtual;
    Hdf5Handle in_source;
  };

  void list_mappings();
  // Null if the source is missing.
  std::shared_ptr<BoxReader> open_source(const Mapping& mapping) const;
  void read_selection(hid_t type, hid_t memory, hid_t selection, void* target);
  bool read_from_sources(hid_t type, hid_t memory, hid_t selection, void* target);
  void read_mapped(const Mapping& mapping, BoxReader& source, hid_t type, hid_t memory,
                   hid_t selection, void* target) const;

  Hdf5Handle dataset_;
  std::string failure_;
  int depth_;
  Hdf5Handle creation_;
  Hdf5Handle space_;
  std::optional<BitshuffleTwin> twin_;
  std::vector<Mapping> mappings_;
  // Those that the last read used, by their mapping.
  std::map<std::size_t, std::shared_ptr<BoxReader>> sources_;
};

}  // namespace beamcl
