// The files of fold_slice, ptychodus and PtyLab.
#pragma once

#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {

// Empty if the file is none of theirs. A second input is the file with the positions.
std::optional<ScanFile> read_peer_scan(const std::vector<std::string>& inputs, const Hdf5File& file,
                                       const Replaced& replaced, const Log& log);

// Lengths are in metres.
struct PeerResult {
  // complex64, (slices, rows, columns) and (modes, rows, columns).
  Array slices;
  Array probe;
  double pixel;
  // Of each window in the slices, in pixels.
  std::vector<RowColumn> corners;
  // Of their frames, if the result numbers them.
  std::vector<std::int64_t> indexes;
  Numbers spacings;
  std::optional<double> wavelength;
  bool is_electron = false;
};
PeerResult read_peer_result(const std::string& source);

// fold_slice's scripts for electrons work in angstroms. No wavelength in metres is so long.
inline bool is_in_angstroms(double wavelength) {
  return wavelength > 1e-3;
}

// From two lists; and from a table that is (frames, 2), or as MATLAB stores that.
std::vector<RowColumn> pairs_of(const Dataset& rows, const Dataset& columns);
std::vector<RowColumn> pairs_in(const Array& table, const std::string& name);
// Gives each of the scan's frames the position with its index.
void place_by_index(const std::vector<RowColumn>& positions,
                    const std::vector<std::int64_t>& indexes, ScanFile& scan);

}  // namespace beamcl::ptycho
