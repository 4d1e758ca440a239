// Some frames on a device: few enough for one allocation, int indices and a short launch.
#pragma once

#include "base/partition.hpp"
#include "device/device.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

// How a form of the kernels wants its arrays.
struct Layout {
  std::size_t tiles_across() const { return ceil_div(object_pitch, tile_columns); }
  std::size_t tiles(const Problem& problem) const {
    return tiles_across() * ceil_div(problem.object_rows, tile_rows);
  }

  std::size_t pitch = 0;  // of the probe and the stack
  std::size_t object_pitch = 0;
  std::size_t tile_rows = 0;
  std::size_t tile_columns = 0;
  // As many as fill the device.
  std::size_t frame_groups = 0;
  // For each frame, beside its counts. A solver that stores none leaves this 0.
  std::size_t waves = 0;
  // In a segment.
  std::size_t most_frames = std::numeric_limits<std::size_t>::max();
  // Waves are in strips of 16 columns, with real and imaginary parts apart.
  bool in_strips = false;
  // The detector pixel in each slot of a stored frame; for padding, the number of pixels.
  std::vector<std::uint32_t> pixel_in_slot;
};

// With sub-pixel positions, each pair of steps may add a frame group.
std::size_t most_frame_groups(const Problem& problem, const Layout& layout, std::size_t frames);

// The large buffers of a segment. Segments that do not stay on the device take turns in one.
struct SegmentBuffers {
  SegmentBuffers(Device& device, const Problem& problem, const Layout& layout, std::size_t frames);
  static std::uint64_t bytes_for(const Problem& problem, const Layout& layout, std::size_t frames);

  std::shared_ptr<Buffer> stack;
  std::shared_ptr<Buffer> measured;
  // Only with sub-pixel positions: each frame group's shifted probe.
  std::shared_ptr<Buffer> shifted_probes;
};

// kernels/ptycho/solvers/projection/ptycho_common.cl describes the buffers.
class Segment : public SegmentBuffers {
 public:
  Segment(Device& device, const Problem& problem, const Layout& layout, Range frames,
          SegmentBuffers buffers);

  // Of one frame.
  static std::size_t stack_bytes(const Problem& problem, const Layout& layout);
  static std::size_t measured_bytes(const Problem& problem, const Layout& layout);
  // Without its SegmentBuffers.
  static std::uint64_t table_bytes(const Problem& problem, const Layout& layout,
                                   std::size_t frames);

  // From those of all the engine's frames. Gives the frames whose corner has changed.
  std::vector<cl_int> place(std::span<const Placement> placements,
                            const std::vector<bool>& is_shared_tile);

  const std::vector<Placement>& placements() const { return placements_; }

  // Among the engine's.
  Range frames;
  Buffer places;
  Buffer tiles;
  Buffer lists;
  // The tiles that other ranks have a part in come first.
  Range shared_tiles;
  Range own_tiles;
  // These only with sub-pixel positions. The frame groups are in the order of their step along the
  // rows.
  std::size_t frame_group_count = 0;
  Buffer frame_groups;
  Buffer step_starts;

 private:
  void list_tiles(const std::vector<bool>& is_shared);
  void cut_frame_groups();

  Device* device_;
  const Problem* problem_;
  const Layout* layout_;
  std::vector<Placement> placements_;
  bool has_stale_lists_ = false;
};

}  // namespace beamcl::ptycho
