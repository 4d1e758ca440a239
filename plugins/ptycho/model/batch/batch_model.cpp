#include "ptycho/model/batch/batch_model.hpp"

#include <algorithm>
#include <numbers>

#include "kernels/ops/complex.cl.hpp"
#include "kernels/ptycho/data/stored_frames.cl.hpp"
#include "kernels/ptycho/model/batch/batch_model.cl.hpp"
#include "kernels/ptycho/model/batch/batch_tables.cl.hpp"
#include "ptycho/model/multislice/fly_paths.hpp"

namespace beamcl::ptycho {
namespace {

// Where a frame's sums start. The thin forms have none for the depth and the weights.
enum : std::size_t { shift_sums = 4, depth_sums = 8, weight_sums = 12 };

double unitary_factor(const Problem& problem) {
  return 1 / std::sqrt(static_cast<double>(problem.frame_pixels()));
}

}  // namespace

BatchModel::BatchModel(Device& device, const Problem& problem, std::string form,
                       bool is_whole_model)
    : name(std::move(form)),
      layout{.pitch = problem.columns, .object_pitch = problem.object_columns},
      device_(device),
      problem_(problem),
      vector_(problem, problem.object_pixels()),
      sums_per_frame_(is_whole_model ? weight_sums + round_up(problem.options.probe_weights(), 4)
                                     : depth_sums),
      poses_(device.allocate(problem.frames * problem.options.fly_scan * sizeof(cl_float4))),
      probe_weights_(
          device.allocate(problem.frames * problem.options.probe_weights() * sizeof(float))),
      frame_sums_(device.allocate(problem.frames * sums_per_frame_ * sizeof(float))) {
  device.zero(frame_sums_);
}

void BatchModel::limit_batch(std::size_t bytes_per_frame, std::uint64_t most_bytes) {
  const DeviceInfo& info = device_.info();
  const std::uint64_t bytes = std::min({most_bytes, info.memory / 16, info.max_allocation});
  const std::size_t most =
      std::clamp<std::size_t>(bytes / bytes_per_frame, 1,
                              65535 / std::max(problem_.options.modes, problem_.options.fly_scan));
  layout.most_frames = pieces({0, problem_.frames}, most)[0].count;
}

void BatchModel::allocate_tables(const std::array<std::vector<std::size_t>, 2>& frequencies,
                                 std::size_t background_layers) {
  const std::size_t size = table_size();
  std::vector<float> cycles(size);
  std::vector<std::complex<float>> transfer(size);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    std::size_t place = axis == 0 ? 0 : size - problem_.columns;
    // With this factor, the way to the detector scales as one unscaled transform does.
    const double scale = axis == 0 ? unitary_factor(problem_) : 1;
    for (const std::size_t k : frequencies[axis]) {
      if (problem_.options.is_near_field()) transfer[place] = scale * problem_.transfer(axis, k, 0);
      cycles[place++] = static_cast<float>(frequency(k, frequencies[axis].size()));
    }
  }
  frequencies_ = device_.allocate_copy(cycles);
  transfer_ = device_.allocate_copy(transfer);
  ramps_ =
      device_.allocate(layout.most_frames * problem_.options.fly_scan * size * sizeof(cl_float2));
  transfers_ = device_.allocate(ramps_.bytes());
  const Program program = build({}, {}, {kernels::batch_tables});
  for (const char* step : {"fill_tables", "square_background", "add_background_gradient"})
    steps_.emplace(step, program.kernel(step));
  if (!problem_.options.background) return;
  pixel_in_slot_ = device_.allocate_copy(layout.pixel_in_slot);
  background_ = device_.allocate(layout.pixel_in_slot.size() * sizeof(float));
  slopes_ = device_.allocate(background_layers * background_.bytes());
  device_.zero(slopes_);
}

Program BatchModel::build(Defines more, std::vector<bcl_source> before,
                          const std::vector<bcl_source>& after) const {
  more.insert({{"ROWS", macro(problem_.rows)},
               {"COLUMNS", macro(problem_.columns)},
               {"PITCH", macro(layout.pitch)},
               {"SLOTS", macro(layout.pixel_in_slot.size())},
               {"UNITARY", unitary_factor(problem_)},
               {"COUNTS_ARE_16_BIT", problem_.small_counts},
               {"MODES", macro(problem_.options.modes)},
               {"NEAR_FIELD", problem_.options.is_near_field()},
               {"BACKGROUND", problem_.options.background},
               {"BACKGROUND_START", macro(vector_.background_start)},
               {"OBJECT_START", macro(vector_.object_start)}});
  before.insert(before.begin(), kernels::complex);
  before.insert(before.end(), {kernels::stored_frames, kernels::batch_model});
  before.insert(before.end(), after.begin(), after.end());
  return {device_, more, before};
}

void BatchModel::add_background_gradient(const Buffer& vectors, std::size_t layers) {
  if (!problem_.options.background) return;
  steps_.at("add_background_gradient")(grid(layout.pixel_in_slot.size()), slopes_, layers,
                                       pixel_in_slot_, vectors, vector_.stride());
}

void BatchModel::upload(const Pass& pass) {
  if (!pass.probe_weights.empty())
    device_.write(probe_weights_,
                  std::vector<float>(pass.probe_weights.begin(), pass.probe_weights.end()));
  if (pass.poses == uploaded_ && pass.paths.empty()) return;
  const std::size_t points = problem_.options.fly_scan;
  std::vector<float> values;
  for (std::size_t i = 0; i < points * pass.poses.size(); ++i) {
    const auto& [shift, gain] = pass.poses[i / points];
    const RowColumn along = pass.paths.empty()
                                ? RowColumn{}
                                : point_on_path(pass.paths[i / points], i % points, points);
    for (const double value : {shift[0] + along[0], shift[1] + along[1], gain, 0.0})
      values.push_back(static_cast<float>(value));
  }
  uploaded_.clear();
  device_.write(poses_, values);
  uploaded_ = pass.poses;
}

std::vector<FrameSums> BatchModel::read_sums(std::size_t frames) {
  constexpr double pi = std::numbers::pi;
  std::vector<float> read(frames * sums_per_frame_);
  device_.read(frame_sums_, read);
  std::vector<FrameSums> sums(frames);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    const float* own = &read[frame * sums_per_frame_];
    sums[frame] = {own[0], own[1], own[2], {own[shift_sums], own[shift_sums + 1]}};
    if (sums_per_frame_ == depth_sums) continue;
    const float* of_phase = own + depth_sums;
    sums[frame].step_slopes = {.propagation = {-pi * of_phase[2], -pi * of_phase[3]},
                               .drift = {2 * pi * of_phase[0], 2 * pi * of_phase[1]}};
    sums[frame].weight_slopes.assign(own + weight_sums,
                                     own + weight_sums + problem_.options.probe_weights());
  }
  return sums;
}

std::vector<FrameSums> BatchModel::differentiate(const Buffer& vectors, FrameStore& store,
                                                 const Pass& pass) {
  upload(pass);
  if (problem_.options.background) {
    steps_.at("square_background")(grid(layout.pixel_in_slot.size()), vectors, pixel_in_slot_,
                                   background_);
  }
  begin(vectors, pass);
  for (const Segment& batch : store.segments()) {
    if (pass.is_shifted || problem_.options.is_near_field()) {
      const std::size_t points = problem_.options.fly_scan;
      steps_.at("fill_tables")(grid(table_size(), points * batch.frames.count), poses_,
                               points * batch.frames.first, frequencies_, transfer_, ramps_,
                               transfers_);
    }
    store.visit(batch, {.reads_counts = true}, [&] { add(vectors, batch, pass); });
  }
  end(vectors, pass);
  return read_sums(pass.poses.size());
}

}  // namespace beamcl::ptycho
