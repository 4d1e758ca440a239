// Whole frames in each work-item, with explicit vectors and no barriers.
#include <algorithm>
#include <numeric>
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

// A batch costs a sum over all cores' bands, so it is long. This bounds its tables of shifts.
constexpr std::uint64_t table_bytes_per_core = 4 << 20;

// As in batch_cpu.cl.
struct Band {
  cl_int top, bottom, left, right;
  bool operator==(const Band&) const = default;
};

// Equal numbers of frames from top to bottom, one part for each work-item.
struct Bands {
  Bands() = default;
  Bands(const Problem& problem, const std::vector<Placement>& placements, std::size_t items)
      : order(placements.size()) {
    const auto corner_of = [&](cl_int frame) { return placements[frame].corner; };
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, corner_of);
    for (std::size_t item = 0; item < items; ++item) {
      const Range part = even_part(order.size(), items, item);
      const auto own = std::span(order).subspan(part.first, part.count);
      const auto column_of = [&](cl_int frame) { return corner_of(frame)[1]; };
      const auto [leftmost, rightmost] = std::ranges::minmax(own, {}, column_of);
      boxes.push_back(
          {corner_of(own.front())[0], corner_of(own.back())[0] + static_cast<cl_int>(problem.rows),
           column_of(leftmost), column_of(rightmost) + static_cast<cl_int>(problem.columns)});
      // In the scan's order, a window shares most of its pixels with the one before.
      std::ranges::sort(own);
    }
  }
  bool operator==(const Bands&) const = default;

  std::vector<cl_int> order;
  std::vector<Band> boxes;
};

class CpuModel final : public BatchModel {
 public:
  CpuModel(Device& device, const Problem& problem) : BatchModel(device, problem, "cpu") {
    constexpr std::size_t lanes = VectorFft::lanes;
    const std::size_t cores = device.info().compute_units, modes = problem.options.modes;
    layout.pitch = round_up(problem.columns, lanes);
    layout.object_pitch += layout.pitch - problem.columns;
    layout.tile_rows = problem.object_rows;
    layout.tile_columns = layout.object_pitch;
    layout.pixel_in_slot = slots_in_strips(problem);
    limit_batch(2 * table_size() * sizeof(cl_float2), cores * table_bytes_per_core);
    // Each work-item beyond the first stores another frame's height of the object.
    const std::size_t row_bytes = layout.object_pitch * sizeof(cl_float2);
    const std::uint64_t room =
        std::min(device.info().memory / 16, device.info().max_allocation / 2);
    items_ =
        std::min<std::size_t>({cores, layout.most_frames, 1 + room / (problem.rows * row_bytes)});

    const std::array ffts{VectorFft(problem.rows), VectorFft(problem.columns)};
    std::array frequencies{indices_in({0, problem.rows}), indices_in({0, problem.columns})};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      for (std::size_t& k : frequencies[axis]) k = ffts[axis].frequency_at(k);
    }
    allocate_tables(frequencies, items_);
    const std::string transforms = ffts[1].source("row") + ffts[0].source("column");
    const Program program =
        build({{"VECTORISED", true}},
              {kernels::small_dft, kernels::vector_fft, {"transforms", transforms.c_str()}},
              {kernels::frame_fft_cpu, kernels::batch_cpu});
    for (const char* step :
         {"prepare_probe", "differentiate_frames", "collect_object", "collect_probe"})
      kernels_.emplace(step, program.kernel(step));

    const std::size_t column_bytes = round_up(problem.rows, lanes) * sizeof(cl_float2);
    probe_ = device.allocate(modes * layout.pitch * column_bytes);
    scratches_ = device.allocate(items_ * modes * (layout.pitch + lanes) * column_bytes);
    kept_ = device.allocate(4 * items_ * probe_.bytes());
    planes_ = device.allocate((problem.object_rows + (items_ - 1) * problem.rows) * row_bytes);
    order_ = device.allocate(layout.most_frames * sizeof(cl_int));
    boxes_ = device.allocate(items_ * sizeof(Band));
  }

 private:
  void begin(const Buffer& vectors, const Pass& pass) override {
    // The scratch's padding stays zero, unless a pass fails.
    if (std::exchange(is_dirty_, true)) {
      for (const Buffer* buffer : {&scratches_, &planes_}) device_.zero(*buffer);
    }
    if (problem_.options.background) device_.zero(slopes_);
    kernels_.at("prepare_probe")({{problem_.options.modes, 1}, 1}, vectors, pass.is_shifted,
                                 scratches_, probe_);
  }

  void add(const Buffer& vectors, const Segment& batch, const Pass& pass) override {
    const std::size_t items = std::min(items_, batch.frames.count);
    upload(Bands(problem_, batch.placements(), items));
    kernels_.at("differentiate_frames")(
        {{items, 1}, 1}, vectors, problem_.object_columns, probe_, batch.measured, batch.places,
        batch.frames.first, batch.frames.count, order_, boxes_, poses_, pass.is_shifted,
        static_cast<int>(pass.loss), background_, ramps_, transfers_, frequencies_, scratches_,
        kept_, planes_, layout.object_pitch, slopes_, frame_sums_);
    const auto top = static_cast<std::size_t>(bands_.boxes.front().top);
    kernels_.at("collect_object")({{bands_.boxes.back().bottom - top, 1}, 1}, planes_,
                                  layout.object_pitch, boxes_, items, top, problem_.object_columns,
                                  vectors, vector_.stride());
    kernels_.at("collect_probe")({{layout.pitch / VectorFft::lanes, problem_.options.modes}, 1},
                                 kept_, items, pass.is_shifted, vectors, vector_.stride());
  }

  void end(const Buffer& vectors, const Pass& /*pass*/) override {
    add_background_gradient(vectors, items_);
    is_dirty_ = false;
  }

  // A write waits for the device, so it is spared while the frames stay where they are.
  void upload(Bands bands) {
    if (bands == bands_) return;
    bands_ = {};
    device_.write(order_, bands.order);
    device_.write(boxes_, bands.boxes);
    bands_ = std::move(bands);
  }

  std::size_t items_ = 1;
  std::map<std::string, Kernel> kernels_;
  Buffer probe_;
  Buffer scratches_;
  Buffer kept_;
  Buffer planes_;
  Bands bands_;
  Buffer order_;
  Buffer boxes_;
  bool is_dirty_ = true;
};

}  // namespace

std::unique_ptr<BatchModel> make_cpu_model(Device& device, const Problem& problem) {
  return std::make_unique<CpuModel>(device, problem);
}

}  // namespace beamcl::ptycho
