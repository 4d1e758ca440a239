#include "ops/optics/wave_sums.hpp"

#include <bit>
#include <mutex>

#include "base/double_double.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/optics/phase.cl.hpp"

namespace beamcl {
namespace {

// Below this tolerance, floats will not do for amplitudes and sums.
constexpr double least_mixed_tolerance = 2e-6;
// The rms error of one term in floats, and how many times that the worst pixel may have.
constexpr double float_term_error = 3e-7;
constexpr double worst_of_many = 3;
// fraction() in phase.cl holds no more.
constexpr double most_mixed_turns = 1 << 27;
constexpr std::size_t longest_series = 12;
constexpr std::size_t largest_gather_group = 256;
constexpr std::size_t values_per_thread = 1 << 14;

double nominal_speed(const Device& device) {
  return (device.is_cpu() ? 6e8 : 6e9) * static_cast<double>(device.info().compute_units);
}

// Infinite if any value is not finite.
double largest_power(std::span<const Complex> values) {
  double most = 0;
  for (const Complex& z : values) {
    const double power = z.real() * z.real() + z.imag() * z.imag();
    if (!(power <= most)) most = std::isnan(power) ? HUGE_VAL : power;
  }
  return most;
}

}  // namespace

double peak_of(std::span<const Complex> field) {
  Numbers found(field.size() / values_per_thread + 1);
  parallel_pieces(field.size(), values_per_thread, [&](Range part) {
    found[part.first / values_per_thread] = largest_power(field.subspan(part.first, part.count));
  });
  return std::sqrt(std::ranges::max(found));
}

WavePrecision::WavePrecision(const Device& device, double tolerance, double depth_turns,
                             double largest_u)
    : tolerance(tolerance), paired(!device.info().fp64) {
  if (paired && tolerance < least_mixed_tolerance) {
    fail<DeviceError>("a tolerance below {:g} needs fp64, which device {} lacks",
                      least_mixed_tolerance, device.info().id);
  }
  const double turns = depth_turns * excess(largest_u);
  in_double = !paired && (tolerance < least_mixed_tolerance || turns > most_mixed_turns);
  phase_rounding = 2 * std::numbers::pi * turns * (paired ? 1e-14 : 2e-16);
  // The series alternates, and no coefficient after the second is above 1/16.
  for (std::size_t terms = longest_series; terms >= 2 && largest_u < 1; --terms) {
    const double rest = 2 * std::numbers::pi * depth_turns * std::pow(largest_u, terms + 1) / 16;
    if (rest <= tolerance / 50) series_terms = terms;
  }
}

std::string WavePrecision::name() const {
  if (paired) return "paired floats";
  return in_double ? "double" : "mixed";
}

void WavePrecision::warn_of_rounding(const Log& log, const TermSizes& sizes, double peak) const {
  const double term_error = std::hypot(phase_rounding, in_double ? 2e-16 : float_term_error);
  const double error = worst_of_many * term_error * sizes.root_sum_of_squares / peak;
  if (!(error > tolerance)) return;
  const bool double_helps = !in_double && (paired || phase_rounding < float_term_error);
  log.warn("rounding may reach {:.1e} of the peak, more than the tolerance: {}{}", error,
           term_error > 2 * float_term_error || in_double ? "the phases span too many turns"
                                                          : "little light falls here",
           double_helps ? "; a tolerance of 1e-6 selects double precision" : "");
}

std::pair<DType, double> WavePrecision::transform_accuracy(const TermSizes& sizes) const {
  // A spot outside may be as bright as the sum of the terms, and the window as dark as speckle.
  const double contrast = sizes.sum > 0 ? sizes.sum / sizes.root_sum_of_squares : 1;
  const double wanted = tolerance / (4 * contrast);
  constexpr double least_single = 2e-6;
  if (paired || (!in_double && wanted >= least_single)) {
    return {DType::complex64, std::max(wanted, least_single)};
  }
  return {DType::complex128, std::max(wanted, 1e-13)};
}

Program WavePrecision::build(Device& device, Defines defines,
                             std::vector<bcl_source> sources) const {
  defines.merge(Defines{{"PAIRED", paired},
                        {"DOUBLE", in_double},
                        {"SERIES_TERMS", macro(series_terms)},
                        {"LARGEST_GATHER_GROUP", macro(largest_gather_group)}});
  defines["NATIVE_SINE"] =
      !std::get<bool>(defines["DOUBLE"]) && has_close_native_sine(device.info());
  sources.insert(sources.begin(), {kernels::complex, kernels::phase});
  return {device, defines, sources};
}

double as_two_floats(double value) {
  // Volatile, since GCC 12 drops the rounding when it vectorises the two conversions.
  const volatile auto high = static_cast<float>(value);
  return std::bit_cast<double>(std::array<float, 2>{high, static_cast<float>(value - high)});
}

Buffer WavePrecision::upload(Device& device, Numbers values) const {
  for (double& value : values) value = stored(value);
  return device.allocate_copy(values);
}

double WavePrecision::pairs_per_second(const Device& device) const {
  return nominal_speed(device) / (in_double || paired ? 4 : 1);
}

double transform_seconds(const Device& device, std::size_t points, std::size_t modes) {
  return 3e-5 + 200 * static_cast<double>(points + modes) / nominal_speed(device);
}

std::vector<Range> share_by_speed(const Devices& devices, std::size_t count) {
  Numbers speeds;
  for (const auto& device : devices) speeds.push_back(nominal_speed(*device));
  return split_by_speed(count, speeds, std::vector(devices.size(), count));
}

WaveTotals::WaveTotals(Device& device, const WavePrecision& precision, Shape shape)
    : device_(&device),
      paired_(precision.paired),
      shape_(std::move(shape)),
      buffer_(device.allocate(element_count(shape_) * sizeof(Complex))) {}

double WaveTotals::read(std::span<Complex> target, double scale) {
  const auto value_of = [&](double stored) {
    const auto [high, low] = std::bit_cast<std::array<float, 2>>(stored);
    return scale * (paired_ ? static_cast<double>(high) + low : stored);
  };
  std::mutex mutex;
  double most = 0;
  device_->read_items(buffer_, target.size(), sizeof(Complex), [&](Range some, const void* place) {
    const auto* const stored = static_cast<const Complex*>(place);
    for (std::size_t i = 0; i < some.count; ++i)
      target[some.first + i] = {value_of(stored[i].real()), value_of(stored[i].imag())};
    const double own = largest_power(target.subspan(some.first, some.count));
    const std::lock_guard lock(mutex);
    most = std::max(most, own);
  });
  return std::sqrt(most);
}

PartialSums::PartialSums(Device& device, const WavePrecision& precision, const Program& program,
                         Shape padded, std::size_t sources, std::size_t source_bytes)
    : padded_(std::move(padded)),
      group_size_(device.group_size(largest_gather_group)),
      gather_(program.kernel("gather_parts")) {
  const std::size_t pixels = padded_[0] * padded_[1];
  const std::size_t bytes = element_count(padded_) * (precision.in_double ? 16 : 8);
  // Many parts fill a GPU when the image is small. A CPU would rather stay in its cache.
  const std::size_t room =
      std::min<std::uint64_t>({(device.is_cpu() ? 16U : 512U) << 20, device.free_memory() / 4,
                               device.info().max_allocation});
  const auto in_short_launch =
      static_cast<std::size_t>(0.1 * precision.pairs_per_second(device)) / pixels;
  part_size_ = std::clamp<std::size_t>(std::min(in_short_launch, room / (source_bytes + 1)), 64,
                                       device.is_cpu() ? 1024 : 512) /
               32 * 32;
  parts_ = std::min({room / (bytes + part_size_ * source_bytes), in_short_launch / part_size_,
                     ceil_div(sources, part_size_), std::size_t{4096}});
  parts_ = std::max<std::size_t>(parts_, 1);
  buffer_ = device.allocate(parts_ * bytes);
}

void PartialSums::add_to(const WaveTotals& totals, std::size_t parts) {
  const Shape& shape = totals.shape();
  // Each has 16 parts or more, and 16 pixels side by side.
  const std::size_t sharers =
      std::bit_floor(std::max<std::size_t>(std::min(parts, group_size_) / 16, 1));
  gather_(Grid::covering(shape[0] * shape[1] * sharers, group_size_, 2 * shape[2]), buffer_, parts,
          sharers, 2 * shape[2], shape[0], shape[1], padded_[0], padded_[1], totals.buffer());
}

}  // namespace beamcl
