#include <bit>
#include <numbers>

#include "device/program.hpp"
#include "kernels/trace/trace_elements.cl.hpp"
#include "kernels/trace/trace_lanes.cl.hpp"
#include "kernels/trace/trace_rays.cl.hpp"
#include "kernels/trace/trace_source.cl.hpp"
#include "kernels/trace/trace_surfaces.cl.hpp"
#include "physics/constants.hpp"
#include "trace/steps.hpp"
#include "trace/tracer.hpp"

namespace beamcl::trace {
namespace {

// In one launch, for each compute unit.
constexpr std::size_t steps_per_unit = std::size_t{1} << 21;
constexpr std::uint64_t most_bins_bytes = 1 << 30;
constexpr std::size_t most_stored_rays = std::size_t{1} << 16;

template <class To, class From>
RayOf<To> converted(const RayOf<From>& ray) {
  const auto pair = [](const auto& own) {
    return std::array{static_cast<To>(own[0]), static_cast<To>(own[1])};
  };
  return {pair(ray.place),
          pair(ray.direction),
          {std::complex<To>(ray.field[0]), std::complex<To>(ray.field[1])},
          pair(ray.footprint),
          static_cast<To>(ray.detuning),
          static_cast<To>(ray.path)};
}

std::uint32_t bits_of(double value) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

// These two are as trace_source.cl has them.
std::vector<std::uint32_t> source_words(const Setup& setup) {
  const beamline::Source& source = setup.beamline.source;
  std::vector<std::uint32_t> words;
  for (const Pair& pair : {source.size, source.width, source.divergence, source.fan})
    words.insert(words.end(), {bits_of(pair[0]), bits_of(pair[1])});
  for (const std::uint64_t word :
       {setup.seed, setup.seed >> 32, std::uint64_t{setup.cell_limits.size()},
        std::uint64_t{source.undulator.has_value()}})
    words.push_back(static_cast<std::uint32_t>(word));
  return words;
}

std::vector<std::uint32_t> cell_words(const Setup& setup) {
  std::vector<std::uint32_t> words(setup.cell_limits.empty() ? 1 : 0);
  for (std::size_t i = 0; i < setup.cell_limits.size(); ++i) {
    const beamline::SourceCell& cell = setup.beamline.source.cells[i];
    words.insert(words.end(),
                 {setup.cell_limits[i], bits_of(cell.detuning), bits_of(cell.detuning_width),
                  bits_of(cell.angle), bits_of(cell.angle_width), bits_of(cell.vertical)});
  }
  return words;
}

class DeviceTracer final : public Tracer {
 public:
  DeviceTracer(Device& device, const Setup& setup, const DeviceSteps& steps)
      : device_(device),
        setup_(setup),
        group_size_(device.is_cpu() ? 1 : device.group_size(64)),
        lanes_(device.is_cpu() ? 8 : 1),
        batch_(setup.given.empty()
                   ? round_up(std::min<std::size_t>(
                                  steps_per_unit * device.info().compute_units / steps.steps.size(),
                                  std::min<std::size_t>(device.fillable_memory(), 1 << 27)) +
                                  1,
                              block)
                   : most_stored_rays),
        source_(device.allocate_copy(source_words(setup))),
        cells_(device.allocate_copy(cell_words(setup))),
        steps_(device.allocate_copy(steps.steps)),
        tables_(device.allocate_copy(steps.tables)),
        moments_(device.allocate(batch_ / block * Tally::moment_count * sizeof(float))),
        program_(device,
                 {{"TABLE_POINTS", macro(ConstantsTable::points)},
                  {"LEAST_POWER", least_power},
                  {"BLOCK", macro(block)},
                  {"RAY_LANES", macro(lanes_)},
                  {"SETS_AT_ONCE", macro(device.is_cpu() ? 4 : 1)},
                  {"HAS_OWN_BINS", device.is_cpu()}},
                 {kernels::trace_lanes, kernels::trace_source, kernels::trace_elements,
                  kernels::trace_surfaces, kernels::trace_rays}) {}

  std::size_t batch() const override { return batch_; }

  std::vector<Ray> rays(Range numbers, std::size_t elements) override {
    std::vector<Ray> all;
    all.reserve(numbers.count);
    for (const Range some : pieces(numbers, most_stored_rays)) {
      std::vector<RayOf<float>> own(some.count);
      const Buffer stored = device_.allocate(own.size() * sizeof(own[0]));
      launch(keep_, ceil_div(some.count, lanes_), some, elements, stored);
      device_.read(stored, own);
      std::ranges::transform(own, std::back_inserter(all), converted<double, float>);
    }
    return all;
  }

  void start(const Windows& windows) override {
    windows_ = windows;
    sums_ = {};
    bins_ = {};
    const std::size_t bytes = (windows.points + 1) * windows.points * sizeof(cl_ulong);
    // A CPU's cores would queue for the bins of a focus, so each counts in its own.
    copies_ = !device_.is_cpu() ? 1
                                : std::clamp<std::size_t>(
                                      std::min({device_.fillable_memory() / 2,
                                                device_.info().max_allocation, most_bins_bytes}) /
                                          bytes,
                                      1, device_.info().compute_units);
    bins_ = device_.allocate(copies_ * bytes);
    device_.zero(bins_);
  }

  void count(Range numbers) override {
    std::array<float, 4> centre{}, scale{0, 0, 0, static_cast<float>(windows_.counts_for_power)};
    for (std::size_t i = 0; i < 3; ++i)
      std::tie(centre[i], scale[i]) = std::pair(windows_.centre[i], 1 / windows_.width[i]);
    const std::size_t blocks = ceil_div(numbers.count, block);
    launch(count_, device_.is_cpu() ? copies_ : blocks, numbers,
           setup_.beamline.elements.size() + 1, centre, scale, windows_.points, bins_, moments_);
    std::vector<float> moments(blocks * Tally::moment_count);
    device_.read(moments_, moments);
    for (std::size_t i = 0; i < moments.size(); ++i) sums_[i % sums_.size()] += moments[i];
  }

  Tally finish() override {
    std::vector<std::uint64_t> bins(bins_.bytes() / sizeof(cl_ulong));
    device_.read(bins_, bins);
    const std::size_t count = bins.size() / copies_;
    for (std::size_t i = count; i < bins.size(); ++i) bins[i % count] += bins[i];
    bins.resize(count);
    return {sums_, Numbers(bins.begin(), bins.end())};
  }

 private:
  template <class... More>
  void launch(Kernel& kernel, std::size_t items, Range numbers, std::size_t elements,
              const More&... more) {
    std::vector<RayOf<float>> own;
    if (!setup_.given.empty())
      std::ranges::transform(std::span(setup_.given).subspan(numbers.first, numbers.count),
                             std::back_inserter(own), converted<float, double>);
    const Buffer given = own.empty() ? Buffer() : device_.allocate_copy(own);
    const auto [lowest, highest] = setup_.detunings;
    const std::array<float, 4> light{
        static_cast<float>(2 * std::numbers::pi * setup_.beamline.source.spectrum.kev / metre_kev),
        static_cast<float>(lowest),
        static_cast<float>(highest > lowest ? (ConstantsTable::points - 1) / (highest - lowest)
                                            : 0)};
    const std::array first{static_cast<std::uint32_t>(numbers.first),
                           static_cast<std::uint32_t>(numbers.first >> 32)};
    kernel(Grid::covering(items, group_size_), source_, cells_, given, steps_, tables_, light,
           elements, first, numbers.count, more...);
  }

  Device& device_;
  const Setup& setup_;
  std::size_t group_size_;
  std::size_t lanes_;
  std::size_t batch_;
  Buffer source_;
  Buffer cells_;
  Buffer steps_;
  Buffer tables_;
  Buffer moments_;
  Buffer bins_;
  std::size_t copies_ = 1;
  Program program_;
  Kernel keep_ = program_.kernel("keep_rays");
  Kernel count_ = program_.kernel("count_rays");
  Windows windows_{};
  std::array<double, Tally::moment_count> sums_{};
};

}  // namespace

std::unique_ptr<Tracer> make_device_tracer(Device& device, const Setup& setup) {
  return std::make_unique<DeviceTracer>(device, setup, DeviceSteps(setup));
}

}  // namespace beamcl::trace
