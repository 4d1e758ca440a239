// Reading an earlier output, to go on from it.
#include <set>

#include "base/elements.hpp"
#include "io/files/md5.hpp"
#include "io/hdf5/hdf5_reader.hpp"
#include "jobs/stored/stored_result.hpp"
#include "ptycho/files/files.hpp"
#include "ptycho/files/load_options.hpp"
#include "ptycho/model/state.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::ptycho {
namespace {

// A finished run has all but the waves.
State from_outputs(const Hdf5File& file) {
  const auto read = [&](const std::string& path) { return file.dataset("/entry/" + path).read(); };
  State state{.object = read("object/data"),
              .probe = read("probe/data").converted(DType::complex64),
              .origin = stored_origin(file),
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
    state.scan_calibration = {as_pairs(read("object/pixel_size")).at(0)[1],
                              figure("scan_rotation").at(0)};
  return state;
}

}  // namespace

Settings resumed_settings(const Hdf5File& file, const std::vector<Field>& fields) {
  // These concern one run, or come from the scan again.
  static const std::set<std::string> passing{
      "resume",     "follow",      "follow_timeout", "channel",    "checkpoint_every",
      "keep_state", "propagation", "pixel_aspect",   "wavelength", "object_pixel"};
  Settings settings = stored_settings(file, fields);
  std::erase_if(settings, [](const auto& setting) { return passing.contains(setting.first); });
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

RowColumn stored_origin(const Hdf5File& file) {
  const RowColumn origin = as_pairs(file.dataset("/entry/object/origin").read()).at(0);
  const auto size = file.find({"/entry/object/pixel_size"});
  const RowColumn pixel = size ? as_pairs(size->read()).at(0) : RowColumn{1, 1};
  return {origin[0] / pixel[0], origin[1] / pixel[1]};
}

Array stored_state(const Hdf5File& file) {
  if (!file.has("/entry/checkpoint")) return State::from(from_outputs(file).parts()).bytes();
  Arrays parts;
  for (const std::string& name : file.children("/entry/checkpoint"))
    parts[name] = file.dataset("/entry/checkpoint/" + name).read();
  return State::from(parts).bytes();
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
  if (!file.has("/entry/object/pixel_size"))
    fail<DataError>("{}: was made from arrays without object_pixel, so it fits no scan's file",
                    path.string());
  const Numbers pixel = to_vector<double>(file.dataset("/entry/object/pixel_size").read());
  const auto digest = file.find({"/entry/process/first_frame_digest"});
  Settings file_options = resumed_settings(file, load_option_fields().fields());
  // The state's own probe counts, once there has been an iteration.
  if (element_count(file.dataset("/entry/residual/data").shape()) > 0) file_options.erase("probe");
  return {stored_state(file),
          resumed_settings(file, option_fields().fields()),
          file_options,
          pixel,
          file.dataset("/entry/positions/input").read(),
          digest ? digest->read_text() : "",
          file.has("/entry/checkpoint")};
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
  // Those of a result from Python have been to pixels and back.
  const auto is_same = [&](double one, double other) {
    return std::abs(one - other) <= 1e-6 * pixel[1];
  };
  if (std::ranges::mismatch(before, now, is_same).in1 != before.end()) {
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
