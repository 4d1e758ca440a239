// The elements as kernels/trace/trace_elements.cl takes them.
#pragma once

#include "trace/rays.hpp"

namespace beamcl::trace {

enum class StepKind : std::int32_t {
  screen,
  aperture,
  lens,
  object,
  ideal_lens,
  zone_plate,
  mirror,
  grating,
  crystal
};

// A drift, and then an element. The kernel says what each kind keeps in `numbers`.
struct Step {
  StepKind kind = StepKind::screen;
  // Where its constants and its list start in the tables; -1 for no constants.
  std::int32_t constants = -1;
  std::int32_t list = 0;
  std::int32_t list_size = 0;
  std::int32_t deflection = 0;
  float drift = 0;
  // Of a surface: half its width and length, the cosine and sine of the angles in and out, and its
  // detuning.
  std::array<float, 7> surface{};
  std::array<float, 12> numbers{};
};

struct DeviceSteps {
  explicit DeviceSteps(const Setup& setup);

  // The last one leads to the screen.
  std::vector<Step> steps;
  std::vector<float> tables;
};

}  // namespace beamcl::trace
