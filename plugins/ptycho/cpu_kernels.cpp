// Whole frames in each work-item, with explicit vectors and no barriers.
#include "complex.cl.hpp"
#include "frame_kernels.hpp"
#include "ptycho_common.cl.hpp"
#include "ptycho_cpu.cl.hpp"
#include "small_dft.cl.hpp"
#include "vector_fft.cl.hpp"
#include "vector_fft.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t lanes = VectorFft::lanes;
constexpr std::size_t band_rows = 16;
// More slices than cores let a core that falls behind be made up for.
constexpr std::size_t slices_per_core = 2;

class CpuKernels final : public FrameKernels {
 public:
  CpuKernels(Device& device, const Problem& problem)
      : FrameKernels(device, problem, "cpu", round_up(problem.columns, lanes)),
        row_fft_(problem.columns),
        column_fft_(problem.rows),
        program_(build()),
        update_frames_(program_.kernel("update_frames")),
        compare_frames_(program_.kernel("compare_frames")),
        slices_(allocate_slices(
            std::min(problem.frames, slices_per_core * device.info().compute_units))) {
    const std::size_t padded_rows = round_up(problem.rows, lanes);
    scratch_ = device.allocate(slices_ * padded_rows * (layout.pitch + lanes) * sizeof(cl_float2));
    batch = problem.frames;
    misfits = device.allocate(slices_ * lanes * sizeof(float));
    layout.tile_rows = band_rows;
    layout.tile_columns = layout.object_pitch;
    overlap_ = program_.kernel("overlap_bands");
    order_counts();
  }

  std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object,
                     bool fresh) override {
    const std::size_t slices = std::min(slices_, segment.frames.count);
    update_frames_({{slices, 1}, 1}, segment.stack, segment.measured, segment.corners,
                   segment.frames.count, fresh, weight(), probe, object, layout.object_pitch,
                   scratch_, slice_sums);
    return slices;
  }

  std::size_t compare(const Segment& segment, Stride frames, const Buffer& probe,
                      const Buffer& object) override {
    const std::size_t slices = std::min(slices_, frames.count);
    compare_frames_({{slices, 1}, 1}, segment.measured, segment.corners, frames.first, frames.step,
                    frames.count, probe, object, layout.object_pitch, scratch_, misfits);
    return slices * lanes;
  }

 private:
  Program build() const {
    const std::string transforms = row_fft_.source("row") + column_fft_.source("column");
    return {device_,
            defines({{"VECTORISED", true}, {"TILE_ROWS", macro(band_rows)}}),
            {kernels::complex,
             kernels::small_dft,
             kernels::vector_fft,
             {"transforms", transforms.c_str()},
             kernels::ptycho_common,
             kernels::ptycho_cpu}};
  }

  void order_counts() {
    for (std::size_t top = 0; top < problem_.rows; top += lanes) {
      for (std::size_t column = 0; column < problem_.columns; ++column) {
        for (std::size_t row = top; row < top + lanes; ++row) {
          if (row < problem_.rows) {
            add_slot(column_fft_.frequency_at(row), row_fft_.frequency_at(column));
          } else {
            layout.pixel_in_slot.push_back(problem_.frame_pixels());
          }
        }
      }
    }
  }

  VectorFft row_fft_;
  VectorFft column_fft_;
  Program program_;
  Kernel update_frames_;
  Kernel compare_frames_;
  std::size_t slices_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<FrameKernels> make_cpu_kernels(Device& device, const Problem& problem) {
  return std::make_unique<CpuKernels>(device, problem);
}

}  // namespace beamcl::ptycho
