// The values of a beamline's file that a page may change.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace beamcl::beamline {

struct Control {
  // Such as "slit (line 12)", and its key.
  std::string element;
  std::string key;
  // 0 or 1 for a switch.
  double value;
  bool is_switch = false;
  // The bytes of the text that a new value replaces, and what must come before it there.
  std::size_t first = 0, count = 0;
  std::string prefix;
};

// Places, widths, counts and focal lengths, and whether each element is in the beam. The text is
// valid TOML.
std::vector<Control> controls_of(const std::string& text);
// By the controls' numbers. Everything else stays as it was typed.
std::string with_values(std::string text, const std::vector<Control>& controls,
                        const std::map<std::size_t, double>& values);

}  // namespace beamcl::beamline
