#include "tomo/products/shell_correlation.hpp"

#include <numbers>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ops/fft/host_fft.hpp"
#include "ops/fft/line_transform.hpp"
#include "physics/half_bit_resolution.hpp"
#include "tomo/products/volume.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t widest_cube = 256;

// Fades over an eighth of the length at either end.
double taper_at(std::size_t index, std::size_t length) {
  const double room = (static_cast<double>(std::min(index, length - 1 - index)) + 0.5) /
                      static_cast<double>(length);
  return std::pow(std::sin(std::numbers::pi / 2 * std::min(8 * room, 1.0)), 2);
}

// Two real volumes, as the parts of a complex one.
class VolumePair {
 public:
  VolumePair(std::size_t slices, std::size_t size)
      : slices_(slices),
        size_(size),
        shape_{smooth_length(slices), smooth_length(size), smooth_length(size)},
        values_(element_count(shape_)) {}

  void take(std::size_t half, Range slices, const Array& images) {
    const auto given = images.values<float>();
    for (std::size_t line = 0; line < slices.count * size_; ++line) {
      auto* target =
          &values_[((slices.first + line / size_) * shape_[1] + line % size_) * shape_[2]];
      for (const float value : given.subspan(line * size_, size_))
        *target++ += half == 0 ? std::complex(value, 0.0F) : std::complex(0.0F, value);
    }
  }

  HalfBitResolution correlate() {
    fade_edges();
    for (std::size_t axis = 0; axis < 3; ++axis) transform(axis);
    // Along the shortest axis, thinner shells would be empty.
    const std::size_t side = std::min(shape_[1], 2 * shape_[0]);
    std::vector<ShellSums> shells(side / 2 + 1);
    const auto frequency = [&](std::size_t axis, std::size_t k) {
      return static_cast<double>(std::min(k, shape_[axis] - k)) / static_cast<double>(shape_[axis]);
    };
    for (std::size_t line = 0; line < shape_[0] * shape_[1]; ++line) {
      const std::size_t z = line / shape_[1], y = line % shape_[1];
      const std::size_t opposite =
          (shape_[0] - z) % shape_[0] * shape_[1] + (shape_[1] - y) % shape_[1];
      const double squares = std::pow(frequency(0, z), 2) + std::pow(frequency(1, y), 2);
      for (std::size_t x = 0; x < shape_[2]; ++x) {
        const std::size_t shell = std::lround(
            static_cast<double>(side) * std::sqrt(squares + frequency(2, x) * frequency(2, x)));
        if (shell >= shells.size()) continue;
        const Complex own = values_[line * shape_[2] + x],
                      mirrored =
                          std::conj(values_[opposite * shape_[2] + (x == 0 ? 0 : shape_[2] - x)]);
        const Complex first = own + mirrored, second = (own - mirrored) * Complex(0, -1);
        ShellSums& sums = shells[shell];
        sums = {sums.cross + first.real() * second.real() + first.imag() * second.imag(),
                sums.first + std::norm(first), sums.second + std::norm(second), sums.count + 1};
      }
    }
    return half_bit_resolution(shells, side);
  }

 private:
  // Cut edges would agree at every frequency.
  void fade_edges() {
    Numbers across(size_);
    for (std::size_t x = 0; x < size_; ++x) across[x] = taper_at(x, size_);
    parallel_each(slices_ * size_, [&](std::size_t line) {
      const double weight = taper_at(line / size_, slices_) * across[line % size_];
      for (std::size_t x = 0; x < size_; ++x)
        values_[(line / size_ * shape_[1] + line % size_) * shape_[2] + x] *=
            static_cast<float>(weight * across[x]);
    });
  }

  void transform(std::size_t axis) {
    const std::size_t length = shape_[axis],
                      stride = element_count(
                          {shape_.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape_.end()});
    const HostFft fft({length});
    parallel_pieces(values_.size() / length, 256, [&](Range lines) {
      std::vector<Complex> line(length);
      for (std::size_t number = lines.first; number < lines.end(); ++number) {
        auto* const first = &values_[number / stride * stride * length + number % stride];
        for (std::size_t i = 0; i < length; ++i) line[i] = first[i * stride];
        fft.forward(line);
        for (std::size_t i = 0; i < length; ++i) first[i * stride] = line[i];
      }
    });
  }

  std::size_t slices_;
  std::size_t size_;
  Shape shape_;
  std::vector<std::complex<float>> values_;
};

}  // namespace

void add_shell_correlation(const Workplace& workplace, const Problem& problem, const Planes& planes,
                           const RotationAxis& axis, const ProgressCallback& progress,
                           Result& result) {
  std::vector<std::size_t> order = indices_in({0, problem.views()});
  std::ranges::stable_sort(order, {}, [&](std::size_t view) { return problem.angles[view]; });
  const std::size_t slices = std::min(problem.rows.count, widest_cube),
                    size = std::min(problem.slice_size(axis.centre), widest_cube);
  VolumePair pair(slices, size);
  for (std::size_t half = 0; half < 2; ++half) {
    std::vector<std::size_t> views;
    RotationAxis own{axis.centre, axis.tilt};
    for (std::size_t i = half; i < order.size(); i += 2) {
      views.push_back(order[i]);
      if (!axis.shifts.empty()) own.shifts.push_back(axis.shifts[order[i]]);
    }
    Problem some = problem.of_views(views);
    some.rows = {problem.rows.first + (problem.rows.count - slices) / 2, slices};
    // Total variation needs slices that hold the whole sample, and correlates what it smooths.
    if (some.options.method == Method::tv) some.options.method = Method::fourier;
    some.options.size = size;
    some.options.circle = false;
    some.options.try_centers.clear();
    Planes halved;
    for (const CalibratedViews& plane : planes) halved.push_back(plane.of_views(views));
    const RowSink take = [&](Range rows, const Array& images) { pair.take(half, rows, images); };
    result.cancelled =
        make_volume({workplace.devices, workplace.spool, {}}, some, halved, own, take, progress)
            .cancelled;
    if (result.cancelled) return;
  }
  if (!problem.processes.is_first_process()) return;
  const auto [table, pixels] = pair.correlate();
  result.arrays["fsc"] = table;
  result.figures["resolution_pixels"] = pixels;
  if (problem.options.pixel_size)
    result.figures["resolution_m"] =
        pixels * *problem.options.pixel_size / problem.options.magnification;
}

}  // namespace beamcl::tomo
