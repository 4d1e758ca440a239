#include "ptycho/series/series_file.hpp"

#include "base/elements.hpp"
#include "io/formats/tiff_pages.hpp"
#include "jobs/nexus.hpp"
#include "jobs/stored/stored_result.hpp"
#include "plot/plot.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::int64_t series_format_version = 1;
// Scans that lie further apart than this, in their own sizes, share no stage's zero.
constexpr double widest_canvas = 2.5;

// The lists that have a number for each scan, with their units.
const std::map<std::string, std::string>& scan_lists() {
  static const std::map<std::string, std::string> lists{
      {"usable", ""},         {"angle", "deg"},   {"wavelength", "m"}, {"residual", ""},
      {"noise_residual", ""}, {"iterations", ""}, {"air_fraction", ""}};
  return lists;
}

struct CanvasAxis {
  // On the lattice.
  double first = HUGE_VAL;
  std::size_t length = 0;
  // Of each scan.
  std::vector<std::size_t> starts;
};

// Scans lie where the stage had them, or else all about the middle.
CanvasAxis canvas_along(const std::vector<Projection>& projections, std::size_t axis) {
  CanvasAxis canvas;
  double end = -HUGE_VAL;
  std::size_t longest = 0;
  for (const Projection& own : projections) {
    if (!own.is_solved()) continue;
    canvas.first = std::min(canvas.first, own.corner[axis]);
    end = std::max(end, own.corner[axis] + static_cast<double>(own.phase.shape()[axis]));
    longest = std::max(longest, own.phase.shape()[axis]);
  }
  const bool is_centred = end - canvas.first > widest_canvas * static_cast<double>(longest);
  canvas.length = is_centred ? longest : static_cast<std::size_t>(end - canvas.first);
  for (const Projection& own : projections) {
    canvas.starts.push_back(!own.is_solved() ? 0
                            : is_centred
                                ? (longest - own.phase.shape()[axis]) / 2
                                : static_cast<std::size_t>(own.corner[axis] - canvas.first));
  }
  if (is_centred) canvas.first = -static_cast<double>(longest) / 2;
  return canvas;
}

Array on_canvas(const std::vector<Projection>& projections, Array Projection::*image, float air,
                const std::array<CanvasAxis, 2>& axes) {
  Array all(DType::float32, {projections.size(), axes[0].length, axes[1].length});
  for (std::size_t scan = 0; scan < projections.size(); ++scan) {
    const Array& own = projections[scan].*image;
    Array canvas = slice(all, scan);
    std::ranges::fill(canvas.values<float>(), own.size() > 0 ? air : NAN);
    for (std::size_t row = 0; row < own.shape()[0]; ++row) {
      std::ranges::copy(own.values<float>().subspan(row * own.shape()[1], own.shape()[1]),
                        &canvas.values<float>()[(axes[0].starts[scan] + row) * axes[1].length +
                                                axes[1].starts[scan]]);
    }
  }
  return all;
}

// `window` is the top, left, bottom and right.
Array cut_out(const Dataset& stack, std::size_t scan, std::span<const std::size_t> window) {
  const Shape& shape = stack.shape();
  if (shape.size() != 3 || scan >= shape[0] || window[0] >= window[2] || window[1] >= window[3] ||
      window[2] > shape[1] || window[3] > shape[2])
    fail<DataError>("{}: the window of scan {} lies outside it", stack.name(), scan);
  std::vector<float> canvas(shape[1] * shape[2]), values;
  stack.read_rows({scan, 1}, DType::float32, canvas.data());
  for (std::size_t row = window[0]; row < window[2]; ++row)
    values.insert(values.end(), canvas.data() + row * shape[2] + window[1],
                  canvas.data() + row * shape[2] + window[3]);
  return to_array(values, {window[2] - window[0], window[3] - window[1]});
}

// A series may be resumed from another folder.
std::string full_name(const std::string& input) {
  return std::filesystem::absolute(input).lexically_normal();
}

}  // namespace

Result series_result(const Series& series, const std::vector<Projection>& projections, double pixel,
                     const Projection& latest) {
  const std::array axes{canvas_along(projections, 0), canvas_along(projections, 1)};
  const ScanFit usual = usual_fit(projections);
  std::map<std::string, Numbers> lists;
  std::vector<std::int64_t> windows;
  Numbers corners;
  std::int64_t solved = 0, bad = 0;
  for (std::size_t scan = 0; scan < projections.size(); ++scan) {
    const Projection& own = projections[scan];
    const bool is_usable = own.is_solved() && !own.fit.is_poor_beside(usual);
    solved += own.is_solved() ? 1 : 0;
    bad += own.fault.empty() ? 0 : 1;
    const std::map<std::string, double> figures{
        {"usable", is_usable},
        {"angle", series.angles.empty() ? own.angle : series.angles[scan]},
        {"wavelength", own.wavelength},
        {"residual", own.fit.residual},
        {"noise_residual", own.fit.noise_residual},
        {"iterations", own.iterations},
        {"air_fraction", own.air_fraction}};
    for (const auto& [name, value] : figures) lists[name].push_back(value);
    for (std::size_t i = 0; i < 4; ++i)
      windows.push_back(static_cast<std::int64_t>(
          axes[i % 2].starts[scan] + (i >= 2 && own.is_solved() ? own.phase.shape()[i % 2] : 0)));
    corners.insert(corners.end(), own.corner.begin(), own.corner.end());
  }
  Result result{.arrays = {{"phase", on_canvas(projections, &Projection::phase, 0, axes)},
                           {"amplitude", on_canvas(projections, &Projection::amplitude, 1, axes)},
                           {"probe", latest.probe},
                           {"origin", to_array<double>({axes[0].first, axes[1].first}, {2})},
                           {"window", to_array(windows, {projections.size(), 4})},
                           {"corner", to_array(corners, {projections.size(), 2})}},
                .figures = {{"scans", solved},
                            {"bad_scans", bad},
                            {"residual", usual.residual},
                            {"noise_residual", usual.noise_residual},
                            {"pixel_size_m", Numbers{pixel, pixel}},
                            {"orientation",
                             orientation_names()[static_cast<std::size_t>(latest.orientation)]}}};
  for (const auto& [name, values] : lists) result.arrays[name] = to_array(values, {values.size()});
  return result;
}

bool is_of_series(const Result& result) {
  return result.arrays.contains("usable");
}

Arrays scan_names(const std::vector<std::string>& inputs) {
  std::vector<std::string> full(inputs.size());
  std::ranges::transform(inputs, full.begin(), full_name);
  return {{"scan_names", bytes_of(joined(inputs, "\n"))},
          {"full_scan_names", bytes_of(joined(full, "\n"))}};
}

void read_stored_series(const Hdf5File& file, Job& job, Result& result) {
  std::map<std::string, std::string> paths{{"window", "scans/window"}, {"corner", "scans/corner"}};
  for (const auto& [name, units] : scan_lists()) paths[name] = "scans/" + name;
  result.arrays = stored_arrays(file, paths);
  job.metadata = scan_names(split(text_of(file.dataset("/entry/scans/name_bytes").read()), "\n"));
  const double pixel = file.dataset("/entry/phase/pixel_size").read_number();
  Numbers origin;
  // It is a whole number of half pixels.
  for (const char* axis : {"/entry/phase/y", "/entry/phase/x"})
    origin.push_back(std::round(2 * to_vector<double>(file.dataset(axis).read()).at(0) / pixel) /
                     2);
  result.arrays["origin"] = to_array(origin, {2});
}

std::string encode_series(const Job& job, const Result& result, const Provenance& provenance) {
  const Arrays& arrays = result.arrays;
  const Array& phase = arrays.at("phase");
  const double pixel = std::get<Numbers>(result.figures.at("pixel_size_m"))[0];
  const auto names = [&](const char* key) { return split(text_of(job.metadata.at(key)), "\n"); };
  if (const std::string ending = lower_case(provenance.output.extension());
      ending == ".tif" || ending == ".tiff") {
    std::vector<TiffPage> pages;
    const std::vector<std::string> given = names("scan_names");
    pages.reserve(phase.shape()[0]);
    for (std::size_t scan = 0; scan < phase.shape()[0]; ++scan)
      pages.push_back({"phase of " + given.at(scan), slice(phase, scan)});
    return encode_tiff(pages, {pixel, pixel}, provenance.note());
  }
  NexusWriter file("ptycho", series_format_version, "phase");
  for (const std::string name : {"phase", "amplitude"}) {
    const std::string group = "/entry/" + name;
    file.add_data(group, arrays.at(name), {".", "y", "x"}, name == "phase" ? "rad" : "");
    for (std::size_t axis = 0; axis < 2; ++axis) {
      Numbers metres(phase.shape()[axis + 1]);
      for (std::size_t i = 0; i < metres.size(); ++i)
        metres[i] = (arrays.at("origin").values<double>()[axis] + static_cast<double>(i)) * pixel;
      file.write(group + (axis == 0 ? "/y" : "/x"), to_array(metres, {metres.size()}), "m");
    }
    file.write(group + "/pixel_size", to_array<double>({pixel, pixel}, {2}), "m");
  }
  file.add_data("/entry/probe", arrays.at("probe"), {".", ".", "."});
  file.add_class("/entry/scans", "NXcollection");
  file.write("/entry/scans/name", names("full_scan_names"));
  for (const auto& [name, units] : scan_lists())
    file.write("/entry/scans/" + name, arrays.at(name), units);
  for (const std::string name : {"window", "corner"})
    file.write("/entry/scans/" + name, arrays.at(name), "pixel");
  // A list of texts is for people. This one is read back.
  file.write("/entry/scans/name_bytes", job.metadata.at("full_scan_names"));
  file.add_process(provenance, result.figures);
  return file.bytes();
}

void read_solved_scans(const Hdf5File& file, Series& series) {
  const auto read = [&](const std::string& path) { return file.dataset("/entry/" + path).read(); };
  const std::vector<std::string> names = split(text_of(read("scans/name_bytes")), "\n");
  std::map<std::string, Numbers> lists;
  for (const auto& list : scan_lists())
    lists[list.first] = to_vector<double>(read("scans/" + list.first));
  const auto windows = to_vector<std::size_t>(read("scans/window"));
  const std::vector<RowColumn> corners = as_pairs(read("scans/corner"));
  if (windows.size() != 4 * names.size() || corners.size() != names.size() ||
      std::ranges::any_of(lists,
                          [&](const auto& list) { return list.second.size() != names.size(); }))
    fail<DataError>("{}: the lists in /entry/scans differ in length", file.name());
  const std::vector<std::string>& inputs = series.request.inputs;
  for (std::size_t old = 0; old < names.size(); ++old) {
    if (lists.at("usable")[old] == 0) continue;
    const auto same = [&](const std::string& input) { return full_name(input) == names[old]; };
    // A scan may be given twice, so its own place comes first.
    const std::size_t scan = old < inputs.size() && same(inputs[old])
                                 ? old
                                 : std::ranges::find_if(inputs, same) - inputs.begin();
    if (scan == inputs.size())
      fail<DataError>(
          "{}: holds the scan {}, which is not among the inputs; give all the series' scans to "
          "resume it",
          file.name(), names[old]);
    const auto window = std::span(windows).subspan(4 * old, 4);
    const auto figure = [&](const char* name) { return lists.at(name)[old]; };
    series.projections[scan] = {
        .scan = scan,
        .phase = cut_out(file.dataset("/entry/phase/data"), old, window),
        .amplitude = cut_out(file.dataset("/entry/amplitude/data"), old, window),
        .corner = corners[old],
        .fit = {figure("residual"), figure("noise_residual")},
        .iterations = figure("iterations"),
        .air_fraction = figure("air_fraction"),
        .wavelength = figure("wavelength"),
        .angle = figure("angle")};
  }
  if (std::ranges::none_of(series.projections, &Projection::is_solved)) return;
  series.pixel = file.dataset("/entry/phase/pixel_size").read_number();
  const auto orientation = std::ranges::find(
      orientation_names(), file.dataset("/entry/process/figures/orientation").read_text());
  if (orientation == orientation_names().end())
    fail<DataError>("{}: its orientation is unknown", file.name());
  series.latest = {
      .probe = read("probe/data").converted(DType::complex64),
      .orientation = static_cast<Orientation>(orientation - orientation_names().begin()),
      .fit = usual_fit(series.projections)};
}

std::string draw_series(const Result& result) {
  const Numbers residuals = to_vector<double>(result.arrays.at("residual"));
  std::vector<std::size_t> solved = indices_in({0, residuals.size()});
  std::erase_if(solved, [&](std::size_t scan) { return std::isnan(residuals[scan]); });
  const double pixel = std::get<Numbers>(result.figures.at("pixel_size_m"))[0];
  const std::size_t shown = std::min<std::size_t>(solved.size(), 3);
  Plot plot(static_cast<int>(shown + 2));
  for (std::size_t i = 0; i < shown; ++i) {
    const std::size_t scan = solved[i * solved.size() / shown];
    plot.add_image(fmt::format("scan {} phase (rad)", scan), slice(result.arrays.at("phase"), scan),
                   {{pixel, pixel}}, Colours::grey);
  }
  plot.add_wide_curve("residual", residuals,
                      {"scan", -0.5, static_cast<double>(residuals.size()) - 0.5});
  return plot.png();
}

}  // namespace beamcl::ptycho
