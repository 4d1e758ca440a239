#include "ptycho/analysis/levelling.hpp"

#include <algorithm>
#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "ptycho/analysis/unwrapping.hpp"

namespace beamcl::ptycho {
namespace {

using Single = std::complex<float>;

// Of the coverage at the typical photon.
constexpr double lit_share = 0.02;
constexpr double well_lit_share = 0.3;
// Large patches average the noise, and small ones fit between fine structures.
constexpr std::array<std::size_t, 2> patch_sides{6, 3};

class Leveller {
 public:
  Leveller(const Array& slices, const Array& coverage)
      : rows_(slices.shape()[1]),
        columns_(slices.shape()[2]),
        coverage_(coverage.values<float>()),
        typical_(std::inner_product(coverage_.begin(), coverage_.end(), coverage_.begin(), 0.0,
                                    std::plus(), std::multiplies<double>()) /
                 std::accumulate(coverage_.begin(), coverage_.end(), 1e-300)),
        is_lit_(coverage.size()),
        phase_(coverage.size()),
        amplitude_(coverage.size(), 1) {
    for (std::size_t i = 0; i < is_lit_.size(); ++i)
      is_lit_[i] = coverage_[i] > lit_share * typical_ ? 1 : 0;
    for (std::size_t i = 0; i < slices.shape()[0]; ++i) add_slice(slice(slices, i));
  }

  Levelled level(const Numbers& boxes, bool is_electron) const {
    std::vector<Patch> air = given_air(boxes);
    std::size_t side = 1;
    for (std::size_t i = 0; i < patch_sides.size() && boxes.empty() && air.empty(); ++i) {
      side = patch_sides[i];
      air = find_air(patches({0, rows_}, {0, columns_}, side, well_lit_share), is_electron);
    }
    const auto well_lit = std::ranges::count_if(
        coverage_, [&](float own) { return own > well_lit_share * typical_; });
    Gauge fine{.plane =
                   fit_plane(air.empty() ? patches({0, rows_}, {0, columns_}, 3, lit_share) : air)};
    if (!air.empty()) {
      double sum = 0, weights = 0;
      for (const Patch& patch : air) {
        sum += patch.weight * patch.amplitude;
        weights += patch.weight;
      }
      if (sum > 0) fine.scale = sum / weights;
    }
    Levelled result{.gauge = {fine.scale,
                              {rough_.plane.offset + fine.plane.offset,
                               {rough_.plane.slope[0] + fine.plane.slope[0],
                                rough_.plane.slope[1] + fine.plane.slope[1]}}},
                    .phase = Array(DType::float32, {rows_, columns_}),
                    .amplitude = Array(DType::float32, {rows_, columns_}),
                    .air_fraction = std::min(static_cast<double>(air.size() * side * side) /
                                                 static_cast<double>(well_lit + 1),
                                             1.0)};
    const auto phase = result.phase.values<float>(), amplitude = result.amplitude.values<float>();
    for (std::size_t row = 0, i = 0; row < rows_; ++row) {
      for (std::size_t column = 0; column < columns_; ++column, ++i) {
        const double height =
            fine.plane.at({static_cast<double>(row), static_cast<double>(column)});
        phase[i] = is_lit_[i] != 0 ? static_cast<float>(phase_[i] - height) : 0;
        amplitude[i] = is_lit_[i] != 0 ? static_cast<float>(amplitude_[i] / fine.scale) : 1;
      }
    }
    return result;
  }

 private:
  void add_slice(const Array& object) {
    const Gauge own{.plane = mean_plane(object.values<Single>())};
    rough_.plane.offset += own.plane.offset;
    for (std::size_t axis = 0; axis < 2; ++axis) rough_.plane.slope[axis] += own.plane.slope[axis];
    const Array turned = own.applied_to_object(object);
    const auto values = turned.values<Single>();
    std::vector<float> phase(values.size());
    parallel_for(values.size(), [&](Range some) {
      for (std::size_t i = some.first; i < some.end(); ++i) {
        if (is_lit_[i] == 0) continue;
        phase[i] = std::arg(values[i]);
        amplitude_[i] *= std::sqrt(std::norm(values[i]));
      }
    });
    unwrap(phase, is_lit_, columns_);
    std::ranges::transform(phase_, phase, phase_.begin(), std::plus());
  }

  // From the products of neighbours, which need no unwrapping.
  Plane mean_plane(std::span<const Single> object) const {
    std::array<Complex, 2> turns{};
    for (std::size_t i = 0; i + columns_ < object.size(); ++i) {
      const Single weighted = coverage_[i] / static_cast<float>(typical_) * std::conj(object[i]);
      turns[0] += weighted * object[i + columns_];
      turns[1] += weighted * object[i + 1];
    }
    Plane plane{0, {std::arg(turns[0]), std::arg(turns[1])}};
    Complex mean;
    for (std::size_t i = 0; i < object.size(); i += 61) {
      const std::size_t row = i / columns_;
      mean +=
          Complex(object[i]) * double{coverage_[i]} *
          std::polar(1.0, -plane.at({static_cast<double>(row), static_cast<double>(i % columns_)}));
    }
    plane.offset = std::arg(mean);
    return plane;
  }

  // The squares of this side whose every pixel has such a share of the typical coverage.
  std::vector<Patch> patches(Range rows, Range columns, std::size_t side, double share) const {
    std::vector<Patch> found;
    const auto pixels = static_cast<double>(side * side);
    for (std::size_t top = rows.first; top + side <= std::min(rows.end(), rows_); top += side) {
      for (std::size_t left = columns.first; left + side <= std::min(columns.end(), columns_);
           left += side) {
        const double middle = static_cast<double>(side - 1) / 2;
        Patch patch{{static_cast<double>(top) + middle, static_cast<double>(left) + middle},
                    0,
                    0,
                    HUGE_VAL};
        for (std::size_t row = top; row < top + side; ++row) {
          for (std::size_t i = row * columns_ + left; i < row * columns_ + left + side; ++i) {
            patch.phase += phase_[i] / pixels;
            patch.amplitude += amplitude_[i] / pixels;
            patch.weight = std::min<double>(patch.weight, coverage_[i]);
          }
        }
        if (patch.weight > share * typical_) found.push_back(patch);
      }
    }
    return found;
  }

  std::vector<Patch> given_air(const Numbers& boxes) const {
    std::vector<Patch> air;
    const std::vector<std::size_t> at(boxes.begin(), boxes.end());
    for (std::size_t i = 0; i < at.size(); i += 4)
      std::ranges::copy(patches({at[i], at[i + 2]}, {at[i + 1], at[i + 3]}, 1, lit_share),
                        std::back_inserter(air));
    return air;
  }

  std::size_t rows_;
  std::size_t columns_;
  std::span<const float> coverage_;
  double typical_;
  // What is taken off before unwrapping.
  Gauge rough_;
  std::vector<std::uint8_t> is_lit_;
  std::vector<float> phase_;
  std::vector<float> amplitude_;
};

}  // namespace

Gauge Gauge::without_ramp(const Shape& shape) const {
  return {scale,
          {plane.at({static_cast<double>(shape[0]) / 2, static_cast<double>(shape[1]) / 2})}};
}

Array Gauge::applied_to_object(const Array& object) const {
  const std::size_t columns = object.shape()[1];
  std::vector<Complex> across(columns);
  for (std::size_t column = 0; column < columns; ++column)
    across[column] = std::polar(1 / scale, -plane.slope[1] * static_cast<double>(column));
  Array result(DType::complex64, object.shape());
  const auto from = object.values<Single>();
  const auto to = result.values<Single>();
  parallel_for(object.shape()[0], [&](Range rows) {
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      const Complex down = std::polar(1.0, -plane.at({static_cast<double>(row), 0}));
      for (std::size_t column = 0, i = row * columns; column < columns; ++column, ++i)
        to[i] = Single(Complex(from[i]) * down * across[column]);
    }
  });
  return result;
}

void Gauge::apply_to_probe(std::vector<Complex>& modes, std::size_t rows,
                           std::size_t columns) const {
  for (std::size_t i = 0; i < modes.size(); ++i) {
    const std::size_t row = i / columns % rows;
    modes[i] *=
        std::polar(scale, plane.at({static_cast<double>(row), static_cast<double>(i % columns)}));
  }
}

Levelled level(const Array& slices, const Array& coverage, const Numbers& air, bool is_electron) {
  return Leveller(slices, coverage).level(air, is_electron);
}

Array levelled_slices(const Array& slices, const Array& coverage, const Gauge& gauge) {
  Array result = slices.converted(DType::complex64);
  const std::size_t count = slices.shape()[0];
  const auto light = coverage.values<float>();
  std::vector<Complex> means(count);
  Complex product = std::polar(1 / gauge.scale, -gauge.plane.offset);
  for (std::size_t i = 0; i < count; ++i) {
    const auto values = result.values<Single>().subspan(i * light.size(), light.size());
    for (std::size_t k = 0; k < values.size(); ++k) means[i] += Complex(values[k] * light[k]);
    means[i] /= std::accumulate(light.begin(), light.end(), 1e-300);
    if (means[i] == 0.0) means[i] = 1;
    product *= means[i];
  }
  for (std::size_t i = 0; i < count; ++i) {
    const Single factor(std::pow(product, 1 / static_cast<double>(count)) / means[i]);
    for (Single& value : result.values<Single>().subspan(i * light.size(), light.size()))
      value *= factor;
  }
  return result;
}

}  // namespace beamcl::ptycho
