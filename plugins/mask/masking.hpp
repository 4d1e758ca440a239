#pragma once

#include "plugin/definition.hpp"
#include "plugin/detector_options.hpp"

namespace beamcl::mask {

struct Options : GeometryOptions {
  double threshold = 6;
  std::size_t margin = 2;
  bool keep_spots = false;
  bool keep_shadows = false;
};

const FieldList<Options>& option_fields();
std::unique_ptr<Algorithm> configure(const Runtime& runtime, const Settings& settings,
                                     const Arrays& inputs, PluginCache& cache);

}  // namespace beamcl::mask
