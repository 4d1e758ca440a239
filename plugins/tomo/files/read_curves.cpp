// Diffraction tomography: azint's curves as sinograms, one for each bin or range.
#include <algorithm>

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "tomo/files/files.hpp"

namespace beamcl::tomo {
namespace {

// The map's axes, by their stride among the frames.
struct MapAxis {
  std::size_t length = 1;
  std::size_t stride = 0;
};
struct ScanMap {
  std::size_t frame_at(std::size_t level, std::size_t view, std::size_t column) const {
    const std::size_t frame = level * levels.stride + view * views.stride + column * columns.stride;
    const std::size_t line = frame / line_length;
    return is_zigzag && line % lines_in_a_level() % 2 == 1
               ? (2 * line + 1) * line_length - 1 - frame
               : frame;
  }
  std::size_t lines_in_a_level() const { return views.length * columns.length / line_length; }

  MapAxis levels, views, columns;
  std::size_t line_length;
  bool is_zigzag;
};

// The axis whose unit is an angle's, if the map has one.
std::optional<std::size_t> read_map_angles(const Hdf5File& file, std::size_t axes,
                                           ScanFiles& scan) {
  const std::vector<std::string> names = file.text_list("/entry/map", "axes");
  for (std::size_t axis = 0; axis < std::min(axes, names.size()); ++axis) {
    const auto values =
        names[axis] == "." ? std::nullopt : file.find({"/entry/map/" + names[axis]});
    const std::string unit = values ? lower_case(values->text_attribute("units")) : "";
    if (!values || !(unit.starts_with("deg") || unit.starts_with("rad") || unit == "°")) continue;
    scan.angles = to_vector<double>(values->read());
    scan.unit = unit.starts_with("rad") ? AngleUnit::radians : AngleUnit::degrees;
    return axis;
  }
  return std::nullopt;
}

ScanMap read_map(const Hdf5File& file, const CurveOptions& options, std::size_t frames,
                 ScanFiles& scan) {
  Shape shape = whole_numbers(options.scan_shape, "scan_shape");
  std::optional<std::size_t> of_views;
  if (const auto map = shape.empty() ? file.find({"/entry/map/I"}) : std::nullopt) {
    shape.assign(map->shape().begin(), map->shape().end() - 1);
    of_views = read_map_angles(file, shape.size(), scan);
  }
  if (shape.size() < 2 || shape.size() > 3 || element_count(shape) != frames) {
    fail<UsageError>(
        "{}: its {} curves are {}; give scan_shape as ANGLES POSITIONS, or LEVELS ANGLES POSITIONS",
        file.name(), frames, shape.empty() ? "a plain series" : "no scan of " + shape_text(shape));
  }
  std::vector<MapAxis> axes;
  for (std::size_t stride = frames; const std::size_t length : shape)
    axes.push_back({length, stride /= length});
  const auto views =
      axes.begin() +
      static_cast<std::ptrdiff_t>(of_views.value_or(axes.size() - (options.turns_first ? 1 : 2)));
  ScanMap map{.views = *views, .line_length = shape.back(), .is_zigzag = options.zigzag};
  axes.erase(views);
  map.columns = axes.back();
  if (axes.size() > 1) map.levels = axes[0];
  return map;
}

std::vector<Range> bins_of_ranges(const Numbers& ranges, const Numbers& radial) {
  if (ranges.size() % 2 != 0)
    throw UsageError("radial_ranges: expected a lower and an upper end for each range");
  std::vector<Range> all;
  for (std::size_t bin = 0; bin < radial.size() && ranges.empty(); ++bin) all.push_back({bin, 1});
  for (std::size_t i = 0; i < ranges.size(); i += 2) {
    const auto first = std::ranges::lower_bound(radial, ranges[i]),
               end = std::ranges::upper_bound(radial, ranges[i + 1]);
    if (first >= end) {
      fail<UsageError>(
          "radial_ranges: no bin lies from {} to {}; the bins go from {:.6g} to {:.6g}", ranges[i],
          ranges[i + 1], radial.front(), radial.back());
    }
    all.push_back(
        {static_cast<std::size_t>(first - radial.begin()), static_cast<std::size_t>(end - first)});
  }
  return all;
}

// NaN in the bins that no pixel fell into.
Array read_known_values(const Hdf5File& file, const Dataset& stored) {
  Array curves = as_type(stored.read(), DType::float32);
  const auto counted = file.find({"/entry/data/count"});
  if (!counted || counted->shape() != stored.shape()) return curves;
  const Array counts = as_type(counted->read(), DType::float32);
  for (std::size_t i = 0; const float count : counts.values<float>()) {
    if (count == 0) curves.values<float>()[i] = NAN;
    ++i;
  }
  return curves;
}

float mean_of_known(std::span<const float> values) {
  float sum = 0, count = 0;
  for (const float value : values) {
    if (!std::isfinite(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

// A frame that could not be read takes the values beside it, since a zero would leave a streak.
std::size_t fill_unknown(std::span<float> line) {
  std::size_t filled = 0;
  for (auto gap = line.begin(); (gap = std::find_if_not(gap, line.end(), [](float v) {
                                   return std::isfinite(v);
                                 })) != line.end();) {
    const auto end = std::find_if(gap, line.end(), [](float v) { return std::isfinite(v); });
    const float after = end != line.end() ? *end : gap != line.begin() ? gap[-1] : 0;
    std::fill(gap, end, gap != line.begin() ? (gap[-1] + after) / 2 : after);
    filled += static_cast<std::size_t>(end - gap);
  }
  return filled;
}

}  // namespace

bool holds_curves(const Hdf5File& file) {
  return file.has("/entry/data/radial_axis") && file.has("/entry/data/I");
}

ScanFiles read_curves(const Hdf5File& file, const CurveOptions& options, const Log& log) {
  const Dataset stored = file.dataset("/entry/data/I"),
                axis = file.dataset("/entry/data/radial_axis");
  const Numbers radial = to_vector<double>(axis.read());
  if (stored.shape().size() != 2 || stored.shape()[1] != radial.size() || radial.empty())
    fail<DataError>("{}: is {}; expected a curve for each frame, not cakes", stored.name(),
                    shape_text(stored.shape()));
  ScanFiles scan;
  const ScanMap map = read_map(file, options, stored.shape()[0], scan);
  const std::vector<Range> ranges = bins_of_ranges(options.radial_ranges, radial);
  const Array curves = read_known_values(file, stored);
  const std::size_t rows = ranges.size() * map.levels.length, columns = map.columns.length;
  Array projections(DType::float32, {map.views.length, rows, columns}),
      whole(DType::float32, {map.views.length, 1, columns});
  Numbers of_rows, levels;
  std::size_t filled = 0, blank_lines = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const Range bins = ranges[row / map.levels.length];
    of_rows.push_back((radial[bins.first] + radial[bins.end() - 1]) / 2);
    levels.push_back(static_cast<double>(row % map.levels.length));
    for (std::size_t view = 0; view < map.views.length; ++view) {
      const auto line = projections.values<float>().subspan((view * rows + row) * columns, columns);
      for (std::size_t column = 0; column < columns; ++column) {
        const std::size_t frame = map.frame_at(row % map.levels.length, view, column);
        line[column] = mean_of_known(
            curves.values<float>().subspan(frame * radial.size() + bins.first, bins.count));
      }
      const std::size_t unknown = fill_unknown(line);
      if (unknown < columns) filled += unknown;
      blank_lines += unknown == columns;
      for (std::size_t column = 0; column < columns; ++column)
        whole.values<float>()[view * columns + column] += line[column];
    }
  }
  if (filled > 0)
    log.warn("{} values of {} are not finite, and are taken from their neighbours", filled,
             stored.name());
  if (blank_lines > 0)
    log.warn("{} of the {} lines of the sinograms have no measured pixel, and are taken as 0",
             blank_lines, rows * map.views.length);
  scan.exposures.projections = std::make_shared<ArrayFrames>(projections, stored.name());
  scan.all_bins = std::make_shared<ArrayFrames>(whole, stored.name());
  scan.row_labels = {{"radial", to_array(of_rows, {rows})},
                     {"radial_units", bytes_of(axis.text_attribute("units"))},
                     {"level", to_array(levels, {rows}).converted(DType::int64)}};
  return scan;
}

}  // namespace beamcl::tomo
