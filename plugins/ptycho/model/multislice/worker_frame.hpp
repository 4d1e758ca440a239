// How a worker of kernels/ptycho/model/multislice/multislice.cl holds and transforms its frame.
#pragma once

#include "device/program.hpp"
#include "ptycho/problem.hpp"

namespace beamcl::ptycho {

struct WorkerFrame {
  std::vector<bcl_source> fft_sources() const;

  std::string form;
  std::size_t items = 1;
  // As many workers as fill a compute unit.
  std::size_t workers_per_unit = 1;
  // Of a worker's scratch.
  std::size_t images = 0;
  Defines defines;
  // To go before batch_model.cl, with the generated source last; and to go after it.
  std::vector<bcl_source> fft;
  std::string generated;
  std::vector<bcl_source> sources;
  Array twiddles{DType::complex64, {1}};
  // For each axis, the frequency's number at each place of the tables.
  std::array<std::vector<std::size_t>, 2> frequencies;
  // The detector's pixel at each place of an image; for padding, the number of pixels.
  std::vector<std::uint32_t> pixel_in_slot;
};

// The quickest first. The last runs on any device.
std::vector<WorkerFrame> worker_frames(const Device& device, const Problem& problem);

}  // namespace beamcl::ptycho
