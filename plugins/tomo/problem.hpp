// Settings and the form of a scan, checked. Its rows, columns and lengths are those after binning.
#pragma once

#include "base/text.hpp"
#include "ranks/communicator.hpp"
#include "tomo/phase/phase.hpp"
#include "tomo/scan.hpp"

namespace beamcl::tomo {

struct Problem {
  // Reads no frame.
  Problem(const Settings& settings, const Scan& scan, const Log& log, Communicator processes = {});

  std::size_t views() const { return angles.size(); }
  std::size_t columns() const { return frame[1]; }
  bool makes_slices() const { return options.stop_at == Stage::volume; }
  bool needs_axis() const { return makes_slices() || options.align; }
  bool is_laminography() const { return options.lamino_angle != 0; }
  // Whether what the slices start from has no logarithm to be taken.
  bool has_line_integrals() const { return options.line_integrals || (phase && phase->is_tie); }
  bool size_depends_on_centre() const {
    return makes_slices() && options.half_acquisition && options.size == 0;
  }

  double binned_column(double of_detector) const;
  double detector_column(double binned) const;
  // The centres that try_centers asks for, binned.
  Numbers tried_centres() const;
  // The result's first axis.
  std::size_t results() const {
    return options.try_centers.empty() ? rows.count : tried_centres().size();
  }
  // The same for this process alone, and for some of the views.
  Problem alone() const;
  Problem of_views(const std::vector<std::size_t>& numbers) const;

  // In the chosen rows, given that in the middle one. Throws UsageError if one is off the detector.
  Centres centres(double middle) const;
  std::size_t slice_size(double centre) const;
  RadonGeometry geometry(std::size_t size) const { return {angles, columns(), size}; }
  ViewFilter filter(std::size_t size) const;
  // Of one row's result.
  Shape result_shape(std::size_t size) const {
    return makes_slices() ? Shape{size, size} : Shape{views(), columns()};
  }

  Options options;
  Communicator processes;
  // The detector's rows and columns in one pixel.
  Shape bin;
  Shape frame;
  DType dtype;
  Range rows;
  // In radians.
  std::vector<double> angles;
  std::vector<double> weights;
  std::optional<PhaseModel> phase;
};

}  // namespace beamcl::tomo
