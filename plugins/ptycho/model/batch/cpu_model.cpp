// Whole frames in each work-item, with explicit vectors and no barriers.
#include <algorithm>
#include <utility>

#include "kernels/ops/fft/small_dft.cl.hpp"
#include "kernels/ops/fft/vector_fft.cl.hpp"
#include "kernels/ptycho/model/batch/batch_cpu.cl.hpp"
#include "kernels/ptycho/model/frame_fft_cpu.cl.hpp"
#include "ops/fft/vector_fft.hpp"
#include "ptycho/data/slot_orders.hpp"
#include "ptycho/model/batch/batch_model.hpp"

namespace beamcl::ptycho {
namespace {

// A batch's patches should stay in the last cache, and every core needs a few frames.
constexpr std::uint64_t patch_bytes_per_core = 4 << 20;
constexpr std::size_t least_frames_per_core = 2;

class CpuModel final : public BatchModel {
 public:
  CpuModel(Device& device, const Problem& problem) : BatchModel(device, problem, "cpu") {
    constexpr std::size_t lanes = VectorFft::lanes;
    const std::size_t cores = device.info().compute_units, modes = problem.options.modes;
    layout.pitch = round_up(problem.columns, lanes);
    layout.object_pitch += layout.pitch - problem.columns;
    layout.tile_rows = 16;
    layout.tile_columns = layout.object_pitch;
    layout.pixel_in_slot = slots_in_strips(problem);
    const std::size_t patch_bytes = problem.rows * layout.pitch * sizeof(cl_float2);
    limit_batch(patch_bytes,
                cores * std::max(patch_bytes_per_core, least_frames_per_core * patch_bytes));
    items_ = std::min(cores, layout.most_frames);

    const std::array ffts{VectorFft(problem.rows), VectorFft(problem.columns)};
    std::array frequencies{indices_in({0, problem.rows}), indices_in({0, problem.columns})};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (std::size_t& k : frequencies[axis]) k = ffts[axis].frequency_at(k);
    }
    allocate_tables(frequencies, items_);
    const std::string transforms = ffts[1].source("row") + ffts[0].source("column");
    const Program program =
        build({{"VECTORISED", true}, {"TILE_ROWS", macro(layout.tile_rows)}},
              {kernels::small_dft, kernels::vector_fft, {"transforms", transforms.c_str()}},
              {kernels::frame_fft_cpu, kernels::batch_cpu});
    for (const char* step : {"prepare_probe", "differentiate_frames", "add_patches",
                             "collect_object", "collect_probe"})
      kernels_.emplace(step, program.kernel(step));

    const std::size_t column_bytes = round_up(problem.rows, lanes) * sizeof(cl_float2);
    probe_ = device.allocate(modes * layout.pitch * column_bytes);
    scratches_ = device.allocate(items_ * modes * (layout.pitch + lanes) * column_bytes);
    kept_ = device.allocate(4 * items_ * probe_.bytes());
    patches_ = device.allocate(layout.most_frames * patch_bytes);
    planes_ = device.allocate(problem.object_rows * layout.object_pitch * sizeof(cl_float2));
  }

 private:
  void begin(const Buffer& vectors, const Pass& pass) override {
    // A pass leaves its sums at zero, unless it fails.
    if (std::exchange(has_sums_, true)) {
      for (const Buffer* buffer : {&scratches_, &kept_, &planes_}) device_.zero(*buffer);
    }
    if (problem_.options.background) device_.zero(slopes_);
    kernels_.at("prepare_probe")({{problem_.options.modes, 1}, 1}, vectors, pass.is_shifted,
                                 scratches_, probe_);
  }

  void add(const Buffer& vectors, const Segment& batch, const Pass& pass) override {
    kernels_.at("differentiate_frames")(
        {{items_, 1}, 1}, vectors, problem_.object_columns, probe_, batch.measured, batch.places,
        batch.frames.first, batch.frames.count, poses_, pass.is_shifted,
        static_cast<int>(pass.loss), background_, ramps_, transfers_, frequencies_, scratches_,
        kept_, patches_, slopes_, frame_sums_);
    kernels_.at("add_patches")({{batch.own_tiles.count, 1}, 1}, patches_, batch.places, batch.tiles,
                               batch.lists, layout.object_pitch, planes_);
  }

  void end(const Buffer& vectors, const Pass& pass) override {
    kernels_.at("collect_object")({{problem_.object_rows, 1}, 1}, planes_, layout.object_pitch,
                                  problem_.object_columns, vectors, vector_.stride());
    kernels_.at("collect_probe")({{problem_.options.modes, 1}, 1}, kept_, items_, pass.is_shifted,
                                 scratches_, vectors, vector_.stride());
    add_background_gradient(vectors, items_);
    has_sums_ = false;
  }

  std::size_t items_ = 1;
  std::map<std::string, Kernel> kernels_;
  Buffer probe_;
  Buffer scratches_;
  Buffer kept_;
  Buffer patches_;
  Buffer planes_;
  bool has_sums_ = true;
};

}  // namespace

std::unique_ptr<BatchModel> make_cpu_model(Device& device, const Problem& problem) {
  return std::make_unique<CpuModel>(device, problem);
}

}  // namespace beamcl::ptycho
