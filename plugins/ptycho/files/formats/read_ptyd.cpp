// PtyPy's prepared data.
#include "base/elements.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {
namespace {

// PtyPy stores Python's None as a zero, or a string, of this type.
std::optional<Dataset> find_value(const Hdf5File& file, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    auto dataset = file.find({path});
    if (dataset && dataset->text_attribute("type") != "None" &&
        element_count(dataset->shape()) > 0) {
      return dataset;
    }
  }
  return std::nullopt;
}

std::vector<RowColumn> read_pairs(const Dataset& dataset) {
  if (dataset.shape().size() != 2 || dataset.shape()[1] != 2) {
    fail<DataError>("{}: expected positions of shape (frames, 2), found {}", dataset.name(),
                    shape_text(dataset.shape()));
  }
  const auto values = to_vector<double>(dataset.read());
  std::vector<RowColumn> pairs;
  for (std::size_t i = 0; i < values.size(); i += 2) pairs.push_back({values[i], values[i + 1]});
  return pairs;
}

// A chunk's own positions, else those of the whole scan at the chunk's indices.
std::vector<RowColumn> read_positions(const Hdf5File& file, const std::string& chunk) {
  if (const auto own = find_value(file, {chunk + "positions"})) return read_pairs(*own);
  const auto whole = find_value(file, {"/info/positions_theory", "/info/positions_scan"});
  const auto indices = find_value(file, {chunk + "indices"});
  if (!whole || !indices) fail<DataError>("{}: no positions in {}", file.name(), chunk);
  const std::vector<RowColumn> all = read_pairs(*whole);
  std::vector<RowColumn> positions;
  for (const auto index : to_vector<std::uint64_t>(indices->read())) {
    if (index >= all.size()) {
      fail<DataError>("{}: frame {} is past the {} positions", indices->name(), index, all.size());
    }
    positions.push_back(all[index]);
  }
  return positions;
}

void read_chunks(const Hdf5File& file, ScanFile& scan) {
  std::vector<std::string> names = file.children("/chunks");
  // Numerically: 10 comes after 9.
  std::stable_sort(names.begin(), names.end(),
                   [](auto& a, auto& b) { return a.size() < b.size(); });
  for (const std::string& name : names) {
    const std::string chunk = "/chunks/" + name + "/";
    const Dataset data = file.dataset(chunk + "data");
    const std::vector<RowColumn> positions = read_positions(file, chunk);
    if (data.shape().size() == 3 && data.shape()[0] != positions.size()) {
      fail<DataError>("{}: there are {} frames but {} positions", data.name(), data.shape()[0],
                      positions.size());
    }
    scan.frames.push_back(data);
    scan.positions.insert(scan.positions.end(), positions.begin(), positions.end());
    if (const auto weights = find_value(file, {chunk + "weights"})) {
      if (weights->shape() != data.shape()) {
        fail<DataError>("{}: expected the frames' shape {}, found {}", weights->name(),
                        shape_text(data.shape()), shape_text(weights->shape()));
      }
      scan.weights.push_back(*weights);
    }
  }
  if (scan.frames.empty()) fail<DataError>("{}: /chunks holds no frames", file.name());
  if (!scan.weights.empty() && scan.weights.size() != scan.frames.size()) {
    fail<DataError>("{}: only {} of the {} chunks have weights", file.name(), scan.weights.size(),
                    scan.frames.size());
  }
}

}  // namespace

ScanFile read_ptyd(const Hdf5File& file, const Replaced& replaced) {
  ScanFile scan;
  read_chunks(file, scan);
  if (const auto centre = find_value(file, {"/meta/center"}); centre && centre->shape() == Shape{2})
    scan.centre = as_pairs(centre->read())[0];
  const auto unless_replaced = [&](const char* option, const char* path) {
    return replaced.contains(option) ? std::nullopt : find_value(file, {path});
  };
  const auto common = find_value(file, {"/meta/weight2d", "/info/weight2d"});
  if (scan.weights.empty() && common && common->shape().size() == 2) {
    scan.extras["mask"] = mask_where(common->read(), [](double weight) { return !(weight > 0); });
  }
  if (const auto energy = unless_replaced("energy", "/meta/energy")) {
    scan.wavelength = metre_kev / energy->read_number();
  }
  if (const auto distance = unless_replaced("distance", "/meta/distance")) {
    scan.distance = distance->read_number();
  }
  if (const auto pixel = unless_replaced("detector_pixel", "/meta/psize")) {
    const auto sizes = to_vector<double>(pixel->read());
    scan.detector_pixel = {sizes.front(), sizes.back()};
  }
  return scan;
}

}  // namespace beamcl::ptycho
