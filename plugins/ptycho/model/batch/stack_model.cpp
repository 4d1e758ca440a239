#include "ptycho/model/batch/stack_model.hpp"

#include <algorithm>

#include "kernels/ptycho/model/batch/batch_stack.cl.hpp"
#include "kernels/ptycho/model/batch/batch_sums.cl.hpp"
#include "ptycho/model/multislice/multislice_model.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::uint64_t most_stack_bytes = 900 << 20;
// Sets the layers of the probe's sums: more fill the device better, but must be added up.
constexpr std::size_t summing_items_per_unit = 4096;

}  // namespace

void StackModel::allocate(bool may_shift) {
  const bool is_near = problem_.options.is_near_field();
  const std::size_t wave_bytes = samples() * sizeof(cl_float2);
  const std::size_t slope_bytes =
      problem_.options.background ? layout.pixel_in_slot.size() * sizeof(float) : 0;
  limit_batch((may_shift ? (is_near ? 3 : 2) : 1) * wave_bytes + slope_bytes, most_stack_bytes);
  const std::size_t batch = layout.most_frames;
  allocate_tables({indices_in({0, problem_.rows}), indices_in({0, problem_.columns})}, batch);
  stack_ = device_.allocate(batch * wave_bytes);
  fit_parts_ = device_.allocate(batch * parts_ * sizeof(cl_float4));
  probe_layers_ =
      std::min(ceil_div(batch, 4),
               ceil_div(device_.info().compute_units * summing_items_per_unit, samples()));
  probe_sums_ = device_.allocate(probe_layers_ * wave_bytes);
  if (may_shift) shifter_ = std::make_unique<FrameShifter>(device_, problem_, batch);

  layout.tile_columns = device_.group_size(64);
  layout.tile_rows = device_.group_size(256) / layout.tile_columns;
  const Program program = build_form(
      {{"TILE_ROWS", macro(layout.tile_rows)}, {"TILE_COLUMNS", macro(layout.tile_columns)}}, {},
      kernels::batch_sums);
  for (const char* step : {"add_object_gradient", "sum_probe_layers", "add_probe_gradient",
                           "sum_fits", "sum_shift_slopes"})
    sums_.emplace(step, program.kernel(step));
  prepare_batch();
}

Program StackModel::build_form(Defines more, const std::vector<bcl_source>& fft,
                               bcl_source source) const {
  more["PARTS"] = macro(parts_);
  return build(more, fft, {kernels::batch_stack, source});
}

void StackModel::launch(Kernel& kernel, const Grid& grid, const Buffer& vectors,
                        const Segment& batch, const Pass& pass, const Buffer& twiddles) {
  kernel(grid, stack_, vectors, problem_.object_columns, batch.places,
         pass.is_shifted ? shifter_->lights : vectors, pass.is_shifted ? samples() : 0,
         batch.measured, poses_, batch.frames.first, static_cast<int>(pass.loss), background_,
         transfers_, slopes_, fit_parts_, twiddles);
}

void StackModel::add(const Buffer& vectors, const Segment& batch, const Pass& pass) {
  const auto [first, count] = batch.frames;
  const std::size_t group_size = device_.group_size(256);
  const FrameShifter::Batch shifted{batch, vectors, ramps_, stack_};
  if (pass.is_shifted) shifter_->shift_probes(shifted);
  find_chi(vectors, batch, pass);
  sums_.at("sum_fits")({{count, 1}, group_size}, fit_parts_, first, frame_sums_);
  add_background_gradient(vectors, count);
  sums_.at("add_object_gradient")(
      {{batch.own_tiles.count, 1}, group_size}, stack_, batch.places, batch.tiles, batch.lists,
      pass.is_shifted ? shifter_->lights : vectors, pass.is_shifted ? samples() : 0,
      problem_.object_rows, problem_.object_columns, vectors, vector_.stride());
  if (pass.is_shifted) {
    shifter_->shift_back(shifted);
    sums_.at("sum_shift_slopes")({{count, 1}, group_size}, stack_, shifter_->probe_slopes,
                                 shifter_->moved_back, first, frame_sums_);
  }
  sums_.at("sum_probe_layers")(grid(samples(), probe_layers_), stack_, count, pass.is_shifted,
                               vectors, problem_.object_columns, batch.places, probe_sums_);
  sums_.at("add_probe_gradient")(grid(samples()), probe_sums_, probe_layers_, vectors,
                                 vector_.stride());
}

std::unique_ptr<BatchModel> make_batch_model(Device& device, const Problem& problem,
                                             bool may_shift) {
  if (problem.options.needs_whole_model()) return make_multislice_model(device, problem);
  std::unique_ptr<StackModel> model;
  if (problem.options.fft == FftChoice::automatic && device.form() != KernelForm::general) {
    if (device.is_cpu()) return make_cpu_model(device, problem);
    model = make_register_form(device, problem);
    if (!model) model = make_fused_form(device, problem);
  }
  if (!model) model = make_general_form(device, problem);
  model->allocate(may_shift);
  return model;
}

}  // namespace beamcl::ptycho
