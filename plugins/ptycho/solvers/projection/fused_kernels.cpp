// Three passes in place: rows; columns, the gain, and columns back; rows back.
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ptycho/data/stored_frames.cl.hpp"
#include "kernels/ptycho/solvers/projection/ptycho_columns.cl.hpp"
#include "kernels/ptycho/solvers/projection/ptycho_common.cl.hpp"
#include "kernels/ptycho/solvers/projection/ptycho_rows.cl.hpp"
#include "ops/fft/line_pass.hpp"
#include "ptycho/solvers/projection/frame_kernels.hpp"

namespace beamcl::ptycho {
namespace {

// Small groups wait least at barriers. Timed on an H100 and an H200.
constexpr std::size_t row_group_size = 64;
constexpr std::size_t column_group_size = 128;
constexpr std::size_t frames_per_row_group = 4;
// Sets the number of frame groups: more fill the device better, but must be added up.
constexpr std::size_t items_per_compute_unit = 2048;

class FusedKernels final : public FrameKernels {
 public:
  FusedKernels(Device& device, const Problem& problem, LinePass rows, LinePass columns)
      : FrameKernels(device, problem, "fused", problem.columns),
        rows_(rows),
        columns_(columns),
        row_program_(build(rows, kernels::ptycho_rows)),
        column_program_(build(columns, kernels::ptycho_columns)),
        transform_rows_(row_program_.kernel("transform_rows")),
        restore_rows_(row_program_.kernel("restore_rows")),
        project_columns_(column_program_.kernel("project_columns")),
        compare_columns_(column_program_.kernel("compare_columns")),
        row_twiddles_(device.allocate_copy(rows.fft.twiddles())),
        column_twiddles_(device.allocate_copy(columns.fft.twiddles())) {
    allocate_frame_groups(
        ceil_div(device.info().compute_units * items_per_compute_unit / rows.items(),
                 problem.options.modes));
    const std::size_t frame_bytes = Segment::stack_bytes(problem, layout);
    batch = affordable(problem.frames, frame_bytes, layout.waves * (32 << 20));
    spectra_ = device.allocate(batch * frame_bytes);
    misfits = device.allocate(batch * columns.items() * sizeof(float));
    order_counts();
    allocate_background();
    use_tiled_overlap();
  }

  bool can_run() const {
    return rows_.group_size() <=
               std::min(transform_rows_.max_group_size(), restore_rows_.max_group_size()) &&
           columns_.group_size() <=
               std::min(project_columns_.max_group_size(), compare_columns_.max_group_size());
  }

  std::size_t update(const Segment& segment, const Buffer& probe, const Buffer& object, bool fresh,
                     double beta) override {
    const std::size_t count = segment.frames.count;
    const std::size_t modes = problem_.options.modes;
    const std::size_t frame_groups = problem_.options.subpixel
                                         ? segment.frame_group_count
                                         : std::min(layout.frame_groups, count);
    // With sub-pixel positions, only the frames of one frame group share a probe.
    const std::size_t row_groups =
        problem_.options.subpixel ? frame_groups : ceil_div(count, frames_per_row_group);
    transform_rows_(rows_.grid(modes * row_groups), segment.stack, segment.places,
                    segment.frame_groups, 0, true, count, fresh, beta, probe, object,
                    layout.object_pitch, row_twiddles_);
    project_columns_(columns_.grid(count), segment.stack, segment.measured, background, beta,
                     column_twiddles_);
    restore_rows_(rows_.grid(modes * frame_groups), segment.stack, segment.places,
                  segment.frame_groups, count, probe, object, layout.object_pitch, row_twiddles_,
                  group_sums);
    return frame_groups;
  }

  std::size_t compare(const Segment& segment, Range frames, const Buffer& probe,
                      const Buffer& object, bool of_noise) override {
    transform_rows_(rows_.grid(problem_.options.modes * frames.count), spectra_, segment.places,
                    segment.frame_groups, frames.first, false, frames.count, true, 0.0, probe,
                    object, layout.object_pitch, row_twiddles_);
    compare_columns_(columns_.grid(frames.count), spectra_, segment.measured, frames.first,
                     background, column_twiddles_, of_noise, misfits, models);
    return columns_.items();
  }

 private:
  Program build(const LinePass& pass, const bcl_source& source) const {
    Defines macros = defines(pass.fft.defines());
    macros["GROUP_LINES"] = macro(pass.group_lines);
    std::vector<bcl_source> sources = pass.fft.sources();
    sources.insert(sources.begin(), kernels::complex);
    sources.insert(sources.end(), {kernels::stored_frames, kernels::ptycho_common, source});
    return {device_, macros, sources};
  }

  // As load_counts reads them.
  void order_counts() {
    const std::size_t width = columns_.group_lines;
    const std::size_t lanes = columns_.fft.bin_lanes();
    for (std::size_t left = 0; left < problem_.columns; left += width) {
      for (std::size_t four = 0; four < columns_.fft.bins(); four += 4) {
        for (std::size_t item = 0; item < width * lanes; ++item) {
          for (std::size_t bin = four; bin < four + 4; ++bin)
            add_slot(item / width + bin * lanes, left + item % width);
        }
      }
    }
  }

  LinePass rows_;
  LinePass columns_;
  Program row_program_;
  Program column_program_;
  Kernel transform_rows_;
  Kernel restore_rows_;
  Kernel project_columns_;
  Kernel compare_columns_;
  Buffer row_twiddles_;
  Buffer column_twiddles_;
  Buffer spectra_;
};

}  // namespace

std::unique_ptr<FrameKernels> make_fused_kernels(Device& device, const Problem& problem) {
  if (std::min(problem.rows, problem.columns) < 64 || std::max(problem.rows, problem.columns) > 512)
    return nullptr;
  if (problem.options.is_near_field()) return nullptr;
  // The row kernels need registers for the next frame and the probe sums too.
  const auto rows =
      plan_line_pass(device.info(), problem.columns, problem.rows, 16, row_group_size);
  const auto columns =
      plan_line_pass(device.info(), problem.rows, problem.columns, 32, column_group_size);
  if (!rows || !columns) return nullptr;
  auto fused = std::make_unique<FusedKernels>(device, problem, *rows, *columns);
  return fused->can_run() ? std::move(fused) : nullptr;
}

}  // namespace beamcl::ptycho
