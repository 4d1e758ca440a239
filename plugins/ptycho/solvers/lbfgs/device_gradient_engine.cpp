#include "ptycho/solvers/lbfgs/device_gradient_engine.hpp"

#include <algorithm>
#include <numeric>

#include "base/memory/large_vector.hpp"
#include "base/parallel.hpp"
#include "kernels/ptycho/solvers/lbfgs/lbfgs_vectors.cl.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t most_terms = 2 * most_pairs + 2;
// On a CPU, a stretch of every vector should fit in the nearer caches.
constexpr std::size_t least_stretch = 512;
constexpr std::size_t most_stretches = 1024;

// As in lbfgs_vectors.cl.
struct KernelTerms {
  cl_int count;
  std::array<cl_int, most_terms> vectors;
  std::array<cl_float, most_terms> factors;
};
struct KernelPairs {
  cl_int count;
  std::array<VectorPair, most_terms> vectors;
};

// The model shifts each frame's probe itself, so the store needs no frame groups.
Problem share_of(const Problem& scan, std::size_t frames, const Box& box) {
  Problem share(scan, frames, {box[0].count, box[1].count});
  share.options.subpixel = false;
  return share;
}

}  // namespace

DeviceGradientEngine::DeviceGradientEngine(Device& device, const Problem& scan, FrameList frames,
                                           const std::vector<Box>& boxes, std::size_t rank,
                                           std::size_t pairs)
    : device_(device),
      frames_(std::move(frames)),
      box_(boxes[rank]),
      problem_(share_of(scan, frames_.size(), box_)),
      layout_(problem_, problem_.object_pixels()),
      model_(make_batch_model(device, problem_, scan.may_use_fractions())),
      store_(device, problem_, model_->layout),
      group_size_(device.is_cpu() ? 1 : device.group_size(128)),
      length_(layout_.stride() / (group_size_ == 1 ? 8 : 2)),
      stretch_(round_up(std::max(least_stretch, ceil_div(length_, most_stretches)), group_size_)),
      stretches_{{ceil_div(length_, stretch_), 1}, group_size_},
      program_(device,
               {{"GROUP_SIZE", macro(group_size_)},
                {"MOST_TERMS", macro(most_terms)},
                {"LEAST_TRANSMISSION", least_transmission}},
               {kernels::lbfgs_vectors}),
      vectors_(device.allocate(offset_of(static_cast<int>(vectors::first_pair + 2 * pairs)))),
      products_(device.allocate(stretches_.groups[0] * most_terms * sizeof(float))) {
  device.zero(vectors_);
  if (boxes.size() > 1) list_shared(boxes, rank);
}

void DeviceGradientEngine::list_shared(const std::vector<Box>& boxes, std::size_t rank) {
  shared_ = overlaps_of(boxes, rank, problem_.object_columns, 2 * problem_.options.slices);
  // Each pixel's slices go together.
  const std::size_t slices = problem_.options.slices;
  std::vector<std::int32_t> elements;
  for (const std::int32_t pixel : shared_.pixels) {
    for (std::size_t slice = 0; slice < slices; ++slice)
      elements.push_back(
          static_cast<std::int32_t>(layout_.object_start + slice * problem_.object_pixels()) +
          pixel);
  }
  shared_.pixels = elements;
  shared_.parts.push_back(
      {{2 * shared_.pixels.size(), 2 * layout_.object_start}, indices_in({0, boxes.size()})});
  for (std::size_t i = 0; i < layout_.object_start; ++i)
    shared_.pixels.push_back(static_cast<std::int32_t>(i));
  shared_elements_ = device_.allocate_copy(shared_.pixels);
  packed_ = device_.allocate(shared_.pixels.size() * sizeof(cl_float2));
}

DeviceTrial DeviceGradientEngine::try_device() {
  const std::size_t capacity = store_.capacity(frames_.size());
  // Enough samples to fill the device.
  frames_.resize(
      std::min(ceil_div(device_.info().compute_units << 18, problem_.frame_pixels()), capacity));
  if (frames_.empty()) return {1, capacity};
  allocate_frames();
  place(std::vector(frames_.size(), Corner{static_cast<std::int32_t>(box_[0].first),
                                           static_cast<std::int32_t>(box_[1].first)}));
  for (const Segment& segment : store_.segments()) device_.zero(*segment.measured);
  double best = HUGE_VAL;
  for (int round = 0; round < 4; ++round) {
    Stopwatch watch;
    model_->differentiate(
        vectors_, store_,
        {Loss::amplitude, problem_.options.needs_whole_model(), std::vector<Pose>(frames_.size())});
    best = std::min(best, watch.lap());
  }
  return {static_cast<double>(frames_.size()) / best, capacity};
}

ShareReport DeviceGradientEngine::report() const {
  return {model_->name, frames_.size(), frames_.size() - store_.resident_frames(),
          device_.used_memory()};
}

void DeviceGradientEngine::place(const std::vector<Corner>& corners) {
  std::vector<Placement> placements;
  for (const auto& [row, column] : corners) {
    placements.push_back({{row - static_cast<std::int32_t>(box_[0].first),
                           column - static_cast<std::int32_t>(box_[1].first)}});
  }
  const std::vector<bool> is_shared_tile(model_->layout.tiles(problem_));
  for (Segment& segment : store_.segments()) segment.place(placements, is_shared_tile);
}

std::vector<FrameSums> DeviceGradientEngine::differentiate(const Pass& pass, Communicator& ranks) {
  combine(vectors::trial_gradient, {}, false);
  std::vector<FrameSums> sums = model_->differentiate(vectors_, store_, pass);
  if (ranks.size() > 1) exchange_gradient(ranks);
  if (const Numbers& range = problem_.options.amplitude_range; !range.empty()) {
    slide_along_limits_(each(object_size()), vectors_, layout_.object_start, object_size(),
                        range[0], range[1], layout_.stride());
  }
  return sums;
}

void DeviceGradientEngine::exchange_gradient(Communicator& ranks) {
  const std::size_t count = shared_.pixels.size();
  std::vector<float> values(2 * count);
  move_shared_(each(count), vectors_, layout_.stride(), shared_elements_, count, packed_, false);
  device_.read(packed_, values);
  ranks.sum(values, shared_.parts);
  device_.write(packed_, values);
  move_shared_(each(count), vectors_, layout_.stride(), shared_elements_, count, packed_, true);
}

double DeviceGradientEngine::smooth_depth(double weight) {
  const std::size_t pixels = problem_.object_pixels(), groups = stretches_.groups[0];
  smooth_depth_(stretches_, vectors_, pixels, round_up(ceil_div(pixels, groups), group_size_),
                layout_.object_start, problem_.options.slices, weight, layout_.stride(),
                shared_.pixels.empty() ? -1 : vectors::ownership, products_);
  std::vector<float> parts(groups);
  device_.read(products_, parts);
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

void DeviceGradientEngine::limit_trial() {
  const Numbers& range = problem_.options.amplitude_range;
  limit_moduli_(each(object_size()), vectors_, layout_.object_start, object_size(), range[0],
                range[1]);
}

void DeviceGradientEngine::write(int vector, const Numbers& values) {
  device_.write_each<float>(
      vectors_, values.size(), [&](std::size_t i) { return values[i]; }, offset_of(vector));
}

Numbers& DeviceGradientEngine::read(int vector) {
  if (last_read_.empty()) last_read_ = with_room_for<double>(2 * layout_.size);
  last_read_.resize(2 * layout_.size);
  const auto widen = [&](Range some, const void* place) {
    std::copy_n(static_cast<const float*>(place), some.count, &last_read_[some.first]);
  };
  device_.read_items(vectors_, last_read_.size(), sizeof(float), widen, offset_of(vector));
  return last_read_;
}

void DeviceGradientEngine::combine(int target, const std::vector<Term>& terms, bool is_scaled) {
  KernelTerms packed{};
  for (const auto& [factor, vector] : terms) {
    packed.vectors.at(packed.count) = vector;
    packed.factors.at(packed.count++) = static_cast<float>(factor);
  }
  combine_(stretches_, vectors_, length_, stretch_, packed, is_scaled ? vectors::scales : -1,
           target);
}

Numbers DeviceGradientEngine::multiply(const std::vector<VectorPair>& pairs) {
  KernelPairs packed{};
  for (const VectorPair& pair : pairs) packed.vectors.at(packed.count++) = pair;
  multiply_(stretches_, vectors_, length_, stretch_, packed,
            shared_.pixels.empty() ? -1 : vectors::ownership, products_);
  std::vector<float> parts(stretches_.groups[0] * pairs.size());
  device_.read(products_, parts);
  Numbers products(pairs.size());
  for (std::size_t i = 0; i < parts.size(); ++i) products[i % pairs.size()] += parts[i];
  return products;
}

}  // namespace beamcl::ptycho
