#include "ops/optics/chebyshev_expansion.hpp"

#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl {
namespace {

constexpr std::size_t highest_order = 128;
constexpr std::size_t most_expansion_terms = 100'000;

double node_angle(std::size_t index, std::size_t order) {
  return std::numbers::pi * (static_cast<double>(index) + 0.5) / static_cast<double>(order);
}

// The largest error between the nodes and at the ends, by the barycentric formula.
double interpolation_error(const std::function<Complex(double place)>& function,
                           std::size_t order) {
  std::vector<Complex> values;
  Numbers nodes;
  Numbers weights;
  for (std::size_t i = 0; i < order; ++i) {
    nodes.push_back(std::cos(node_angle(i, order)));
    weights.push_back((i % 2 == 0 ? 1 : -1) * std::sin(node_angle(i, order)));
    values.push_back(function(nodes.back()));
  }
  double worst = 0;
  // Also off the pattern of the nodes, with which an oscillation might keep step.
  for (const double shift : {0.0, 0.19}) {
    for (std::size_t test = 0; test <= order; ++test) {
      const double place = std::cos(std::numbers::pi * (static_cast<double>(test) + shift) /
                                    static_cast<double>(order));
      Complex sum;
      double total = 0;
      for (std::size_t i = 0; i < order; ++i) {
        sum += values[i] * (weights[i] / (place - nodes[i]));
        total += weights[i] / (place - nodes[i]);
      }
      const double error = std::abs(sum / total - function(place));
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
  }
  return worst;
}

// Over the edges along one axis. It stops as soon as it passes `limit`.
double error_along(const std::vector<Interval>& box, std::size_t axis, std::size_t order,
                   std::size_t probes, const ChebyshevExpansion::Function& function, double limit) {
  double worst = 0;
  for (std::size_t corner = 0; corner < std::size_t{1} << box.size(); ++corner) {
    Numbers source;
    bool is_repeat = false;
    for (std::size_t other = 0; other < box.size(); ++other) {
      const bool is_high = (corner >> other & 1) != 0;
      is_repeat |= is_high && (other == axis || box[other].width() == 0);
      source.push_back(is_high ? box[other].high : box[other].low);
    }
    for (std::size_t probe = 0; probe < probes && !is_repeat && worst <= limit; ++probe) {
      const auto along = [&](double place) {
        source[axis] = box[axis].at(place);
        return function(source, probe);
      };
      worst = std::max(worst, interpolation_error(along, order));
    }
  }
  return worst;
}

}  // namespace

std::optional<ChebyshevExpansion> ChebyshevExpansion::fit(const std::vector<Interval>& box,
                                                          std::size_t probes,
                                                          const Function& function,
                                                          double tolerance) {
  ChebyshevExpansion found;
  found.box_ = box;
  auto axes_left = std::ranges::count_if(box, [](const Interval& x) { return x.width() > 0; });
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    std::size_t& order = found.orders_.emplace_back(1);
    if (box[axis].width() == 0) continue;
    const double limit = (tolerance - found.error_) / static_cast<double>(axes_left--);
    double error = error_along(box, axis, order, probes, function, limit);
    while (error > limit) {
      order += 1 + order / 16;
      if (order > highest_order || found.terms() > most_expansion_terms) return std::nullopt;
      error = error_along(box, axis, order, probes, function, limit);
    }
    found.error_ += error;
  }
  return found;
}

std::size_t ChebyshevExpansion::terms() const {
  return element_count(orders_);
}

Numbers ChebyshevExpansion::node(std::size_t term) const {
  Numbers source;
  for (std::size_t axis = 0; axis < box_.size(); term /= orders_[axis++]) {
    source.push_back(box_[axis].at(std::cos(node_angle(term % orders_[axis], orders_[axis]))));
  }
  return source;
}

ChebyshevExpansion::Weights ChebyshevExpansion::upload(
    Device& device, std::size_t sources, bool in_double,
    const std::function<double(std::size_t source, std::size_t axis)>& value) const {
  std::vector<cl_int> orders;
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < box_.size(); ++axis) {
    if (orders_[axis] == 1) continue;
    orders.push_back(static_cast<cl_int>(orders_[axis]));
    axes.push_back(axis);
  }
  orders.push_back(0);
  const auto place = [&](std::size_t i) {
    const std::size_t axis = axes[i / sources];
    return 2 * (value(i % sources, axis) - box_[axis].low) / box_[axis].width() - 1;
  };
  const std::size_t count = axes.size() * sources;
  Buffer places = device.allocate(count * (in_double ? sizeof(double) : sizeof(float)));
  in_double ? device.write_each<double>(places, count, place)
            : device.write_each<float>(places, count, place);
  return {device.allocate_copy(orders), std::move(places)};
}

}  // namespace beamcl
