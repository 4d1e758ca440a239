// CXI 1.6, as PyNX, cdtools and the ALS write it, and NeXus's NXcxi_ptycho.
#include <cmath>

#include "base/elements.hpp"
#include "io/hdf5/cxi_groups.hpp"
#include "io/hdf5/detector_notes.hpp"
#include "io/hdf5/mask_bits.hpp"
#include "io/hdf5/quantities.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {
namespace {

// The groups of one scan. NeXus leaves their numbers open, and has some at the root.
struct Groups {
  // `chosen` is the path that the user gave, if any.
  explicit Groups(const Hdf5File& file, const std::string& chosen = "") {
    const auto first_of = [&](const std::vector<std::string>& parents, const std::string& name) {
      for (const std::string& parent : parents) {
        for (const std::string& path : {parent + name + "_1", parent + name, parent + name + "1"}) {
          if (file.has(path)) return path + "/";
        }
        if (const auto others = numbered_groups(file, parent, name); !others.empty())
          return others[0];
      }
      return parents[0] + name + "_1/";
    };
    const auto within = [&](const std::string& parent, const std::string& name) {
      for (const std::string& group : numbered_groups(file, parent, name)) {
        if ((chosen + "/").starts_with(group)) return group;
      }
      return std::string();
    };
    entry = within("/", "entry");
    if (entry.empty()) entry = first_of({"/"}, "entry");
    instrument = within(entry, "instrument");
    if (instrument.empty()) instrument = first_of({entry}, "instrument");
    detector = first_of({instrument}, "detector");
    source = first_of({instrument}, "source");
    beam = first_of({instrument}, "beam");
    sample = first_of({entry, "/"}, "sample");
    data = first_of({entry, "/"}, "data");
    const auto definition = file.find({entry + "definition"});
    is_nexus = definition && lower_case(definition->read_text()) == "nxcxi_ptycho";
  }

  // Takes the detector and the data group of these frames.
  void follow(const Dataset& frames) {
    for (const auto& [group, parent, name] :
         {std::tuple(&detector, instrument, "detector"), std::tuple(&data, entry, "data")}) {
      const std::string own = group_of(frames, numbered_groups(frames.file(), parent, name));
      if (own.empty() || own == *group) continue;
      *group = own;
      own_translations.push_back(own + "translation");
    }
  }

  std::string entry, instrument, detector, source, beam, sample, data;
  bool is_nexus;
  // Those of a later detector, which come before the sample's.
  std::vector<std::string> own_translations;
};

// `path` may name the frames, their group or their entry, or be empty.
std::optional<Dataset> find_frames(const Hdf5File& file, const Groups& in,
                                   const std::string& path) {
  if (path.empty() || path + "/" == in.entry)
    return file.find({in.data + "data", in.detector + "data"});
  return file.has(path) && !file.find({path}) ? file.dataset(path + "/data") : file.dataset(path);
}

void name_other_scans(const Hdf5File& file, const Groups& in, const Log& log) {
  for (const std::string& entry : numbered_groups(file, "/", "entry")) {
    if (entry != in.entry && file.has(entry + "instrument_1/detector_1"))
      log.warn("{0} is not used; {1}::{0} takes that scan", entry.substr(0, entry.size() - 1),
               file.name());
  }
}

double length_of(const Vector& vector) {
  return std::hypot(vector[0], vector[1], vector[2]);
}

std::optional<double> read_length(const Hdf5File& file, const std::string& path) {
  const auto dataset = file.find({path});
  if (!dataset) return std::nullopt;
  return dataset->read_number() * metres_per_unit(*dataset);
}

// Vectors of two or three components, along the first axis or, if `transposed`, the second.
std::vector<Vector> read_vectors(const Dataset& dataset, bool transposed) {
  const auto values = to_vector<double>(dataset.read());
  const std::size_t components = transposed ? dataset.shape().front() : dataset.shape().back();
  const std::size_t count = values.size() / components;
  const double unit = metres_per_unit(dataset);
  std::vector<Vector> vectors(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < components; ++k) {
      vectors[i].at(k) = unit * values[transposed ? k * count + i : i * components + k];
    }
  }
  return vectors;
}

std::vector<Vector> read_translations(const Hdf5File& file, const Groups& in, std::size_t frames,
                                      bool from_pynx) {
  std::vector<std::string> paths = in.own_translations;
  paths.insert(paths.end(), {in.sample + "geometry_1/translation", in.data + "translation",
                             in.detector + "translation", in.entry + "data_1/translation"});
  const auto dataset = file.find(paths);
  if (!dataset) {
    fail<DataError>(
        "{}: no positions; a ptychography scan has {}sample_1/geometry_1/translation, or give "
        "--positions",
        file.name(), in.entry);
  }
  const Shape& shape = dataset->shape();
  if (shape.size() == 3 && (shape[2] == 2 || shape[2] == 3)) return read_vectors(*dataset, false);
  const auto holds_components = [&](std::size_t axis) {
    return shape.size() == 2 && (shape[axis] == 2 || shape[axis] == 3);
  };
  if (!holds_components(0) && !holds_components(1)) {
    fail<DataError>("{}: expected positions of shape (frames, 3) or (3, frames), found {}",
                    dataset->name(), shape_text(shape));
  }
  const bool either_way = holds_components(0) && holds_components(1);
  const bool transposed =
      either_way ? shape[1] == frames && (from_pynx || shape[0] != frames) : holds_components(0);
  return read_vectors(*dataset, transposed);
}

// The steps from one row, and from one column, to the next. Empty if the file has none.
std::vector<Vector> read_basis(const Hdf5File& file, const Groups& in) {
  const auto dataset = file.find({in.detector + "basis_vectors"});
  if (!dataset) return {};
  if (dataset->shape() != Shape{2, 3} && dataset->shape() != Shape{3, 2}) {
    fail<DataError>("{}: expected shape (2, 3) or (3, 2), found {}", dataset->name(),
                    shape_text(dataset->shape()));
  }
  auto basis = read_vectors(*dataset, dataset->shape()[0] == 3);
  if (!(length_of(basis[0]) > 0 && length_of(basis[1]) > 0)) {
    fail<DataError>("{}: a basis vector is zero or NaN", dataset->name());
  }
  return basis;
}

std::optional<double> read_wavelength(const Hdf5File& file, const Groups& in) {
  // In NeXus the source's energy is the storage ring's.
  const std::string& holder = in.is_nexus ? in.beam : in.source;
  const auto wavelength =
      read_length(file, holder + (in.is_nexus ? "incident_wavelength" : "wavelength"));
  if (wavelength > 0) return wavelength;
  const auto energy = file.find({in.beam + "energy", in.beam + "incident_beam_energy",
                                 in.beam + "incident_energy", holder + "energy"});
  if (!energy) return std::nullopt;
  // CXI's own unit is the joule.
  const auto unit =
      energy->text_attribute("units").empty() ? 1 / joules_per_kev : kev_per_unit(*energy);
  if (!unit) return std::nullopt;
  return metre_kev / (energy->read_number() * *unit);
}

std::optional<double> read_distance(const Hdf5File& file, const Groups& in,
                                    const std::vector<Vector>& axes) {
  for (const char* name : {"distance", "detector_distance"}) {
    if (const auto distance = read_length(file, in.detector + name)) return distance;
  }
  const auto dataset = file.find({in.detector + "corner_position"});
  if (!dataset || element_count(dataset->shape()) != 3) return std::nullopt;
  // The corner's distance along the detector's normal.
  const auto corner = to_vector<double>(dataset->read());
  Vector normal{};
  double along = 0;
  for (std::size_t k = 0; k < 3; ++k) {
    normal.at(k) = axes[0].at((k + 1) % 3) * axes[1].at((k + 2) % 3) -
                   axes[0].at((k + 2) % 3) * axes[1].at((k + 1) % 3);
    along += corner[k] * normal.at(k);
  }
  return std::abs(along) / length_of(normal) * metres_per_unit(*dataset);
}

std::optional<RowColumn> read_pixel(const Hdf5File& file, const Groups& in,
                                    const std::vector<Vector>& basis) {
  const auto height = read_length(file, in.detector + "y_pixel_size");
  const auto width = read_length(file, in.detector + "x_pixel_size");
  if (basis.empty())
    return height && width ? std::optional(RowColumn{*height, *width}) : std::nullopt;
  const RowColumn steps{length_of(basis[0]), length_of(basis[1])};
  if (!height || !width) return steps;
  // Writers differ on what x and y mean for a turned detector; the basis settles it.
  return (*width - *height) * (steps[0] - steps[1]) > 0 ? RowColumn{*width, *height}
                                                        : RowColumn{*height, *width};
}

std::optional<RowColumn> read_centre(const Hdf5File& file, const Groups& in,
                                     const std::optional<RowColumn>& pixel) {
  RowColumn centre{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto dataset = file.find({in.detector + (axis == 0 ? "beam_center_y" : "beam_center_x")});
    if (!dataset || element_count(dataset->shape()) != 1) return std::nullopt;
    const std::string unit = dataset->text_attribute("units");
    const auto metres = unit.empty() ? std::nullopt : metres_in(unit);
    if (metres && !pixel) return std::nullopt;
    centre[axis] = dataset->read_number() * (metres ? *metres / pixel.value()[axis] : 1);
  }
  return centre;
}

// Writers leave placeholders here. The scan is still good without a probe.
std::optional<Array> read_probe(const Hdf5File& file, const Groups& in, const Shape& frames,
                                const Log& log) {
  const auto dataset =
      file.find({in.source + "illumination", in.source + "probe", in.detector + "probe"});
  // NeXus says "x-ray" there.
  if (!dataset || (in.is_nexus && !dataset->read_text().empty())) return std::nullopt;
  const Shape& shape = dataset->shape();
  if (shape.size() >= 2 && frames.size() >= 3 &&
      std::equal(shape.end() - 2, shape.end(), frames.end() - 2)) {
    Array probe = dataset->read();
    const auto values = to_vector<std::complex<double>>(probe);
    if (std::any_of(values.begin(), values.end(), [](auto value) { return value != 0.0; }))
      return probe;
  }
  log.warn("{} is not used as the probe: it is all zero, or not of the frames' shape",
           dataset->name());
  return std::nullopt;
}

Arrays read_extras(const Hdf5File& file, const Groups& in, bool from_pynx, const Replaced& replaced,
                   const Log& log) {
  const std::map<std::string, std::vector<std::string>> paths{
      {"mask", {in.detector + "mask"}},
      {"dark", {in.detector + "data_dark", in.detector + "dark"}},
      {"efficiency", {in.detector + "qe_mask"}},
      {"monitor", {in.data + "monitor"}}};
  Arrays extras;
  for (const auto& [name, candidates] : paths) {
    const auto dataset = replaced.contains(name) ? std::nullopt : file.find(candidates);
    if (dataset && element_count(dataset->shape()) > 0) extras[name] = dataset->read();
  }
  if (extras.contains("mask"))
    extras["mask"] = bad_pixels_in(extras["mask"], from_pynx ? MaskBits::all_bad : MaskBits::cxi);
  if (const auto mask = read_detector_mask(file, in.detector, log)) add_to_mask(*mask, extras);
  return extras;
}

void read_geometry(const Hdf5File& file, const Groups& in, const Replaced& replaced,
                   ScanFile& scan) {
  const std::vector<Vector> basis = read_basis(file, in);
  if (!basis.empty()) scan.axes = basis;
  if (!replaced.contains("energy")) scan.wavelength = read_wavelength(file, in);
  if (!replaced.contains("distance")) scan.distance = read_distance(file, in, scan.axes);
  if (!replaced.contains("detector_pixel")) scan.detector_pixel = read_pixel(file, in, basis);
  scan.centre = read_centre(file, in, scan.detector_pixel);
  scan.saturation = read_saturation(file, in.detector);
}

}  // namespace

void read_nexus_geometry(const Hdf5File& file, const std::string& frames_path,
                         const Replaced& replaced, ScanFile& scan, const Log& log) {
  Groups in(file, frames_path);
  in.is_nexus = true;
  if (const auto frames = frames_path.empty() ? std::nullopt : file.find({frames_path}))
    in.follow(*frames);
  if (const std::string own = file.has(in.detector) ? "" : find_detector(file, frames_path, log);
      !own.empty())
    in.detector = own;
  read_geometry(file, in, replaced, scan);
  if (const auto mask = read_detector_mask(file, in.detector, log)) scan.extras["mask"] = *mask;
}

bool is_cxi(const Hdf5File& file) {
  const Groups in(file);
  return in.is_nexus || file.has("/entry_1");
}

ScanFile read_cxi(const Hdf5File& file, const std::string& frames_path, const Replaced& replaced,
                  const Log& log) {
  Groups in(file, frames_path);
  const auto frames = find_frames(file, in, frames_path);
  if (!frames) {
    fail<DataError>(
        "{}: neither a CXI scan (no {}data_1/data) nor a .ptyd file (no /chunks); other frames "
        "need --positions",
        file.name(), in.entry);
  }
  in.follow(*frames);
  if (frames_path.empty()) name_other_scans(file, in, log);
  const auto program = file.find({in.entry + "program_name"});
  const bool from_pynx = program && lower_case(program->read_text()).starts_with("pynx");
  const std::size_t count = frames->shape().empty() ? 0 : frames->shape()[0];
  const auto translations = replaced.contains("positions")
                                ? std::vector<Vector>()
                                : read_translations(file, in, count, from_pynx);
  ScanFile scan{.frames = {*frames}, .extras = read_extras(file, in, from_pynx, replaced, log)};
  read_geometry(file, in, replaced, scan);
  if (!replaced.contains("probe")) {
    try {
      if (const auto probe = read_probe(file, in, frames->shape(), log))
        scan.extras["probe"] = *probe;
    } catch (const FileError& error) {
      log.warn("the scan's probe is not used: {}", error.what());
    }
  }
  for (const Vector& translation : translations) {
    scan.positions.push_back(scan.window_at(translation));
  }
  return scan;
}

}  // namespace beamcl::ptycho
