#include "kernels/ops/optics/expansion.cl.hpp"
#include "kernels/ops/optics/partial_sums.cl.hpp"
#include "kernels/propagate1d/propagate1d.cl.hpp"
#include "propagate1d/sums.hpp"

namespace beamcl::propagate1d {

DeviceSources::DeviceSources(Device& device, const Problem& problem)
    : device(device),
      problem(problem),
      precision(device, problem.options.tolerance, std::abs(problem.turns) * problem.largest_depth,
                problem.largest_u),
      points(upload(problem.sources, problem.sources.count())),
      turns(precision.upload(device, {problem.turns})),
      values(device.allocate(problem.sources.count() * (precision.in_double ? 16 : 8))) {}

Buffer DeviceSources::upload(const PointSet& set, std::size_t pitch) const {
  Numbers both = set.across;
  both.resize(pitch, set.across.back());
  both.insert(both.end(), set.along.begin(), set.along.end());
  both.resize(2 * pitch, set.along.back());
  return precision.upload(device, both);
}

Program DeviceSources::build(Defines defines) const {
  defines["PLANAR"] = problem.is_planar;
  defines["VALUE"] = precision.in_double ? "double2" : "float2";
  return precision.build(device, defines,
                         {kernels::partial_sums, kernels::expansion, kernels::propagate1d});
}

DirectSum::DirectSum(const DeviceSources& sources, const PointSet& targets)
    : sources_(sources),
      group_size_(sources.device.group_size(sources.device.is_cpu() ? 1 : 64)),
      reals_(sources.device.is_cpu() ? 1 : 4),
      tile_(sources.device.is_cpu() ? 16 : group_size_ * reals_),
      pitch_(round_up(targets.count(), tile_)),
      targets_(sources.upload(targets, pitch_)),
      program_(sources.build(sources.device.is_cpu()
                                 ? Defines{{"TARGETS", macro(reals_)}, {"VECTORISED", true}}
                                 : Defines{{"TARGETS", macro(reals_)}})),
      partials_(sources.device, sources.precision, program_, {1, pitch_, 1},
                sources.problem.sources.count(), 0) {}

void DirectSum::add(Range some, const WaveTotals& totals) {
  for (const Range launch : pieces(some, partials_.launch_size())) {
    const std::size_t parts = ceil_div(launch.count, partials_.part_size());
    sum_sources_({{pitch_ / tile_, parts}, group_size_}, sources_.points,
                 sources_.problem.sources.count(), sources_.values, launch.first, launch.end(),
                 ceil_div(launch.count, parts), targets_, pitch_, sources_.turns,
                 partials_.buffer());
    partials_.add_to(totals, parts);
  }
}

}  // namespace beamcl::propagate1d
