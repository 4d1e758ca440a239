#include "tomo/scan.hpp"

#include <cmath>

#include "base/elements.hpp"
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
  const Exposures& plane = scan.planes.front();
  const std::size_t flats = plane.flats ? plane.flats->count() : 0;
  if (!plane.flat_times.empty() && plane.flat_times.size() != flats)
    fail<DataError>("there are {} flat_times for {} flats", plane.flat_times.size(), flats);
  if (!std::ranges::all_of(plane.flat_times, [](double time) { return std::isfinite(time); }))
    throw DataError("flat_times: one of them is not finite");
  if (!scan.absorptions) return scan;
  if (sinogram_order || scan.absorptions->count() == 1)
    scan.absorptions = swap_frames_and_rows(scan.absorptions);
  if (stack_shape(*scan.absorptions) != stack_shape(*plane.projections)) {
    fail<DataError>("the absorptions are {}; expected {}, as the projections are",
                    shape_text(stack_shape(*scan.absorptions)),
                    shape_text(stack_shape(*plane.projections)));
  }
  scan.absorptions = convert_frames(scan.absorptions, DType::float32);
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
  if (inputs.contains("flat_times"))
    scan.planes[0].flat_times = to_vector<double>(inputs.arrays.at("flat_times"));
  if (inputs.contains("absorptions")) scan.absorptions = inputs.frames("absorptions").runs[0];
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
  if (const Numbers& times = scan.planes[0].flat_times; !times.empty())
    inputs.arrays["flat_times"] = to_array(times, {times.size()});
  if (scan.absorptions) inputs.stacks["absorptions"] = {{scan.absorptions}};
  return inputs;
}

}  // namespace beamcl::tomo
