// The waves that ADMM and RAAR keep for each frame, between a state's (frames, waves, rows,
// columns) and the kernels' order.
#pragma once

#include "ptycho/data/frame_store.hpp"

namespace beamcl::ptycho {

// `numbers` are those that the store's frames have in the scan.
void upload_waves(const Array& scan, const Layout& layout, std::span<const std::size_t> numbers,
                  FrameStore& store);
void download_waves(FrameStore& store, const Layout& layout, std::span<const std::size_t> numbers,
                    Array& scan);

}  // namespace beamcl::ptycho
