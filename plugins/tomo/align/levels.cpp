#include "tomo/align/levels.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t least_matched_columns = 32;
constexpr std::size_t most_matched_columns = 1024;
constexpr std::size_t most_matched_samples = std::size_t{1} << 29;
// Of the densest line integral.
constexpr double most_air = 0.2;
constexpr double most_air_spread = 0.12;
constexpr double dense_share = 0.1;

Shape bin_for(const Shape& frame, std::size_t across) {
  std::size_t down = across;
  while (down > 1 && frame[0] / down < least_matched_rows) down /= 2;
  return {down, across};
}

Shape finest_bin(const Devices& devices, const Problem& problem) {
  for (std::size_t across = 1;; across *= 2) {
    Shape bin = bin_for(problem.frame, across);
    const Shape frame{problem.frame[0] / bin[0], problem.columns() / across};
    const auto [all, largest] = matcher_bytes(problem.views(), frame);
    const bool fits = devices.empty() || (all <= devices[0]->fillable_memory() / 2 &&
                                          largest <= devices[0]->info().max_allocation);
    if (frame[1] < 2 * least_matched_columns || (fits && frame[1] <= most_matched_columns &&
                                                 largest <= most_matched_samples * sizeof(float)))
      return bin;
  }
}

// What each view's first and last columns show.
struct Sides {
  Numbers air;
  bool is_isolated;
};

Sides sides_of(const BinnedViews& views, double densest) {
  const std::size_t columns = views.frame()[1];
  Sides sides{};
  Numbers spreads;
  for (std::size_t view = 0; view < views.views(); ++view) {
    const Array image = slice(views.values, view);
    const auto values = image.values<float>();
    Numbers edges;
    // Means over a few rows, against noise.
    for (const Range rows : pieces({0, views.frame()[0]}, 4)) {
      for (const std::size_t column : {std::size_t{0}, columns - 1}) {
        double& mean = edges.emplace_back();
        for (std::size_t row = rows.first; row < rows.end(); ++row)
          mean += values[row * columns + column] / static_cast<double>(rows.count);
      }
    }
    sides.air.push_back(quantile(edges, 0.3));
    spreads.push_back(quantile(edges, 0.9) - quantile(edges, 0.1));
  }
  sides.is_isolated = std::abs(median(sides.air)) < most_air * densest &&
                      quantile(spreads, 0.7) < most_air_spread * densest;
  return sides;
}

// A phase is negative where matter is, and serves as well with its sign changed.
void level_against_air(AlignmentLevels& levels) {
  const Numbers coarse = to_vector<double>(levels.binnings[0].values);
  const double highest = quantile(coarse, 0.995), lowest = quantile(coarse, 0.005);
  const float sign = -lowest > highest ? -1 : 1;
  const Sides sides = sides_of(levels.binnings[0], std::max(highest, -lowest));
  levels.is_isolated = sides.is_isolated;
  levels.is_positive = std::min(highest, -lowest) < 0.3 * std::max(highest, -lowest);
  for (BinnedViews& views : levels.binnings) {
    parallel_each(views.views(), [&](std::size_t view) {
      Array image = slice(views.values, view);
      const auto air = static_cast<float>(sides.is_isolated ? sides.air[view] : 0);
      for (float& value : image.values<float>()) value = sign * (value - air);
    });
  }
}

}  // namespace

AlignmentLevels read_levels(const Workplace& workplace, const Problem& problem,
                            const Planes& planes, const GoOn& go_on) {
  Problem whole = problem.alone();
  whole.rows = {0, problem.frame[0]};
  const Shape bin = finest_bin(workplace.devices, whole);
  BinnedViews finest{bin, Array(DType::float32, {problem.views(), problem.frame[0] / bin[0],
                                                 problem.columns() / bin[1]})};
  const auto store = [&](Range views, const float* values) {
    parallel_each(views.count, [&](std::size_t i) {
      Array image(DType::float32, problem.frame);
      const std::span own(values + i * image.size(), image.size());
      std::ranges::transform(own, image.values<float>().begin(), [&](float value) {
        return problem.has_line_integrals() ? value : -std::log(std::max(value, 1e-3F));
      });
      bin_frames(std::make_shared<ArrayFrames>(image, ""), bin)
          ->read(0, slice(finest.values, views.first + i).data());
    });
  };
  Planes lit = planes;
  if (!problem.options.line_integrals) lit[0] = with_lit_views(lit[0], {});
  Tallies ignored;
  if (!make_view_pass(workplace.devices, whole, problem.views(), false)
           ->run(lit, {}, store, ignored, go_on))
    return {};
  AlignmentLevels levels{{finest}};
  while (levels.binnings[0].frame()[1] >= 2 * least_matched_columns) {
    const BinnedViews fine = levels.binnings[0];
    const Shape step = bin_for(fine.frame(), 2);
    levels.binnings.insert(
        levels.binnings.begin(),
        {{fine.bin[0] * step[0], fine.bin[1] * 2},
         read_stack({{bin_frames(std::make_shared<ArrayFrames>(fine.values, ""), step)}})});
  }
  level_against_air(levels);
  return levels;
}

std::vector<Shift> centres_of_mass(const BinnedViews& views) {
  const double floor = dense_share * quantile(to_vector<double>(views.values), 0.995);
  const std::size_t columns = views.frame()[1];
  std::vector<Shift> centres(views.views());
  for (std::size_t view = 0; view < centres.size(); ++view) {
    const Numbers values = to_vector<double>(slice(views.values, view));
    double mass = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double own = std::max(values[i] - floor, 0.0);
      const std::array place{i / columns, i % columns};
      mass += own;
      for (std::size_t axis = 0; axis < 2; ++axis)
        centres[view][axis] +=
            own *
            ((static_cast<double>(place[axis]) + 0.5) * static_cast<double>(views.bin[axis]) - 0.5);
    }
    for (double& sum : centres[view]) sum /= mass;
  }
  return centres;
}

}  // namespace beamcl::tomo
