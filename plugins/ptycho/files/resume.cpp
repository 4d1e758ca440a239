// Reading an earlier output, to go on from it.
#include <set>

#include "base/elements.hpp"
#include "io/files/md5.hpp"
#include "io/hdf5/hdf5_reader.hpp"
#include "ptycho/files/files.hpp"
#include "ptycho/files/load_options.hpp"
#include "ptycho/model/state.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {
namespace {

// A finished run has all but the waves.
State from_outputs(const Hdf5File& file, const Numbers& pixel) {
  const auto read = [&](const std::string& path) { return file.dataset("/entry/" + path).read(); };
  const RowColumn origin = as_pairs(read("object/origin")).at(0);
  State state{.object = read("object/data"),
              .probe = read("probe/data").converted(DType::complex64),
              .origin = {origin[0] / pixel.at(0), origin[1] / pixel.at(1)},
              .positions = as_pairs(read("positions/data")),
              .residuals = to_vector<double>(read("residual/data")),
              .probe_scale = file.dataset("/entry/process/figures/probe_scale").read_number()};
  if (file.has("/entry/background")) state.background = to_vector<float>(read("background/data"));
  if (file.has("/entry/gains")) state.gains = to_vector<double>(read("gains/data"));
  if (std::ranges::all_of(state.gains, [](double gain) { return gain == 1; })) state.gains.clear();
  state.has_fractions = std::ranges::any_of(state.positions, [](const RowColumn& position) {
    return position != RowColumn{std::round(position[0]), std::round(position[1])};
  });
  if (const auto name = file.find({"/entry/process/figures/orientation"})) {
    state.orientation = static_cast<Orientation>(
        std::ranges::find(orientation_names(), name->read_text()) - orientation_names().begin());
  }
  const auto figure = [&](const std::string& name) {
    return to_vector<double>(read("process/figures/" + name));
  };
  if (file.has("/entry/slices")) {
    const Numbers tilt = figure("tilt_mrad");
    state.slices = read("slices/data");
    state.geometry = {figure("slice_spacing_m").at(0), {tilt.at(0), tilt.at(1)}};
  }
  if (file.has("/entry/eigenprobes")) {
    state.eigenprobes = read("eigenprobes/data");
    state.probe_weights = to_vector<double>(read("probe_weights/data"));
  }
  if (file.has("/entry/process/figures/scan_rotation"))
    state.scan_calibration = {pixel.at(1), figure("scan_rotation").at(0)};
  return state;
}

}  // namespace

Settings stored_settings(const Hdf5File& file, const std::vector<Field>& fields) {
  // These concern one run, or come from the scan again.
  static const std::set<std::string> passing{
      "resume",     "follow",      "follow_timeout", "channel",    "checkpoint_every",
      "keep_state", "propagation", "pixel_aspect",   "wavelength", "object_pixel"};
  Settings settings;
  for (const Field& field : fields) {
    const auto stored = file.find({"/entry/process/settings/" + field.name});
    if (!stored || passing.contains(field.name)) continue;
    if (field.type == Field::Type::text) {
      settings[field.name] = stored->read_text();
      continue;
    }
    const Numbers numbers = to_vector<double>(stored->read());
    const double first = numbers.empty() ? 0 : numbers[0];
    Value& value = settings[field.name] = numbers;
    if (field.type == Field::Type::flag) value = first != 0;
    if (field.type == Field::Type::real) value = first;
    if (field.type == Field::Type::integer) value = static_cast<std::int64_t>(first);
  }
  return settings;
}

std::string first_frame_digest(const Arrays& inputs, const Communicator& processes) {
  const bool is_here =
      !inputs.contains("held") ||
      (inputs.at("held").size() > 0 && inputs.at("held").values<std::size_t>()[0] == 0);
  const std::string own = is_here ? content_md5(text_of(slice(inputs.at("frames"), 0))) : "";
  std::string digest;
  for (const Array& each : processes.all_gather(bytes_of(own))) digest += text_of(each);
  return digest;
}

Resumed read_result(const std::filesystem::path& path) {
  const Hdf5File file(path);
  const auto program = file.find({"/entry/program_name"});
  if (!program || program->read_text() != "beamcl ptycho")
    fail<DataError>("{}: expected an output of ptycho, to resume from", path.string());
  if (file.has("/entry/scans"))
    fail<DataError>("{}: is a series; give all its scans to resume it", path.string());
  if (!file.has("/entry/object"))
    fail<DataError>("{}: is a preview, which cannot be resumed", path.string());
  const Numbers pixel = to_vector<double>(file.dataset("/entry/object/pixel_size").read());
  Arrays parts;
  if (file.has("/entry/checkpoint")) {
    for (const std::string& name : file.children("/entry/checkpoint"))
      parts[name] = file.dataset("/entry/checkpoint/" + name).read();
  }
  const auto digest = file.find({"/entry/process/first_frame_digest"});
  Settings file_options = stored_settings(file, load_option_fields().fields());
  // The state's own probe counts, once there has been an iteration.
  if (element_count(file.dataset("/entry/residual/data").shape()) > 0) file_options.erase("probe");
  return {State::from(parts.empty() ? from_outputs(file, pixel).parts() : parts).bytes(),
          stored_settings(file, option_fields().fields()),
          file_options,
          pixel,
          file.dataset("/entry/positions/input").read(),
          digest ? digest->read_text() : "",
          !parts.empty()};
}

void require_same_beam(const Settings& stored, const Settings& given, const std::string& source) {
  if (!stored.contains("voltage")) return;
  for (const auto& [name, value] :
       pick(given, {"voltage", "convergence", "defocus", "aberrations"})) {
    if (value_text(value) != (stored.contains(name) ? value_text(stored.at(name)) : "auto"))
      fail<UsageError>("{}: was not started with this {}; for another, start anew", source, name);
  }
}

void add_resumed(const Resumed& resumed, const std::string& source, Job& job, const Log& log) {
  const Numbers pixel = job.metadata.contains("pixel_size")
                            ? to_vector<double>(job.metadata.at("pixel_size"))
                            : resumed.pixel_size;
  if (std::abs(pixel[0] / resumed.pixel_size.front() - 1) +
          std::abs(pixel[1] / resumed.pixel_size.back() - 1) >
      1e-9) {
    fail<DataError>("{}: its object pixel is {:.6g} nm, but this scan's is {:.6g} nm", source,
                    1e9 * resumed.pixel_size.back(), 1e9 * pixel[1]);
  }
  const auto before = to_vector<double>(resumed.positions);
  const auto now = to_vector<double>(job.metadata.at("positions"));
  if (std::ranges::mismatch(before, now).in1 != before.end()) {
    fail<DataError>(
        "{}: is of another scan, or of other frames: its positions differ. Use --probe to start "
        "from its probe",
        source);
  }
  if (!resumed.digest.empty() && resumed.digest != job.digest) {
    fail<DataError>(
        "{}: is of another scan: its first frame differs. Use --probe to start from its probe",
        source);
  }
  if (!resumed.is_exact)
    log.info(
        "{} holds no waves or other checkpoint, so the solver starts again from its object and "
        "probe",
        source);
  job.inputs["state"] = resumed.state;
  job.settings.merge(Settings(resumed.settings));
}

}  // namespace beamcl::ptycho
