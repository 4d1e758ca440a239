// Reading a scan's frames, less those that the user leaves out.
#pragma once

#include <algorithm>

#include "ptycho/data/bad_pixels.hpp"
#include "ptycho/files/detector_window.hpp"
#include "ptycho/files/scan_file.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {

// (frames, rows, columns) of all the stacks together. A raster of four axes counts row by row.
Shape stack_shape(const ScanFile& scan);

class Selection {
 public:
  // `exclude` is a list such as "3,10-12,empty". A scan that `is_growing` may not reach its numbers
  // yet.
  Selection(const std::string& exclude, bool is_growing, Communicator processes);

  void leave_out(const std::vector<std::size_t>& frames) {
    std::ranges::copy(runs_in(frames), std::back_inserter(excluded_));
  }
  // Names the frames for which HDF5 would give fill values, and leaves them out too.
  void leave_out_unwritten(const ScanFile& scan, const Log& log);
  void leave_out_unwritten_positions(const ScanFile& scan, const Log& log);
  // Over a few frames, of the whole detector.
  PixelStatistics sample_pixels(const ScanFile& scan, std::size_t count, const Array& mask) const;
  // Takes in the frames from the last call's `count` on. Those left out by number are never read,
  // so they may be corrupt. `mask` is that of the window, or empty.
  void read(const ScanFile& scan, std::size_t count, const DetectorWindow& window,
            const Array& mask);

  // Of a stream: takes in these frames, in this order. Then `is_lost` may rule each out.
  void read_arrived(const ScanFile& scan, std::vector<std::size_t> numbers,
                    const DetectorWindow& window, const Array& mask,
                    const std::function<bool(std::size_t)>& is_lost);
  // Puts the frames in the order of their numbers.
  void sort();

  // As "frames". With several processes those are this one's region of the scan, and "held" has
  // their places among all that are kept.
  void add_frames(Arrays& inputs) const;
  const std::vector<std::size_t>& kept() const { return kept_; }

 private:
  std::vector<std::size_t> numbers_in(Range frames) const;
  // Reads them to the places after those that are kept.
  void read_after_kept(const ScanFile& scan, const std::vector<std::size_t>& numbers,
                       const DetectorWindow& window);
  bool is_blank(std::size_t place, std::size_t number, const Array& mask) const;
  void keep(std::size_t place, std::size_t number);
  void read_share(const ScanFile& scan, std::size_t count, const DetectorWindow& window,
                  const Array& mask);

  std::vector<Range> excluded_;
  bool without_empty_;
  bool is_growing_;
  Communicator processes_;
  std::size_t seen_ = 0;
  // With room for more.
  Array store_;
  std::vector<std::size_t> kept_;
  std::optional<std::vector<std::size_t>> held_;
};

// 1 where a pixel is stuck at a value too high for any dark level.
std::vector<std::uint8_t> find_flagged_pixels(const PixelStatistics& statistics,
                                              std::size_t columns);
// The centre of mass of the brightest pixels that are not faulty.
RowColumn find_centre(const PixelStatistics& statistics, std::size_t columns);

// A writer may have made room for all positions, and then leaves zeros at the end.
std::size_t written_positions(std::span<const RowColumn> positions, bool may_grow);

}  // namespace beamcl::ptycho
