// The scans of fold_slice, ptychodus and PtyLab.
#include "base/elements.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/peer_files.hpp"

namespace beamcl::ptycho {
namespace {

// NAME_dp.hdf5 has its positions in NAME_para.hdf5, unless another file is given.
Hdf5File companion_of(const std::vector<std::string>& inputs, const Hdf5File& frames,
                      const std::string& own, const std::string& other) {
  if (inputs.size() > 1) return Hdf5File(inputs[1]);
  std::filesystem::path path = frames.name();
  std::string name = path.filename();
  const std::size_t place = name.rfind(own);
  if (place != std::string::npos) path.replace_filename(name.replace(place, own.size(), other));
  if (std::error_code ignored;
      place == std::string::npos || !std::filesystem::exists(path, ignored)) {
    fail<FileError>(
        "{}: its positions are in a second file, with \"{}\" in its name; give that as a second "
        "input",
        frames.name(), other);
  }
  return Hdf5File(path);
}

std::optional<double> positive_value(const Hdf5File& file, const std::string& path) {
  const auto dataset = file.find({path});
  if (!dataset || element_count(dataset->shape()) == 0) return std::nullopt;
  const double value = to_vector<double>(dataset->read())[0];
  return value > 0 ? std::optional(value) : std::nullopt;
}

ScanFile read_fold_slice(const std::vector<std::string>& inputs, const Hdf5File& file,
                         const Replaced& replaced) {
  ScanFile scan{.frames = {file.dataset("/dp")}};
  const Hdf5File notes = file.has("/ppX") ? file : companion_of(inputs, file, "dp", "para");
  scan.files.emplace_back(notes.name());
  scan.wavelength = positive_value(notes, "/lambda");
  scan.object_pixel = positive_value(notes, "/dx");
  scan.positions = pairs_of(notes.dataset("/ppY"), notes.dataset("/ppX"));
  double reach = 0;
  for (const auto& [row, column] : scan.positions)
    reach = std::max(reach, std::hypot(row - scan.positions[0][0], column - scan.positions[0][1]));
  if (scan.wavelength ? is_in_angstroms(*scan.wavelength) : reach > 1) {
    for (RowColumn& position : scan.positions)
      position = {angstrom * position[0], angstrom * position[1]};
    for (auto* length : {&scan.wavelength, &scan.object_pixel}) {
      if (*length) **length *= angstrom;
    }
    if (scan.wavelength) scan.settings["voltage"] = electron_kilovolts(*scan.wavelength);
  }
  // Its scripts flip and transpose the frames, and the files do not say how.
  if (!replaced.contains("orientation") && !replaced.contains("start"))
    scan.settings["find_orientation"] = true;
  return scan;
}

ScanFile read_ptychodus(const std::vector<std::string>& inputs, const Hdf5File& file,
                        const Replaced& replaced, const Log& log) {
  const Dataset frames = file.dataset("/patterns");
  ScanFile scan{.frames = {frames}};
  const Hdf5File product = companion_of(inputs, file, "diffraction", "product");
  scan.files.emplace_back(product.name());
  const auto of_product = [&](const char* name) { return product.number_attribute("/", name); };
  for (const char* name : {"probe_energy_eV", "photon_energy_eV"}) {
    for (const double energy : of_product(name)) scan.wavelength = 1e3 * metre_kev / energy;
  }
  for (const double distance : of_product("detector_object_distance_m")) scan.distance = distance;
  if (of_product("far_field") == Numbers{0} && !replaced.contains("near_field"))
    fail<UsageError>("{}: is of the near field; give --near-field, and any --focus-distance",
                     product.name());
  const Numbers height = frames.number_attribute("detector_pixel_height_m");
  const Numbers width = frames.number_attribute("detector_pixel_width_m");
  if (!height.empty() && !width.empty()) scan.detector_pixel = {height[0], width[0]};
  if (const auto bad = file.find({"/bad_pixels"}))
    scan.extras["mask"] = mask_where(bad->read(), [](double flag) { return flag != 0; });
  scan.indexes = to_vector<std::int64_t>(file.dataset("/indexes").read());
  place_by_index(
      pairs_of(product.dataset("/probe_position_y_m"), product.dataset("/probe_position_x_m")),
      to_vector<std::int64_t>(product.dataset("/probe_position_indexes").read()), scan);
  if (!scan.unplaced.empty())
    log.warn("left out {} frames whose index has no position in {}", scan.unplaced.size(),
             product.name());
  return scan;
}

// 4 transposes the frames, and then 1 reverses their columns and 2 their rows.
Array reoriented(Array frames, unsigned bits) {
  if (bits & 4U) frames = with_axes_reversed(frames, 2);
  const std::size_t rows = frames.shape()[1], columns = frames.shape()[2];
  with_element_type(frames.dtype(), [&]<class T>(T) {
    const auto all = frames.values<T>();
    for (std::size_t first = 0; first < all.size(); first += rows * columns) {
      if (bits & 2U) std::ranges::reverse(all.subspan(first, rows * columns));
      for (std::size_t row = 0; row < rows && (bits & 1U) != (bits & 2U) / 2; ++row)
        std::ranges::reverse(all.subspan(first + row * columns, columns));
    }
  });
  return frames;
}

ScanFile read_ptylab(const Hdf5File& file) {
  if (file.has("/zled"))
    fail<DataError>("{}: is Fourier ptychography, which ptycho does not model", file.name());
  const Dataset frames = file.dataset("/ptychogram"), encoder = file.dataset("/encoder");
  ScanFile scan{.frames = {frames}};
  if (const auto bits = positive_value(file, "/orientation"); bits && frames.shape().size() == 3) {
    if (*bits > 7)
      fail<DataError>("{}: its orientation is {:g}; expected 0 to 7", file.name(), *bits);
    scan.frames.clear();
    scan.images = std::make_shared<ArrayFrames>(
        reoriented(frames.read(), static_cast<unsigned>(*bits)), frames.name());
  }
  scan.positions = pairs_in(encoder.read(), encoder.name());
  scan.wavelength = positive_value(file, "/wavelength");
  scan.distance = positive_value(file, "/zo");
  if (const auto pixel = positive_value(file, "/dxd")) scan.detector_pixel = {*pixel, *pixel};
  return scan;
}

}  // namespace

std::vector<RowColumn> pairs_of(const Dataset& rows, const Dataset& columns) {
  const auto down = to_vector<double>(rows.read()), across = to_vector<double>(columns.read());
  if (down.size() != across.size())
    fail<DataError>("{}: has {} positions, but {} has {}", rows.name(), down.size(), columns.path(),
                    across.size());
  std::vector<RowColumn> pairs;
  pairs.reserve(down.size());
  for (std::size_t i = 0; i < down.size(); ++i) pairs.push_back({down[i], across[i]});
  return pairs;
}

std::vector<RowColumn> pairs_in(const Array& table, const std::string& name) {
  const Shape& shape = table.shape();
  if (shape.size() != 2 || (shape[0] != 2 && shape[1] != 2))
    fail<DataError>("{}: expected positions of shape (frames, 2), found {}", name,
                    shape_text(shape));
  return as_pairs(shape[1] == 2 ? table : with_axes_reversed(table, 2));
}

void place_by_index(const std::vector<RowColumn>& positions,
                    const std::vector<std::int64_t>& indexes, ScanFile& scan) {
  std::map<std::int64_t, RowColumn> by_index;
  for (std::size_t i = 0; i < std::min(indexes.size(), positions.size()); ++i)
    by_index[indexes[i]] = positions[i];
  scan.positions.assign(scan.indexes.size(), {NAN, NAN});
  scan.unplaced.clear();
  for (std::size_t frame = 0; frame < scan.indexes.size(); ++frame) {
    const auto found = by_index.find(scan.indexes[frame]);
    found == by_index.end() ? scan.unplaced.push_back(frame)
                            : void(scan.positions[frame] = found->second);
  }
}

std::optional<ScanFile> read_peer_scan(const std::vector<std::string>& inputs, const Hdf5File& file,
                                       const Replaced& replaced, const Log& log) {
  if (file.has("/ptychogram") && file.has("/encoder")) return read_ptylab(file);
  if (file.has("/patterns") && file.has("/indexes"))
    return read_ptychodus(inputs, file, replaced, log);
  // Scripts for electrons often give the raster themselves.
  if (file.has("/dp") && !replaced.contains("scan_step"))
    return read_fold_slice(inputs, file, replaced);
  return std::nullopt;
}

}  // namespace beamcl::ptycho
