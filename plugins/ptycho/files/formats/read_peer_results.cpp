// The results of fold_slice, ptychodus and PtyLab.
#include "base/elements.hpp"
#include "io/formats/mat.hpp"
#include "physics/constants.hpp"
#include "ptycho/files/peer_files.hpp"

namespace beamcl::ptycho {
namespace {

// (images, rows, columns), where the images lie along the axis `before` places before the rows. Of
// the axes before that, it takes the first entry.
Array image_stack(const Array& array, const std::string& name, std::size_t before = 1) {
  const Shape& shape = array.shape();
  if (shape.size() < 2 || array.size() == 0)
    fail<DataError>("{}: expected images, found the shape {}", name, shape_text(shape));
  const std::size_t inner = std::min(shape.size(), 1 + before),
                    count = shape.size() > inner ? shape.end()[-2 - static_cast<int>(before)] : 1;
  const std::size_t rows = shape.end()[-2], pixels = rows * shape.back();
  const std::size_t stride =
      element_count({shape.end() - static_cast<int>(inner), shape.end()}) / pixels;
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < count; ++i) chosen.push_back(i * stride);
  return take(array.reshaped({array.size() / pixels, rows, shape.back()}), chosen)
      .converted(DType::complex64);
}

// Positions count pixels from the object's middle. `offset` is the corner of a window that lies
// there.
void place_from_middle(PeerResult& result,
                       double (*offset)(std::size_t object, std::size_t probe)) {
  for (RowColumn& corner : result.corners) {
    for (std::size_t axis = 0; axis < 2; ++axis)
      corner[axis] += offset(result.slices.shape()[1 + axis], result.probe.shape()[1 + axis]);
  }
}

PeerResult read_fold_slice_result(const std::string& source) {
  const Arrays found = read_mat(source, {"object", "probe", "outputs/probe_positions", "p/dx_spec",
                                         "p/lambda", "p/multi_slice_param/z_distance"});
  const auto need = [&](const char* name) {
    if (!found.contains(name) || found.at(name).size() == 0)
      fail<DataError>("{}: expected a result of fold_slice, but it has no {}", source, name);
    return found.at(name);
  };
  const auto first_of = [&](const char* name) { return to_vector<double>(need(name))[0]; };
  const double unit =
      found.contains("p/lambda") && is_in_angstroms(first_of("p/lambda")) ? angstrom : 1;
  PeerResult result{.slices = with_axes_reversed(image_stack(need("object"), source), 2),
                    .probe = with_axes_reversed(image_stack(need("probe"), source), 2),
                    .pixel = unit * first_of("p/dx_spec")};
  for (const auto& [x, y] :
       pairs_in(with_axes_reversed(need("outputs/probe_positions"), 2), source))
    result.corners.push_back({y, x});
  place_from_middle(result, [](std::size_t object, std::size_t probe) {
    return std::floor((static_cast<double>(object) - static_cast<double>(probe)) / 2);
  });
  if (result.slices.shape()[0] > 1)
    result.spacings =
        Numbers(result.slices.shape()[0] - 1, unit * first_of("p/multi_slice_param/z_distance"));
  if (found.contains("p/multi_slice_param/z_distance")) {
    const auto all = to_vector<double>(found.at("p/multi_slice_param/z_distance"));
    for (std::size_t i = 0; i < std::min(all.size(), result.spacings.size()); ++i)
      result.spacings[i] = unit * all[i];
  }
  if (found.contains("p/lambda")) result.wavelength = unit * first_of("p/lambda");
  result.is_electron = unit != 1;
  return result;
}

PeerResult read_ptychodus_result(const Hdf5File& file) {
  const Dataset object = file.dataset("/object");
  const auto need = [&](const char* name) {
    const Numbers values = object.number_attribute(name);
    if (values.empty()) fail<DataError>("{}: lacks the attribute {}", object.name(), name);
    return values[0];
  };
  PeerResult result{
      .slices = image_stack(object.read(), object.name()),
      .probe = image_stack(file.dataset("/probe").read(), file.name()),
      .pixel = need("pixel_width_m"),
      .indexes = to_vector<std::int64_t>(file.dataset("/probe_position_indexes").read())};
  const RowColumn centre{need("center_y_m"), need("center_x_m")},
      pixel{need("pixel_height_m"), result.pixel};
  for (const auto& [y, x] :
       pairs_of(file.dataset("/probe_position_y_m"), file.dataset("/probe_position_x_m")))
    result.corners.push_back({(y - centre[0]) / pixel[0], (x - centre[1]) / pixel[1]});
  place_from_middle(result, [](std::size_t whole, std::size_t probe) {
    return (static_cast<double>(whole) - static_cast<double>(probe)) / 2;
  });
  if (result.slices.shape()[0] > 1)
    result.spacings = to_vector<double>(file.dataset("/object_layer_spacing_m").read());
  return result;
}

// Its arrays are (wavelengths, object states, modes, slices, rows, columns). It rounds positions.
PeerResult read_ptylab_result(const Hdf5File& file) {
  PeerResult result{.slices = image_stack(file.dataset("/object").read(), file.name()),
                    .probe = image_stack(file.dataset("/probe").read(), file.name(), 2),
                    .pixel = file.dataset("/dxp").read_number()};
  const Dataset encoder = file.dataset("/encoder_corrected");
  for (const auto& [row, column] : pairs_in(encoder.read(), encoder.name()))
    result.corners.push_back(
        {std::nearbyint(row / result.pixel), std::nearbyint(column / result.pixel)});
  place_from_middle(result, [](std::size_t object, std::size_t probe) {
    return std::floor(static_cast<double>(object) / 2) - std::floor(static_cast<double>(probe) / 2);
  });
  return result;
}

}  // namespace

PeerResult read_peer_result(const std::string& source) {
  if (is_mat_file(source)) return read_fold_slice_result(source);
  const Hdf5File file(source);
  if (file.has("/probe_position_x_m")) return read_ptychodus_result(file);
  if (file.has("/dxp")) return read_ptylab_result(file);
  fail<DataError>(
      "{}: expected a result of fold_slice, ptychodus or PtyLab. For one of ptycho, use --resume "
      "or --probe",
      source);
}

}  // namespace beamcl::ptycho
