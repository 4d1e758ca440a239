// Whole frames in each work-item, with explicit vectors and no barriers.
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/fft/small_dft.cl.hpp"
#include "kernels/ops/fft/vector_fft.cl.hpp"
#include "kernels/ptycho/data/stored_frames.cl.hpp"
#include "kernels/ptycho/model/frame_fft_cpu.cl.hpp"
#include "kernels/ptycho/solvers/projection/ptycho_common.cl.hpp"
#include "kernels/ptycho/solvers/projection/ptycho_cpu.cl.hpp"
#include "ops/fft/vector_fft.hpp"
#include "ptycho/data/slot_orders.hpp"
#include "ptycho/solvers/projection/frame_kernels.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t lanes = VectorFft::lanes;
constexpr std::size_t band_rows = 16;
// More frame groups than cores let a core that falls behind be made up for.
constexpr std::size_t frame_groups_per_core = 2;

class CpuKernels final : public FrameKernels {
 public:
  CpuKernels(Device& device, const Problem& problem)
      : FrameKernels(device, problem, "cpu", round_up(problem.columns, lanes)),
        row_fft_(problem.columns),
        column_fft_(problem.rows),
        program_(build()),
        update_frames_(program_.kernel("update_frames")),
        compare_frames_(program_.kernel("compare_frames")) {
    allocate_frame_groups(
        std::min(problem.frames, frame_groups_per_core * device.info().compute_units));
    const std::size_t padded_rows = round_up(problem.rows, lanes);
    scratch_ = device.allocate(layout.frame_groups * problem.options.modes * padded_rows *
                               (layout.pitch + lanes) * sizeof(cl_float2));
    batch = problem.frames;
    misfits = device.allocate(batch * sizeof(float));
    layout.tile_rows = band_rows;
    layout.tile_columns = layout.object_pitch;
    overlap_ = program_.kernel("overlap_bands");
    layout.pixel_in_slot = slots_in_strips(problem);
    allocate_background();
    std::array<std::vector<std::size_t>, 2> frequencies;
    for (std::size_t i = 0; i < problem.rows; ++i)
      frequencies[0].push_back(column_fft_.frequency_at(i));
    for (std::size_t i = 0; i < problem.columns; ++i)
      frequencies[1].push_back(row_fft_.frequency_at(i));
    upload_transfer(frequencies);
  }

  void fit_object() override {
    FrameKernels::fit_object();
    layout.tile_columns = layout.object_pitch;
  }

  std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object, bool fresh,
                     double beta) override {
    const std::size_t items = std::min(layout.frame_groups, segment.frames.count);
    const std::size_t frame_groups = problem_.options.subpixel ? segment.frame_group_count : items;
    update_frames_({{items, 1}, 1}, segment.stack, segment.measured, background, segment.places,
                   segment.frame_groups, frame_groups, segment.frames.count, fresh, beta, probe,
                   object, layout.object_pitch, transfer_, scratch_, group_sums);
    return frame_groups;
  }

  std::size_t compare(const Segment& segment, Range frames, const Buffer& probe,
                      const Buffer& object, bool of_noise) override {
    const std::size_t items = std::min(layout.frame_groups, frames.count);
    compare_frames_({{items, 1}, 1}, segment.measured, background, segment.places,
                    segment.frame_groups, frames.first, frames.count, probe, object,
                    layout.object_pitch, transfer_, scratch_, of_noise, misfits, models);
    return 1;
  }

 private:
  Program build() {
    layout.in_strips = true;
    const std::string transforms = row_fft_.source("row") + column_fft_.source("column");
    return {device_,
            defines({{"TILE_ROWS", macro(band_rows)}}),
            {kernels::complex,
             kernels::small_dft,
             kernels::vector_fft,
             {"transforms", transforms.c_str()},
             kernels::stored_frames,
             kernels::frame_fft_cpu,
             kernels::ptycho_common,
             kernels::ptycho_cpu}};
  }

  VectorFft row_fft_;
  VectorFft column_fft_;
  Program program_;
  Kernel update_frames_;
  Kernel compare_frames_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<FrameKernels> make_cpu_kernels(Device& device, const Problem& problem) {
  return std::make_unique<CpuKernels>(device, problem);
}

}  // namespace beamcl::ptycho
