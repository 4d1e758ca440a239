#include "tomo/scan.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::array plane_prefixes{"", "second_"};
constexpr std::array<std::pair<const char*, SharedFrames Exposures::*>, 3> stack_names{
    {{"projections", &Exposures::projections},
     {"flats", &Exposures::flats},
     {"darks", &Exposures::darks}}};

Shape stack_shape(const FrameSource& frames) {
  return {frames.count(), frames.shape()[0], frames.shape()[1]};
}

void arrange_plane(Exposures& plane, bool sinogram_order, const std::string& prefix) {
  if (sinogram_order || plane.projections->count() == 1)
    plane.projections = swap_frames_and_rows(plane.projections);
  const Shape shape = plane.projections->shape();
  for (const auto& [name, member] : stack_names) {
    SharedFrames& stack = plane.*member;
    if (!stack || stack->shape() == shape) continue;
    if (stack->count() != shape[0] || stack->shape()[1] != shape[1] ||
        !(sinogram_order || shape[0] == 1)) {
      fail<DataError>("the {}{} are {} each; expected {}, as the projections are", prefix, name,
                      shape_text(stack->shape()), shape_text(shape));
    }
    stack = swap_frames_and_rows(stack);
  }
}

std::vector<double> mean_frame(const FrameSource& stack, Range rows) {
  const std::size_t pixels = rows.count * stack.shape()[1];
  std::vector<double> mean(pixels);
  const std::size_t at_once =
      std::max<std::size_t>((64 << 20) / (rows.count * stack.row_bytes()), 1);
  for (const Range frames : pieces({0, stack.count()}, at_once)) {
    Array band(stack.dtype(), {frames.count, pixels});
    read_bands(stack, frames, rows, band.data());
    with_element_type(band.dtype(), [&]<class T>(T) {
      const T* const values = band.values<T>().data();
      parallel_pieces(pixels, 16384, [&](Range part) {
        for (std::size_t frame = 0; frame < frames.count; ++frame) {
          for (std::size_t i = part.first; i < part.end(); ++i)
            mean[i] += std::real(values[frame * pixels + i]);
        }
      });
    });
  }
  for (double& value : mean) value /= static_cast<double>(stack.count());
  return mean;
}

}  // namespace

Scan arranged(Scan scan, bool sinogram_order) {
  for (std::size_t i = 0; i < scan.planes.size(); ++i)
    arrange_plane(scan.planes[i], sinogram_order, plane_prefixes.at(i));
  // Darks do not depend on the distance.
  if (!scan.planes.back().darks) scan.planes.back().darks = scan.planes.front().darks;
  const FrameSource& first = *scan.planes.front().projections;
  const FrameSource& last = *scan.planes.back().projections;
  if (stack_shape(first) != stack_shape(last)) {
    fail<DataError>("the second scan is {}; expected {}, as the first is",
                    shape_text(stack_shape(last)), shape_text(stack_shape(first)));
  }
  const bool is_readable = first.dtype() == last.dtype() && element_bytes(first.dtype()) <= 4;
  for (Exposures& plane : scan.planes) {
    if (!is_readable) plane.projections = convert_frames(plane.projections, DType::float32);
  }
  return scan;
}

Scan scan_among(const Data& inputs, bool sinogram_order) {
  Scan scan{.angles = inputs.arrays.at("angles")};
  for (const std::string prefix : plane_prefixes) {
    Exposures plane;
    for (const auto& [kind, member] : stack_names) {
      const std::string name = prefix + kind;
      if (!inputs.contains(name)) continue;
      const auto array = inputs.arrays.find(name);
      const bool is_row = array != inputs.arrays.end() && array->second.shape().size() == 1 &&
                          member != &Exposures::projections;
      plane.*member = is_row ? std::make_shared<ArrayFrames>(
                                   array->second.reshaped({1, array->second.size()}), name)
                             : inputs.frames(name).runs[0];
      if (!plane.projections) fail<UsageError>("{} needs {}projections", name, prefix);
    }
    if (plane.projections) scan.planes.push_back(plane);
  }
  return arranged(scan, sinogram_order);
}

Data inputs_of(const Scan& scan) {
  Data inputs{.arrays = {{"angles", scan.angles}}};
  for (std::size_t i = 0; i < scan.planes.size(); ++i) {
    for (const auto& [kind, member] : stack_names) {
      if (const SharedFrames& stack = scan.planes[i].*member)
        inputs.stacks[plane_prefixes.at(i) + std::string(kind)] = {{stack}};
    }
  }
  return inputs;
}

Calibration calibrate(const Exposures& exposures, Range rows) {
  Calibration calibration(rows.count * exposures.projections->shape()[1]);
  const auto dark = exposures.darks ? mean_frame(*exposures.darks, rows)
                                    : std::vector<double>(calibration.size());
  const auto flat = exposures.flats ? mean_frame(*exposures.flats, rows) : std::vector<double>();
  for (std::size_t i = 0; i < calibration.size(); ++i) {
    const double gain = flat.empty() ? 1 : 1 / (flat[i] - dark[i]);
    calibration[i] = {static_cast<float>(dark[i]),
                      gain > 0 && gain < largest_value ? static_cast<float>(gain) : 0};
  }
  return calibration;
}

std::vector<double> read_normalised(const FrameSource& projections, Range frames, Range rows,
                                    std::span<const DarkAndGain> calibration, double neutral,
                                    Tallies& tallies) {
  Array raw(projections.dtype(), {frames.count, rows.count, projections.shape()[1]});
  read_bands(projections, frames, rows, raw.data());
  std::vector<double> values = to_vector<double>(raw);
  const std::size_t pixels = values.size() / frames.count;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto [dark, gain] = calibration[i % pixels];
    values[i] = (values[i] - dark) * gain;
    if (gain != 0 && std::abs(values[i]) < largest_value) continue;
    values[i] = neutral;
    ++tallies.unknown;
  }
  return values;
}

}  // namespace beamcl::tomo
