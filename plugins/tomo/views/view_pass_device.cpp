#include "base/elements.hpp"
#include "kernels/tomo/tomo_views.cl.hpp"
#include "tomo/phase/phase_device.hpp"
#include "tomo/views/normaliser.hpp"
#include "tomo/views/view_pass.hpp"

namespace beamcl::tomo {
namespace {

// Pinning host memory is slow, so batches are no larger than it takes to keep the disk busy.
constexpr std::size_t usual_view_batch_bytes = std::size_t{128} << 20;

std::size_t used_planes(const Problem& problem) {
  return problem.phase && problem.phase->is_tie ? 2 : 1;
}

// From raw frames to their chosen rows, on one device.
class ViewWorker {
 public:
  ViewWorker(Device& device, const Problem& problem, std::size_t views, std::size_t batch,
             bool warps)
      : device_(device),
        problem_(problem),
        pixels_(element_count(problem.frame)),
        levels_(device.allocate_copy(std::vector<float>(batch))),
        zingers_(device.allocate(sizeof(cl_uint))),
        program_(device,
                 {{"ZINGER_SPREADS", zinger_spreads},
                  {"ZINGER_SHARE", zinger_share},
                  {"FULL_RING", macro(full_ring)}},
                 {kernels::tomo_views}) {
    const std::size_t planes = used_planes(problem);
    for (std::size_t i = 0; i < planes; ++i)
      normalisers_.emplace_back(device, problem.dtype, problem.frame[0], problem.columns());
    const bool needs_spare = planes > 1 || warps || problem.options.zingers;
    for (std::size_t i = 0; i < planes + (needs_spare ? 1 : 0); ++i)
      images_.push_back(device.allocate(batch * pixels_ * sizeof(float)));
    if (problem.phase) phase_.emplace(device, problem, *problem.phase, batch);
    if (warps) warp_.emplace(device, problem.frame, views);
  }

  void start(const Planes& planes, const Warp& warp) {
    for (std::size_t i = 0; i < normalisers_.size(); ++i)
      normalisers_[i].start(planes[i], !problem_.options.line_integrals);
    device_.zero(zingers_);
    if (warp_) warp_->set(warp);
  }

  // `raw` has the frames of each plane in turn.
  void operator()(const Buffer& raw, Range views, const Buffer& results) {
    const std::size_t group_size = device_.group_size(256);
    for (std::size_t i = 0; i < normalisers_.size(); ++i) {
      const bool has_zingers = problem_.options.zingers;
      normalisers_[i].to_images(raw, i * views.count, views,
                                has_zingers ? images_.back() : images_[i]);
      if (has_zingers)
        remove_zingers_(Grid::covering(pixels_, group_size, views.count), images_.back(),
                        problem_.frame[0], problem_.columns(), images_[i], zingers_);
    }
    std::size_t latest = phase_ ? (*phase_)(images_, views.count, levels_) : 0;
    if (warp_) {
      (*warp_)(images_[latest], views, !problem_.has_line_integrals(), false, images_[1]);
      latest = 1;
    }
    const std::size_t kept = problem_.rows.count * problem_.columns();
    keep_rows_(Grid::covering(kept, group_size, views.count), images_[latest], pixels_,
               problem_.rows.first * problem_.columns(), kept, levels_, results);
  }

  void add_tallies(Tallies& tallies) {
    for (Normaliser& normaliser : normalisers_) normaliser.add_tallies(tallies);
    std::vector<cl_uint> count(1);
    device_.read(zingers_, count);
    tallies.zingers += count[0];
  }

 private:
  Device& device_;
  const Problem& problem_;
  std::size_t pixels_;
  Buffer levels_;
  Buffer zingers_;
  Program program_;
  Kernel remove_zingers_ = program_.kernel("remove_zingers");
  Kernel keep_rows_ = program_.kernel("keep_rows");
  std::vector<Normaliser> normalisers_;
  std::vector<Buffer> images_;
  std::optional<PhaseWorker> phase_;
  std::optional<Warper> warp_;
};

// Batches are even, so that the same two images always share a transform.
class DeviceViewPass final : public ViewPass {
 public:
  DeviceViewPass(const Devices& devices, const Problem& problem, std::size_t views, bool warps)
      : problem_(problem) {
    const std::size_t pixels = element_count(problem.frame);
    const std::size_t padded =
        problem.phase ? problem.frame[0] * problem.phase->least_padded(problem.columns()) : pixels;
    std::size_t room = usual_view_batch_bytes;
    for (const auto& device : devices)
      room = std::min<std::size_t>(room, device->free_memory() / 64);
    const std::size_t batch =
        2 * std::clamp<std::size_t>(room / (padded * sizeof(cl_float2)), 1, 64);
    for (const auto& device : devices) workers_.emplace_back(*device, problem, views, batch, warps);
    batches_.emplace(devices,
                     ThreadedBatches::Load{
                         views, batch, used_planes(problem) * pixels * element_bytes(problem.dtype),
                         problem.rows.count * problem.columns() * sizeof(float)},
                     2);
  }

  bool run(const Planes& planes, const Warp& warp, const ViewSink& sink, Tallies& tallies,
           const GoOn& go_on) override {
    for (ViewWorker& worker : workers_) worker.start(planes, warp);
    const Range all_rows{0, problem_.frame[0]};
    const auto fill = [&](Range views, void* input) {
      for (const CalibratedViews& plane : std::span(planes).first(used_planes(problem_))) {
        read_bands(*plane.frames, views, all_rows, input);
        input =
            static_cast<char*>(input) + views.count * all_rows.count * plane.frames->row_bytes();
      }
    };
    const auto compute = [&](std::size_t device, Range views, const Buffer& input,
                             const Buffer& output) { workers_[device](input, views, output); };
    const auto drain = [&](Range views, const void* output) {
      sink(views, static_cast<const float*>(output));
    };
    const auto outcome = batches_.value().run({fill, compute, drain, go_on});
    for (ViewWorker& worker : workers_) worker.add_tallies(tallies);
    return !outcome.cancelled;
  }

 private:
  const Problem& problem_;
  std::vector<ViewWorker> workers_;
  std::optional<ThreadedBatches> batches_;
};

}  // namespace

std::unique_ptr<ViewPass> make_device_view_pass(const Devices& devices, const Problem& problem,
                                                std::size_t views, bool warps) {
  return std::make_unique<DeviceViewPass>(devices, problem, views, warps);
}

}  // namespace beamcl::tomo
