#include "ptycho/files/side_inputs.hpp"

#include "base/elements.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/npz.hpp"
#include "jobs/job_files.hpp"
#include "ptycho/model/resampling.hpp"

namespace beamcl::ptycho {
namespace {

// Beyond this, one of the two pixel sizes is surely wrong.
constexpr double most_pixel_ratio = 17;

// Either mask may hold one frame or all.
void add_mask(const Array& mask, const std::string& source, const Shape& shape, Arrays& inputs) {
  const Shape frame{shape[1], shape[2]};
  if (mask.shape() != frame && mask.shape() != shape &&
      mask.shape() != Shape{1, shape[1], shape[2]}) {
    fail<DataError>("{}: the mask is {} but the frames are {}", source, shape_text(mask.shape()),
                    shape_text(frame));
  }
  Array larger = mask.size() == element_count(frame) ? mask.reshaped(frame) : mask;
  if (inputs.contains("mask")) {
    Array smaller = inputs["mask"];
    if (smaller.size() > larger.size()) std::swap(smaller, larger);
    const auto bits = larger.values<std::uint8_t>();
    const auto more = smaller.values<std::uint8_t>();
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] |= more[i % more.size()];
  }
  inputs["mask"] = larger;
}

Array mask_from_weights(const std::vector<Dataset>& stacks, const Shape& shape) {
  constexpr std::size_t samples_at_once = 1 << 24;
  Array mask(DType::uint8, shape);
  auto* next = mask.values<std::uint8_t>().data();
  for (const Dataset& weights : stacks) {
    const std::size_t at_once = ceil_div(samples_at_once, shape[1] * shape[2]);
    for (const Range part : pieces({0, weights.shape()[0]}, at_once)) {
      Array values(DType::float32, {part.count, shape[1], shape[2]});
      weights.read_rows(part, values.dtype(), values.data());
      for (const float weight : values.values<float>()) *next++ = weight > 0 ? 0 : 1;
    }
  }
  // Usually every frame has the same.
  const std::size_t frame = shape[1] * shape[2];
  const auto bits = mask.values<std::uint8_t>();
  const bool constant =
      std::equal(bits.begin() + static_cast<std::ptrdiff_t>(frame), bits.end(), bits.begin());
  return constant ? take(mask, {0}) : mask;
}

// As beamcl, PtyPy and PyNX store it, beside the probe. Empty if it is not there.
Numbers stored_pixel_size(const ArrayFile& probe) {
  if (!probe.dataset) {
    const InputFile file(probe.files.at(0));
    if (image_format(file) != ImageFormat::npz || !NpzFile(file).has("pixelsize")) return {};
    return to_vector<double>(NpzFile(file).read("pixelsize"));
  }
  const std::string group = probe.dataset->path().substr(0, probe.dataset->path().rfind('/'));
  const auto stored = probe.dataset->file().find({group + "/pixel_size", group + "/_psize"});
  return stored ? to_vector<double>(stored->read()) : Numbers();
}

}  // namespace

ArrayFile read_side_file(const std::string& source, Job& job,
                         const std::vector<std::string>& usual_paths) {
  ArrayFile read = read_array_file(source, usual_paths);
  job.sources.insert(job.sources.end(), read.files.begin(), read.files.end());
  return read;
}

Array read_probe(const std::string& source, const std::optional<RowColumn>& known_pixel,
                 const Shape& shape, Job& job, const Log& log) {
  const ArrayFile probe =
      read_side_file(source, job, {"/entry/probe/data", "/entry_last/probe/data", "probe"});
  const Numbers size = stored_pixel_size(probe);
  const Shape& own = probe.array.shape();
  if (!known_pixel || size.empty() || own.size() < 2 || probe.array.size() == 0) return probe.array;
  const RowColumn& pixel = *known_pixel;
  const RowColumn ratios{pixel[0] / size.front(), pixel[1] / size.back()};
  const auto [low, high] = std::ranges::minmax(ratios);
  if (low > 0.999 && high < 1.001 && std::equal(shape.begin(), shape.end(), own.end() - 2))
    return probe.array;
  if (!(low > 1 / most_pixel_ratio && high < most_pixel_ratio)) {
    fail<DataError>(
        "{}: the probe's pixel is {:.4g} x {:.4g} nm, but this scan's is {:.4g} x {:.4g} nm, "
        "too different to resample it",
        source, size.front() * 1e9, size.back() * 1e9, pixel[0] * 1e9, pixel[1] * 1e9);
  }
  log.info("resampled the probe from {} pixels of {:.4g} nm to {} of {:.4g} nm", own.back(),
           size.back() * 1e9, shape[1], pixel[1] * 1e9);
  return resampled_probe(probe.array, shape, ratios);
}

void add_side_inputs(const ScanFile& scan, const LoadOptions& options, const std::string& file,
                     const Shape& shape, Job& job, const Log& log) {
  Arrays& inputs = job.inputs;
  inputs = scan.extras;
  if (inputs.erase("mask") > 0) add_mask(scan.extras.at("mask"), file, shape, inputs);
  if (!scan.weights.empty()) add_mask(mask_from_weights(scan.weights, shape), file, shape, inputs);
  if (!options.mask.empty()) {
    const Array given = read_mask_input(options.mask, job, log);
    add_mask(mask_where(given, [](double bad) { return bad != 0; }), options.mask, shape, inputs);
  }
  if (!options.dark.empty()) inputs["dark"] = read_side_file(options.dark, job, {"dark"}).array;
  if (!options.vacuum.empty()) inputs["vacuum"] = read_side_file(options.vacuum, job).array;
  if (inputs.contains("dark") && inputs["dark"].size() == 1) {
    const double level = to_vector<double>(inputs["dark"])[0];
    inputs["dark"] = to_array(std::vector(shape[1] * shape[2], level), {shape[1], shape[2]});
  }
}

void mask_stuck_pixels(const std::vector<std::uint8_t>& is_stuck, const Shape& shape,
                       Arrays& inputs, const Log& log) {
  const auto stuck = std::ranges::count(is_stuck, 1);
  if (stuck == 0) return;
  log.warn("left out {} of the detector's pixels, which are stuck at one value", stuck);
  add_mask(to_array(is_stuck, {shape[1], shape[2]}), "", shape, inputs);
}

void check_monitor(const Arrays& inputs, const std::vector<std::size_t>& kept,
                   const std::string& file) {
  if (!inputs.contains("monitor") || inputs.at("monitor").size() != kept.size()) return;
  const auto monitor = to_vector<double>(inputs.at("monitor"));
  std::vector<std::string> bad;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!(std::isfinite(monitor[i]) && monitor[i] > 0)) bad.push_back(std::to_string(kept[i]));
  }
  if (bad.empty()) return;
  fail<DataError>("{}: the monitor is not positive in some frames; --exclude {} leaves them out",
                  file, joined(bad, ","));
}

void cut_side_inputs(const DetectorWindow& window, std::size_t bin, Arrays& inputs) {
  if (window.changes_nothing()) return;
  for (auto& [name, array] : inputs) {
    const Shape& shape = array.shape();
    const bool is_detectors =
        shape.size() >= 2 && Shape(shape.end() - 2, shape.end()) == window.detector();
    if (!is_detectors ||
        (name != "mask" && name != "dark" && name != "vacuum" && name != "efficiency"))
      continue;
    array = window.cut(array);
    if (name == "mask") array = mask_where(array, [](double bad) { return bad != 0; });
    if (name != "efficiency") continue;
    for (double& value : array.values<double>()) value /= static_cast<double>(bin * bin);
  }
}

void select_side_inputs(const std::vector<std::size_t>& kept, std::size_t count, bool is_growing,
                        Arrays& inputs) {
  if (inputs.contains("mask") && inputs["mask"].shape().size() == 3 &&
      kept.size() != inputs["mask"].shape()[0])
    inputs["mask"] = take(inputs["mask"], kept);
  if (!inputs.contains("monitor")) return;
  Array& monitor = inputs["monitor"];
  if (monitor.size() == count || is_growing)
    monitor = take(monitor.reshaped({monitor.size()}), kept);
}

}  // namespace beamcl::ptycho
