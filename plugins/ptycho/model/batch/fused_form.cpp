// Three passes in place: rows; columns, the comparison, and columns back; rows back.
#include <algorithm>

#include "kernels/ptycho/model/batch/batch_lines.cl.hpp"
#include "ops/fft/line_pass.hpp"
#include "ptycho/data/slot_orders.hpp"
#include "ptycho/model/batch/stack_model.hpp"

namespace beamcl::ptycho {
namespace {

class FusedForm final : public StackModel {
 public:
  FusedForm(Device& device, const Problem& problem, const LinePass& rows, const LinePass& columns)
      : StackModel(device, problem, "fused"),
        rows_(rows),
        columns_(columns),
        compare_columns_(build_columns().kernel("compare_columns")),
        row_program_(build_lines(rows, {})),
        row_twiddles_(device.allocate_copy(rows.fft.twiddles())),
        column_twiddles_(device.allocate_copy(columns.fft.twiddles())) {}

  bool can_run() const {
    return rows_.group_size() <= std::min(to_detector_.max_group_size(), back_.max_group_size()) &&
           columns_.group_size() <= compare_columns_.max_group_size();
  }

 private:
  Program build_lines(const LinePass& pass, Defines more) const {
    more.merge(pass.fft.defines());
    more["GROUP_LINES"] = macro(pass.group_lines);
    return build_form(more, pass.fft.sources(), kernels::batch_lines);
  }

  Program build_columns() {
    const LineFft& fft = columns_.fft;
    const std::size_t lanes = problem_.options.is_near_field() ? fft.lanes() : fft.bin_lanes();
    const std::size_t width = columns_.group_lines, detected = problem_.rows / lanes;
    parts_ = columns_.items();
    layout.pixel_in_slot =
        slots_in_fours(problem_, parts_, detected, [&](std::size_t item, std::size_t k) {
          const std::size_t lane = item / width % fft.lanes();
          return Element{lane < lanes ? lane + k * lanes : problem_.rows,
                         item / columns_.group_size() * width + item % width};
        });
    return build_lines(columns_, {{"DETECTED", macro(detected)}});
  }

  void find_chi(const Buffer& vectors, const Segment& batch, const Pass& pass) override {
    Grid of_rows = rows_.grid(batch.frames.count);
    of_rows.groups[0] *= problem_.options.modes;
    launch(to_detector_, of_rows, vectors, batch, pass, row_twiddles_);
    launch(compare_columns_, columns_.grid(batch.frames.count), vectors, batch, pass,
           column_twiddles_);
    launch(back_, of_rows, vectors, batch, pass, row_twiddles_);
  }

  LinePass rows_;
  LinePass columns_;
  Kernel compare_columns_;
  Program row_program_;
  Kernel to_detector_ = row_program_.kernel("rows_to_detector");
  Kernel back_ = row_program_.kernel("rows_from_detector");
  Buffer row_twiddles_;
  Buffer column_twiddles_;
};

}  // namespace

std::unique_ptr<StackModel> make_fused_form(Device& device, const Problem& problem) {
  if (std::min(problem.rows, problem.columns) < 32) return nullptr;
  const auto rows = plan_line_pass(device.info(), problem.columns, problem.rows, 16, 64);
  const auto columns = plan_line_pass(device.info(), problem.rows, problem.columns, 32, 128);
  if (!rows || !columns) return nullptr;
  auto form = std::make_unique<FusedForm>(device, problem, *rows, *columns);
  return form->can_run() ? std::move(form) : nullptr;
}

}  // namespace beamcl::ptycho
