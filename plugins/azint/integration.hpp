#pragma once

#include "curves.hpp"
#include "definition.hpp"

namespace beamcl::azint {

// Settings and set-up arrays made ready for frames of one form, from memory or from files.
class Integration {
 public:
  // Makes only what `kept` does not hold from the same settings and arrays.
  Integration(const Devices& devices, const Settings& settings, const Arrays& inputs,
              const RebinInput& example, const Log& log, Kept& kept);

  const Options& options() const { return options_; }
  const Curves& curves() const { return *curves_; }
  Rebinner& rebinner() const { return *rebinner_; }
  // The stages that had to be made, such as "mask, bins". The matrix follows the bins.
  std::string rebuilt() const { return joined(rebuilt_); }

 private:
  RebinPlan make_plan(const Settings& settings, const Arrays& inputs, const FrameSource& frames,
                      const Log& log, Kept& kept);

  Options options_;
  std::vector<std::string> rebuilt_;
  std::optional<Curves> curves_;
  std::unique_ptr<Rebinner> rebinner_;
};

// Throw DataError unless these go with `frames` frames of this shape.
void check_variances(const FrameSource& variances, std::size_t frames, const Shape& shape);
std::vector<double> monitor_values(const Array& monitor, std::size_t frames, const Log& log);

std::unique_ptr<Algorithm> configure(const Devices& devices, const Settings& settings,
                                     const Arrays& inputs, const Log& log, Kept& kept);

}  // namespace beamcl::azint
