// CXI 1.6, as PyNX, cdtools and the ALS write it.
#include <cmath>

#include "elements.hpp"
#include "length_units.hpp"
#include "scan_file.hpp"

namespace beamcl::ptycho {
namespace {

using Vector = std::array<double, 3>;

const std::string entry = "/entry_1/";
const std::string detector = entry + "instrument_1/detector_1/";
const std::string source = entry + "instrument_1/source_1/";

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
  const std::size_t count = dataset.shape()[transposed ? 1 : 0];
  const std::size_t components = dataset.shape()[transposed ? 0 : 1];
  const double unit = metres_per_unit(dataset);
  std::vector<Vector> vectors(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < components; ++k) {
      vectors[i].at(k) = unit * values[transposed ? k * count + i : i * components + k];
    }
  }
  return vectors;
}

std::vector<Vector> read_translations(const Hdf5File& file, std::size_t frames, bool from_pynx) {
  const auto dataset = file.find({entry + "sample_1/geometry_1/translation",
                                  entry + "data_1/translation", detector + "translation"});
  if (!dataset) {
    fail<DataError>("{}: no positions; a ptychography scan has {}sample_1/geometry_1/translation",
                    file.name(), entry);
  }
  const Shape& shape = dataset->shape();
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
std::vector<Vector> read_basis(const Hdf5File& file) {
  const auto dataset = file.find({detector + "basis_vectors"});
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

std::optional<double> read_wavelength(const Hdf5File& file) {
  static const std::map<std::string, double> kev_per_unit{{"", 1 / joules_per_kev},
                                                          {"j", 1 / joules_per_kev},
                                                          {"joule", 1 / joules_per_kev},
                                                          {"joules", 1 / joules_per_kev},
                                                          {"ev", 1e-3},
                                                          {"kev", 1}};
  const auto wavelength = read_length(file, source + "wavelength");
  if (wavelength > 0) return wavelength;
  const auto energy = file.find({source + "energy"});
  if (!energy) return std::nullopt;
  const auto unit = kev_per_unit.find(lower_case(energy->text_attribute("units")));
  if (unit == kev_per_unit.end()) return std::nullopt;
  return kev_metres / (energy->read_number() * unit->second);
}

std::optional<double> read_distance(const Hdf5File& file, const std::vector<Vector>& axes) {
  if (const auto distance = read_length(file, detector + "distance")) return distance;
  const auto dataset = file.find({detector + "corner_position"});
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

std::optional<Pair> read_pixel(const Hdf5File& file, const std::vector<Vector>& basis) {
  const auto height = read_length(file, detector + "y_pixel_size");
  const auto width = read_length(file, detector + "x_pixel_size");
  if (basis.empty()) return height && width ? std::optional(Pair{*height, *width}) : std::nullopt;
  const Pair steps{length_of(basis[0]), length_of(basis[1])};
  if (!height || !width) return steps;
  // Writers differ on what x and y mean for a turned detector; the basis settles it.
  return (*width - *height) * (steps[0] - steps[1]) > 0 ? Pair{*width, *height}
                                                        : Pair{*height, *width};
}

// The sample moves, so the window moves the other way.
Pair window_position(const Vector& translation, const std::vector<Vector>& axes) {
  Pair position{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    for (std::size_t k = 0; k < 3; ++k) {
      const double component = axes[axis].at(k) / length_of(axes[axis]);
      // An unused z is often NaN.
      if (component != 0) position.at(axis) -= translation.at(k) * component;
    }
  }
  return position;
}

// Writers leave placeholders here. The scan is still good without a probe.
std::optional<Array> read_probe(const Hdf5File& file, const Shape& frames, const Log& log) {
  const auto dataset = file.find({source + "illumination", source + "probe", detector + "probe"});
  if (!dataset) return std::nullopt;
  const Shape& shape = dataset->shape();
  if (shape.size() >= 2 && frames.size() == 3 &&
      std::equal(shape.end() - 2, shape.end(), &frames[1])) {
    const Array probe = dataset->read();
    const auto values = to_vector<std::complex<double>>(probe);
    if (std::any_of(values.begin(), values.end(), [](auto value) { return value != 0.0; }))
      return probe;
  }
  log.warn("{} is not used as the probe: it is all zero, or not of the frames' shape",
           dataset->name());
  return std::nullopt;
}

Arrays read_extras(const Hdf5File& file, bool from_pynx, const Replaced& replaced) {
  const std::map<std::string, std::vector<std::string>> paths{
      {"mask", {detector + "mask"}},
      {"dark", {detector + "data_dark", detector + "dark"}},
      {"efficiency", {detector + "qe_mask"}},
      {"monitor", {entry + "data_1/monitor"}}};
  Arrays extras;
  for (const auto& [name, candidates] : paths) {
    const auto dataset = replaced.contains(name) ? std::nullopt : file.find(candidates);
    if (dataset && element_count(dataset->shape()) > 0) extras[name] = dataset->read();
  }
  if (extras.contains("mask")) {
    constexpr double signal_present = 0x1000;
    extras["mask"] = mask_where(extras["mask"], [&](double bits) {
      return bits != 0 && (from_pynx || bits != signal_present);
    });
  }
  return extras;
}

}  // namespace

ScanFile read_cxi(const Hdf5File& file, const std::string& frames_path, const Replaced& replaced,
                  const Log& log) {
  const auto frames = frames_path.empty() ? file.find({entry + "data_1/data", detector + "data"})
                                          : file.dataset(frames_path);
  if (!frames) {
    fail<DataError>("{}: neither a CXI scan (no {}data_1/data) nor a .ptyd file (no /chunks)",
                    file.name(), entry);
  }
  const auto program = file.find({entry + "program_name"});
  const bool from_pynx = program && lower_case(program->read_text()).starts_with("pynx");
  const std::size_t count = frames->shape().empty() ? 0 : frames->shape()[0];
  const std::vector<Vector> translations = read_translations(file, count, from_pynx);
  const std::vector<Vector> basis = read_basis(file);
  const auto axes = basis.empty() ? std::vector<Vector>{{0, -1, 0}, {-1, 0, 0}} : basis;

  ScanFile scan{.frames = {*frames}, .extras = read_extras(file, from_pynx, replaced)};
  if (!replaced.contains("energy")) scan.wavelength = read_wavelength(file);
  if (!replaced.contains("distance")) scan.distance = read_distance(file, axes);
  if (!replaced.contains("detector_pixel")) scan.detector_pixel = read_pixel(file, basis);
  if (!replaced.contains("probe")) {
    if (const auto probe = read_probe(file, frames->shape(), log)) scan.extras["probe"] = *probe;
  }
  for (const Vector& translation : translations) {
    scan.positions.push_back(window_position(translation, axes));
  }
  return scan;
}

}  // namespace beamcl::ptycho
