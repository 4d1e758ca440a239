// Small seeded jobs, by which a driver is compared with the gold code.
#pragma once

#include <optional>

#include "base/cached.hpp"
#include "base/seeded.hpp"
#include "plugin/data.hpp"

namespace beamcl {

struct KnownJob {
  std::string name;
  Settings settings;
  Arrays inputs;
  // Of the job's method, where that is coarser than the plugin's verification assumes.
  double tolerance = 0;
  // In place of the gold code's.
  std::optional<Result> answer;
};

struct KnownJobs {
  // Jobs that build the same programs as one that has been configured, and are quick in gold.
  std::function<std::vector<KnownJob>(const Settings&, const Data&)> like;
  // The smallest jobs that reach each of the plugin's kernels.
  std::function<std::vector<KnownJob>()> for_every_kernel;
};

// `shape` itself, if it has at most `most` elements. Else a shape for each axis, which keeps that
// axis's length as far as `most` allows: a line's length is compiled into its transform.
std::vector<Shape> shapes_like(const Shape& shape, std::size_t most);

}  // namespace beamcl
