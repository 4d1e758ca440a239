#include "cdi/average.hpp"

#include <numbers>
#include <numeric>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ops/fft/host_fft.hpp"

namespace beamcl::cdi {
namespace {

using Spectrum = std::vector<Complex>;
using Vector = std::array<double, 3>;

// A pattern does not change if its object moves, turns its phase, or becomes its twin, conj(x(-r)),
// whose spectrum is the conjugate.
class Aligner {
 public:
  explicit Aligner(const Shape& shape) : shape_(shape), fft_(shape) {
    for (const std::size_t length : shape) {
      Numbers& radians = frequencies_.emplace_back();
      for (std::size_t k = 0; k < length; ++k)
        radians.push_back(2 * std::numbers::pi *
                          std::remainder(static_cast<double>(k) / static_cast<double>(length), 1));
    }
  }

  Spectrum spectrum_of(const Array& object) const {
    Spectrum values = to_vector<Complex>(object);
    fft_.forward(values);
    return values;
  }

  Spectrum object_of(Spectrum values) const {
    fft_.inverse(values);
    return values;
  }

  Spectrum aligned(Spectrum spectrum, const Spectrum& reference) const {
    const Match plain = match(spectrum, reference, false);
    const Match twin = match(spectrum, reference, true);
    const bool is_twin = std::abs(twin.overlap) > std::abs(plain.overlap);
    const Match& best = is_twin ? twin : plain;
    const Complex turn = std::polar(1.0, -std::arg(best.overlap));
    with_ramp(best.shift, [&](std::size_t i, const Vector&, Complex ramp) {
      spectrum[i] = (is_twin ? std::conj(spectrum[i]) : spectrum[i]) * ramp * turn;
    });
    return spectrum;
  }

  // Calls action(index, frequency k, exp(i k.shift)).
  template <class Action>
  void with_ramp(const Vector& shift, const Action& action) const {
    std::vector<Spectrum> ramps(shape_.size());
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      for (const double k : frequencies_[axis])
        ramps[axis].push_back(std::polar(1.0, k * shift[axis]));
    }
    for_each_element(shape_, [&](std::size_t i, const auto& at) {
      Vector k{frequencies_[0][at[0]], frequencies_[1][at[1]], 0};
      Complex ramp = ramps[0][at[0]] * ramps[1][at[1]];
      if (shape_.size() == 3)
        std::tie(k[2], ramp) = std::pair(frequencies_[2][at[2]], ramp * ramps[2][at[2]]);
      action(i, k, ramp);
    });
  }

 private:
  struct Match {
    Vector shift{};
    Complex overlap;
  };

  // The correlation's peak, to the nearest pixel and then between pixels.
  Match match(Spectrum product, const Spectrum& reference, bool as_twin) const {
    for (std::size_t i = 0; i < product.size(); ++i)
      product[i] = (as_twin ? std::conj(product[i]) : product[i]) * std::conj(reference[i]);
    const Spectrum correlation = object_of(product);
    auto peak = static_cast<std::size_t>(
        std::ranges::max_element(correlation, {}, [](Complex z) { return std::norm(z); }) -
        correlation.begin());
    Match found;
    for (std::size_t axis = shape_.size(); axis-- > 0; peak /= shape_[axis])
      found.shift[axis] = static_cast<double>(peak % shape_[axis]);
    for (int step = 0; step < 8 && refine(product, found) > 1e-3;) ++step;
    return found;
  }

  // Newton's step on log |overlap|. Gives its length.
  double refine(const Spectrum& product, Match& found) const {
    const std::size_t axes = shape_.size();
    Complex overlap = 0;
    std::array<Complex, 3> first{};
    std::array<std::array<Complex, 3>, 3> second{};
    with_ramp(found.shift, [&](std::size_t i, const Vector& k, Complex ramp) {
      const Complex term = product[i] * ramp;
      overlap += term;
      for (std::size_t a = 0; a < axes; ++a) {
        first[a] += term * k[a];
        for (std::size_t b = 0; b <= a; ++b) second[a][b] += term * (k[a] * k[b]);
      }
    });
    found.overlap = overlap;
    const auto curvature = [&](std::size_t a, std::size_t b) {
      return std::real((second[std::max(a, b)][std::min(a, b)] - first[a] * first[b] / overlap) /
                       overlap);
    };
    // Gauss-Seidel, within half a pixel.
    Vector move{};
    for (std::size_t sweep = 0; sweep < 20 * axes; ++sweep) {
      const std::size_t a = sweep % axes;
      double slope = -std::imag(first[a] / overlap);
      for (std::size_t b = 0; b < axes; ++b) slope -= curvature(a, b) * move[b];
      if (curvature(a, a) > 0) move[a] = std::clamp(move[a] + slope / curvature(a, a), -0.5, 0.5);
    }
    for (std::size_t a = 0; a < axes; ++a) found.shift[a] += move[a];
    return std::hypot(move[0], move[1], move[2]);
  }

  Shape shape_;
  HostFft fft_;
  std::vector<Numbers> frequencies_;
};

// In shells up to half a cycle a pixel: the mean's amplitudes over the measured ones.
void add_transfer_function(const Aligner& aligner, const Shape& shape, const Spectrum& mean,
                           const std::vector<float>& amplitudes, Result& result) {
  const std::size_t shells = std::ranges::min(shape) / 2;
  Numbers transfer(shells + 1);
  Numbers measured(shells + 1);
  aligner.with_ramp({}, [&](std::size_t i, const Vector& k, Complex) {
    const auto shell =
        static_cast<std::size_t>(std::lround(std::sqrt(k[0] * k[0] + k[1] * k[1] + k[2] * k[2]) /
                                             std::numbers::pi * static_cast<double>(shells)));
    if (shell > shells || amplitudes[i] <= 0) return;
    transfer[shell] += std::sqrt(std::norm(mean[i]));
    measured[shell] += amplitudes[i];
  });
  Numbers frequencies(shells + 1);
  std::optional<double> limit;
  double last_measured = 0;
  for (std::size_t shell = 0; shell <= shells; ++shell) {
    frequencies[shell] = static_cast<double>(shell) / static_cast<double>(2 * shells);
    transfer[shell] = measured[shell] > 0 ? transfer[shell] / measured[shell] : NAN;
    if (measured[shell] > 0) last_measured = frequencies[shell];
    if (!limit && transfer[shell] < 1 / std::numbers::e) limit = frequencies[shell];
  }
  result.arrays["prtf"] = to_array(transfer, {shells + 1});
  result.arrays["frequency"] = to_array(frequencies, {shells + 1});
  result.figures["prtf_limit"] = limit.value_or(last_measured);
}

// Periodic, so that an object across the edge has one too.
Shape centre_of_mass(const Shape& shape, const Spectrum& object) {
  std::array<Complex, 3> moments{};
  for_each_element(shape, [&](std::size_t i, const auto& at) {
    for (std::size_t axis = 0; object[i] != 0.0 && axis < shape.size(); ++axis)
      moments[axis] += std::norm(object[i]) * unit_root(at[axis], shape[axis]);
  });
  Shape centre;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const double turns = 1 - std::arg(moments[axis]) / (2 * std::numbers::pi);
    centre.push_back(std::lround(turns * static_cast<double>(shape[axis])) % shape[axis]);
  }
  return centre;
}

// A support that has grown over the whole field fits any pattern, so its size counts against it.
std::vector<std::size_t> best_first(const Array& supports, Numbers errors) {
  parallel_each(errors.size(), [&](std::size_t start) {
    const Array support = slice(supports, start);
    const auto area = static_cast<double>(std::ranges::count(support.values<std::uint8_t>(), 1));
    errors[start] =
        (errors[start] + 1e-6) * area / (static_cast<double>(support.size()) + 1 - area);
  });
  std::vector<std::size_t> order = indices_in({0, errors.size()});
  std::ranges::stable_sort(order, {}, [&](std::size_t start) { return errors[start]; });
  return order;
}

}  // namespace

Result average(const Problem& problem, const std::vector<float>& amplitudes, const Array& objects,
               const Array& supports, const Numbers& errors) {
  const Shape& shape = problem.shape;
  std::vector<std::size_t> order = best_first(supports, errors);
  order.resize(std::max(std::lround(problem.options.keep * static_cast<double>(order.size())), 1L));

  const Aligner aligner(shape);
  const Array best = slice(objects, order[0]);
  const Spectrum reference = aligner.spectrum_of(best);
  Spectrum mean = reference;
  // Each thread holds three spectra.
  const std::size_t at_once =
      std::clamp<std::size_t>((1U << 26U) / problem.pixels(), 1, core_count());
  for (const Range some : pieces({1, order.size() - 1}, at_once)) {
    std::vector<Spectrum> spectra(some.count);
    parallel_each(some.count, [&](std::size_t i) {
      spectra[i] =
          aligner.aligned(aligner.spectrum_of(slice(objects, order[some.first + i])), reference);
    });
    for (const Spectrum& spectrum : spectra)
      std::ranges::transform(mean, spectrum, mean.begin(), std::plus());
  }
  for (Complex& value : mean) value /= static_cast<double>(order.size());

  Result result{{{"errors", to_array(errors, {errors.size()})}},
                {{"error", errors[order[0]]},
                 {"averaged", static_cast<std::int64_t>(order.size())},
                 {"best_start", static_cast<std::int64_t>(order[0])}}};
  add_transfer_function(aligner, shape, mean, amplitudes, result);
  // One start always agrees with itself.
  if (order.size() < 2) result.figures.erase("prtf_limit");
  const Complex turn = std::polar(1.0, -std::arg(mean[0]));
  Spectrum object = aligner.object_of(mean);
  for (Complex& value : object)
    value = problem.options.positive ? std::max(value.real(), 0.0) : value * turn;
  // A given support says where the object belongs.
  const Shape to = middle_of(shape);
  const Shape from = problem.support.empty() ? centre_of_mass(shape, to_vector<Complex>(best)) : to;
  result.arrays["object"] =
      to_array(rolled(object, shape, from, to), shape).converted(DType::complex64);
  result.arrays["support"] =
      to_array(rolled(to_vector<std::uint8_t>(slice(supports, order[0])), shape, from, to), shape);
  return result;
}

}  // namespace beamcl::cdi
