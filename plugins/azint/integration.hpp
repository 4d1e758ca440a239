#pragma once

#include "azint/curves.hpp"
#include "plugin/definition.hpp"

namespace beamcl::azint {

// Settings and set-up arrays made ready for frames of one form, from memory or from files.
class Integration {
 public:
  // Makes only what `kept` does not hold from the same settings and arrays.
  Integration(const Devices& devices, const Settings& settings, const Arrays& inputs,
              const RebinInput& example, const Log& log, PluginCache& cache);

  const Options& options() const { return options_; }
  const Curves& curves() const { return *curves_; }
  Rebinner& rebinner() const { return *rebinner_; }
  // The axes, and any maps of the pixels.
  Arrays fixed_results() const;
  // In steradians at normal incidence, which the normalisation leaves out; 1 if none is corrected
  // for.
  double pixel_solid_angle() const;
  // The stages that had to be made, such as "mask, bins". The matrix follows the bins.
  std::string rebuilt() const { return joined(rebuilt_); }

 private:
  RebinPlan make_plan(const Settings& settings, const Arrays& inputs, const FrameSource& frames,
                      const Log& log, PluginCache& cache);

  Options options_;
  std::vector<std::string> rebuilt_;
  std::shared_ptr<const Geometry> geometry_;
  Arrays pixel_maps_;
  std::optional<Curves> curves_;
  std::unique_ptr<Rebinner> rebinner_;
};

std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache& cache);

}  // namespace beamcl::azint
