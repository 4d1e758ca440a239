// Runs a sum of waves on several devices: the fast way if that is allowed, is quicker and passes a
// check, else directly.
#pragma once

#include "ops/optics/wave_sums.hpp"

namespace beamcl {

// One device's share of the targets. Its calls come from one thread.
class DeviceWaveSum {
 public:
  struct FastPlan {
    std::size_t terms;
    double seconds;
  };

  virtual ~DeviceWaveSum() = default;

  virtual Device& device() const = 0;
  virtual const WavePrecision& precision() const = 0;
  // Rough times, for all that one execute() does.
  virtual double direct_seconds() const = 0;
  // Empty if the expansion cannot meet the tolerance.
  virtual std::optional<FastPlan> plan_fast() = 0;
  virtual void prepare_direct() = 0;
  virtual void prepare_fast() = 0;
  virtual void drop_fast() = 0;

  // Enqueue work on the totals. `all` are the sources of this sum.
  virtual void clear() = 0;
  virtual void add_sources(Range sources) = 0;
  virtual void add_term(std::size_t term, Range all) = 0;
  // Writes its own part of the whole field, and gives that part's peak.
  virtual double read(std::span<Complex> field) = 0;
  // The largest difference of that part from the direct sum, at a sample of targets.
  virtual double sampled_error(Range all, std::span<const Complex> field) = 0;
};

// Evenly spread among `count`, with both ends.
std::vector<std::size_t> sample_of(std::size_t count, std::size_t most);

class WaveSumRunner {
 public:
  using Shares = std::vector<std::unique_ptr<DeviceWaveSum>>;

  WaveSumRunner(Shares shares, SumMethod asked, Log log);

  // Gets the sources that are done, or what the terms that are done amount to. False stops.
  using GoOn = std::function<bool(std::size_t sources)>;
  // False if stopped. A stopped direct sum leaves the field of its first sources; a fast one, none.
  bool sum(Range sources, std::size_t targets, std::span<Complex> field, const GoOn& go_on);

  // Of the sums since the last call: method, precision, sources, and the fast method's figures.
  Settings take_figures(const std::string& sources_name);
  // Of the last sum's field.
  double peak() const { return peak_; }
  void warn_of_rounding(const TermSizes& sizes, double peak) const;

 private:
  void choose();
  bool sum_directly(Range sources, std::size_t targets, std::span<Complex> field,
                    const GoOn& go_on);
  bool sum_terms(Range sources, std::span<Complex> field, const GoOn& go_on);
  bool passes_check(Range sources, std::span<const Complex> field);
  void read(std::span<Complex> field);
  void finish() const;

  Shares shares_;
  SumMethod asked_;
  Log log_;
  // For each share; empty for the direct sum.
  std::vector<std::size_t> terms_;
  bool fell_back_ = false;
  double peak_ = 0;
  double checked_error_ = 0;
  std::size_t summed_ = 0;
};

}  // namespace beamcl
