#include "tomo/views/calibrated_views.hpp"

#include <cmath>

#include "base/elements.hpp"

namespace beamcl::tomo {
namespace {

// NaN if no known sample is near enough.
double filled_value(std::span<const double> line, std::size_t column) {
  std::array<double, 2> values{NAN, NAN}, distances{};
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t distance = 1; distance <= fill_reach && std::isnan(values[side]); ++distance) {
      const std::size_t other = side == 0 ? column - distance : column + distance;
      if (other >= line.size()) break;
      values[side] = line[other];
      distances[side] = static_cast<double>(distance);
    }
  }
  if (!std::isnan(values[0] + values[1]))
    return std::lerp(values[0], values[1], distances[0] / (distances[0] + distances[1]));
  const std::size_t known = std::isnan(values[0]) ? 1 : 0;
  return distances[known] <= one_sided_reach ? values[known] : NAN;
}

}  // namespace

Tallies& Tallies::operator+=(const Tallies& more) {
  return *this = {unknown + more.unknown, opaque + more.opaque, filled + more.filled,
                  zingers + more.zingers};
}

CalibratedViews CalibratedViews::as_they_are(SharedFrames frames) {
  const std::size_t pixels = element_count(frames->shape());
  return {std::move(frames), {Calibration(pixels)}};
}

CalibratedViews CalibratedViews::of_rows(const std::vector<std::size_t>& rows) const {
  const std::size_t columns = frames->shape()[1];
  CalibratedViews some{select_rows(frames, rows), {}, places};
  for (const Calibration& all : groups) {
    Calibration& own = some.groups.emplace_back();
    own.reserve(rows.size() * columns);
    for (const std::size_t row : rows)
      own.insert(own.end(), &all[row * columns], &all[row * columns] + columns);
  }
  return some;
}

CalibratedViews CalibratedViews::of_views(const std::vector<std::size_t>& views) const {
  CalibratedViews some{select_frames(frames, views), groups};
  for (std::size_t i = 0; i < views.size() && !places.empty(); ++i)
    some.places.push_back(places[views[i]]);
  return some;
}

void CalibratedViews::normalise(std::size_t view, std::size_t row, std::span<double> line,
                                Tallies& tallies) const {
  const double place = places.empty() ? 0 : places[view];
  const auto group = static_cast<std::size_t>(place);
  const double share = place - static_cast<double>(group);
  for (std::size_t u = 0, pixel = row * line.size(); u < line.size(); ++u, ++pixel) {
    double gain = groups[group][pixel].gain;
    if (share > 0) gain = 1 / std::lerp(1 / gain, 1.0 / groups[group + 1][pixel].gain, share);
    line[u] = (line[u] - groups[group][pixel].dark) * gain;
    if (!(gain > 0 && std::abs(line[u]) < largest_value)) line[u] = NAN;
  }
  const std::vector<double> known(line.begin(), line.end());
  for (std::size_t u = 0; u < line.size(); ++u) {
    if (!std::isnan(known[u])) continue;
    line[u] = filled_value(known, u);
    ++tallies.unknown;
    if (!std::isnan(line[u])) ++tallies.filled;
  }
}

std::vector<double> CalibratedViews::read(Range views, Range rows, bool are_intensities,
                                          Tallies& tallies) const {
  const std::size_t columns = frames->shape()[1];
  Array raw(frames->dtype(), {views.count, rows.count, columns});
  read_bands(*frames, views, rows, raw.data());
  std::vector<double> values = to_vector<double>(raw);
  for (std::size_t i = 0; i < views.count * rows.count; ++i) {
    normalise(views.first + i / rows.count, rows.first + i % rows.count,
              std::span(values).subspan(i * columns, columns), tallies);
  }
  std::ranges::replace_if(
      values, [](double value) { return std::isnan(value); }, are_intensities ? 1 : 0);
  return values;
}

}  // namespace beamcl::tomo
