#include "fresnel2d/problem.hpp"

#include "base/elements.hpp"
#include "base/fields.hpp"
#include "base/parallel.hpp"
#include "io/formats/ray_file.hpp"

namespace beamcl::fresnel2d {
namespace {

using Unit = Options::Unit;

DoubleDouble cm_in(Unit unit) {
  if (unit == Unit::m) return {100};
  return reciprocal(unit == Unit::mm ? 10 : unit == Unit::um ? 1e4 : 1);
}

Numbers pixel_places(const Options& options, std::size_t axis) {
  const std::size_t count = whole_numbers(options.pixels, "pixels")[axis];
  const double low = options.window[2 * axis];
  const double high = options.window[2 * axis + 1];
  if (!(low < high)) {
    fail<UsageError>(
        "window: is empty, with {0} from {1:g} to {2:g}; expected XMIN < XMAX and ZMIN < ZMAX",
        axis == 0 ? "x" : "z", low, high);
  }
  Numbers places(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double place = low + static_cast<double>(i) * (high - low) / static_cast<double>(count);
    places[i] = place * cm_in(options.length_unit).high;
  }
  return places;
}

Options checked_options(const Settings& settings) {
  Options options = option_fields().parse(settings);
  for (const auto& [name, is_given] : {std::pair{"distance", options.distance.has_value()},
                                       {"pixels", !options.pixels.empty()},
                                       {"window", !options.window.empty()}}) {
    if (!is_given) fail<UsageError>("{}: is needed, to say where the image lies", name);
  }
  if (options.pixels[0] * options.pixels[1] > 1 << 28) {
    fail<UsageError>("pixels: found {} x {}; expected at most 2^28 in all", options.pixels[0],
                     options.pixels[1]);
  }
  if (options.length_unit == Unit::automatic) options.length_unit = options.ray_unit;
  if (options.ray_unit == Unit::automatic) options.ray_unit = options.length_unit;
  return options;
}

Array checked_table(const Array& given) {
  const Shape& shape = given.shape();
  const std::size_t columns = shape.size() == 2 ? shape[1] : 0;
  if ((columns != 12 && columns != 13 && columns != ray_columns) ||
      given.dtype() != DType::float64) {
    fail<DataError>("rays: found {} {}; expected float64 (rays, 18), or 12 or 13 columns",
                    dtype_name(given.dtype()), shape_text(shape));
  }
  if (shape[0] > INT32_MAX) fail<DataError>("rays: {} are too many", shape[0]);
  return given;
}

std::vector<Range> beams_of(const Arrays& inputs, const Options& options, std::size_t rays) {
  if (!inputs.contains("beams")) return {{0, rays}};
  std::vector<Range> beams;
  std::size_t total = 0;
  for (const std::size_t count : to_vector<std::uint64_t>(inputs.at("beams"))) {
    beams.push_back({total, count});
    total += count;
  }
  if (total != rays) fail<DataError>("beams: add up to {} rays; expected {}", total, rays);
  return options.sum == Options::Sum::intensity ? beams : std::vector<Range>{{0, rays}};
}

Rays rays_of(const Arrays& inputs, const Options& options) {
  const Array table = checked_table(inputs.at("rays"));
  RayScene scene{cm_in(options.ray_unit),
                 DoubleDouble{options.distance.value_or(0)} * cm_in(options.length_unit)};
  if (options.wavelength) scene.wavenumber = reciprocal(*options.wavelength) * DoubleDouble{1e8};
  return {table, beams_of(inputs, options, table.shape()[0]), scene};
}

}  // namespace

const FieldList<Options>& option_fields() {
  const std::vector<std::string> units{"auto", "m", "cm", "mm", "um"};
  static const auto fields =
      FieldList<Options>()
          .add(&Options::distance, {"distance", "The image's y", "the length unit"})
          .add(&Options::pixels,
               {.name = "pixels", .help = "NX NZ", .lowest = 1, .highest = 1 << 24, .count = 2})
          .add(&Options::window, {.name = "window",
                                  .help = "XMIN XMAX ZMIN ZMAX. The first pixel is at the minimum",
                                  .unit = "the length unit",
                                  .count = 4})
          .add(&Options::length_unit,
               {.name = "length_unit",
                .help = "Of the distance, the window and SHADOW files; auto "
                        "is the ray unit if set, as shadow4 files do to m, and else cm",
                .choices = units})
          .add(&Options::ray_unit, {.name = "ray_unit",
                                    .help = "Of the rays' lengths, where it is not the length unit",
                                    .choices = units})
          .add(&Options::wavelength,
               {"wavelength", "In place of each ray's own", "angstrom", 1e-6, 1e12})
          .add(&Options::sum, {.name = "sum",
                               .help = "How several beams add up",
                               .choices = {"coherent", "intensity"}})
          .add(&Options::method, sum_method_field())
          .add(&Options::tolerance, wave_tolerance_field());
  return fields;
}

Problem::Problem(const Settings& settings, const Arrays& inputs, const Log& log)
    : options(checked_options(settings)),
      cm_per_unit(cm_in(options.length_unit).high),
      x(pixel_places(options, 0)),
      z(pixel_places(options, 1)),
      rays(rays_of(inputs, options)),
      all_rays(inputs.at("rays").shape()[0]) {
  distance = options.distance.value_or(0) * cm_per_unit;
  if (rays.extent().sizes.sum == 0) log.warn("no good ray has an amplitude, so the image is dark");
  if (distance < 0)
    log.warn("a negative distance does not propagate back; the rays still go outwards");
}

double Problem::falloff(std::span<const double> ray, double u) const {
  const double cosine = 1 / std::sqrt(1 + u);
  return (ray[direction] + distance / ray[depth] * cosine) * cosine;
}

double Problem::largest_u(Axis axis) const {
  const Numbers& places = axis == along_x ? x : z;
  return std::pow(box[axis].farthest_from({places.front(), places.back()}) / box[depth].low, 2);
}

Result Problem::result(const Array& fields) const {
  Array intensity(DType::float64, {z.size(), x.size()});
  const auto sums = intensity.values<double>();
  const auto parts = std::span(static_cast<const double*>(fields.data()), 2 * fields.size());
  parallel_pieces(pixels(), 1 << 16, [&](Range some) {
    for (std::size_t group = 0; group < groups.size(); ++group) {
      for (std::size_t i = some.first; i < some.end(); ++i) {
        for (const double part : parts.subspan(6 * (group * pixels() + i), 6)) {
          sums[i] += part * part / static_cast<double>(all_rays);
        }
      }
    }
  });
  const auto in_users_unit = [&](Numbers places) {
    for (double& place : places) place /= cm_per_unit;
    return to_array(places, {places.size()});
  };
  const double zones = box[along_x].width() * box[along_z].width() * box[wavenumber].high /
                       (std::numbers::pi * box[depth].low);
  const bool is_one = options.sum == Options::Sum::coherent;
  return {{{"intensity", intensity},
           {"field", is_one ? slice(fields, 0) : fields},
           {"x", in_users_unit(x)},
           {"z", in_users_unit(z)}},
          {{"rays", static_cast<std::int64_t>(all_rays)},
           {"good_rays", static_cast<std::int64_t>(rays.size())},
           {"rays_per_fresnel_zone", static_cast<double>(rays.size()) / std::max(zones, 1.0)},
           {"length_unit_m", cm_per_unit / 100},
           {"tolerance", options.tolerance}}};
}

}  // namespace beamcl::fresnel2d
