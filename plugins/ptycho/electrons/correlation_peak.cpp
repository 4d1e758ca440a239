#include "ptycho/electrons/correlation_peak.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace beamcl::ptycho {

double correlation_at(const std::vector<Complex>& spectrum, const Shape& size,
                      const RowColumn& place) {
  std::vector<Complex> across;
  for (std::size_t k = 0; k < size[1]; ++k)
    across.push_back(std::polar(1.0, 2 * std::numbers::pi * frequency(k, size[1]) * place[1]));
  Complex sum;
  for (std::size_t k = 0; k < size[0]; ++k) {
    sum += std::polar(1.0, 2 * std::numbers::pi * frequency(k, size[0]) * place[0]) *
           std::inner_product(across.begin(), across.end(), &spectrum[k * size[1]], Complex());
  }
  return sum.real();
}

RowColumn peak_near(const std::vector<Complex>& spectrum, const Shape& size, RowColumn place) {
  double best = correlation_at(spectrum, size, place);
  for (int halvings = 1; halvings < 10;) {
    const double step = std::ldexp(1, -halvings), before = best;
    for (const RowColumn move : {RowColumn{step, 0}, {-step, 0}, {0, step}, {0, -step}}) {
      const RowColumn next{place[0] + move[0], place[1] + move[1]};
      const double own = correlation_at(spectrum, size, next);
      if (own > best) std::tie(best, place) = std::pair(own, next);
    }
    halvings += best > before ? 0 : 1;
  }
  return place;
}

RowColumn highest_place(std::vector<Complex> spectrum, const Shape& size) {
  HostFft(size).inverse(spectrum);
  std::pair<double, RowColumn> best;
  for (std::size_t i = 0; i < spectrum.size(); ++i) {
    const RowColumn share{frequency(i / size[1], size[0]), frequency(i % size[1], size[1])};
    best = std::max(
        best, {spectrum[i].real() * (1 - std::hypot(share[0], share[1])),
               {share[0] * static_cast<double>(size[0]), share[1] * static_cast<double>(size[1])}});
  }
  return best.second;
}

}  // namespace beamcl::ptycho
