#include "tomo/phase/phase_device.hpp"

#include "base/elements.hpp"
#include "kernels/tomo/tomo_phase.cl.hpp"
#include "kernels/tomo/tomo_phase_lines.cl.hpp"

namespace beamcl::tomo {

PhaseWorker::PhaseWorker(Device& device, const Problem& problem, const PhaseModel& model,
                         std::size_t batch)
    : frame_(problem.frame),
      group_size_(device.group_size(256)),
      program_(device, {{"LEAST_TIE_INTENSITY", least_tie_intensity}}, {kernels::tomo_phase}) {
  for (const std::size_t length : frame_) {
    const std::size_t least = model.least_padded(length);
    padded_.push_back(model.is_tie ? least : LineTransform::good_length(device, least));
  }
  const std::size_t pairs = ceil_div(batch, 2);
  spectra_ = device.allocate(pairs * frame_[0] * padded_[1] * sizeof(cl_float2));
  const auto table = [&](const Divisor& divisor, std::size_t axis) {
    const std::vector<double> shares = divisor.along(padded_[axis]);
    return device.allocate_copy(std::vector<float>(shares.begin(), shares.end()));
  };
  std::vector<Divisor> divisors{model.divisor};
  if (model.is_tie) divisors.push_back({.of_differences = true});
  for (const Divisor& divisor : divisors) {
    divisors_.push_back({table(divisor, 0), table(divisor, 1)});
  }
  using Kind = LineTransform::Kind;
  for (const Kind kind : {Kind::forward, Kind::filter, Kind::inverse}) {
    const bool is_down = kind == Kind::filter;
    passes_.emplace_back(
        device, LineTransform::Design{.name = is_down ? "phase_columns" : "phase_rows",
                                      .kind = kind,
                                      .length = padded_[is_down ? 0 : 1],
                                      .most_lines = pairs * (is_down ? padded_[1] : frame_[0]),
                                      .ends = {kernels::tomo_phase_lines},
                                      .defines = {{"MIRROR", model.is_tie}},
                                      .interleaved = is_down});
  }
}

void PhaseWorker::divide(const Buffer& images, const Tables& tables, std::size_t count) {
  for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
    passes_[pass](ceil_div(count, 2) * (pass == 1 ? padded_[1] : frame_[0]), images, spectra_,
                  tables.down, tables.across, count, frame_[0], frame_[1], padded_[1],
                  1 / static_cast<double>(element_count(padded_)));
  }
}

std::size_t PhaseWorker::operator()(const std::vector<Buffer>& images, std::size_t count,
                                    const Buffer& levels) {
  if (divisors_.size() == 1) {
    divide(images[0], divisors_[0], count);
    return 0;
  }
  const std::size_t pixels = element_count(frame_);
  const Grid each_pixel = Grid::covering(pixels, group_size_, count);
  subtract_first_(each_pixel, images[0], images[1], pixels);
  divide(images[1], divisors_[0], count);
  phase_curvature_(each_pixel, images[1], images[0], frame_[0], frame_[1], images[2]);
  divide(images[2], divisors_[1], count);
  side_levels_(Grid::covering(count, 1), images[2], count, frame_[0], frame_[1], levels);
  return 2;
}

}  // namespace beamcl::tomo
