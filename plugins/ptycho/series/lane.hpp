// Solves one scan after another on one device, and passes the probe on.
#pragma once

#include <atomic>

#include "ptycho/series/series.hpp"

namespace beamcl::ptycho {

class Lane {
 public:
  using Deliver = std::function<void(Projection)>;

  // With no device, the gold code. The series and `is_wanted` must outlive it.
  Lane(const Series& series, Devices device, const std::atomic<bool>& is_wanted)
      : series_(series), is_wanted_(is_wanted), runtime_(std::move(device)) {}

  // Until one of the scans is solved. Gives how many it has tried.
  std::size_t lead(std::span<const std::size_t> scans, const Deliver& deliver);
  void follow(const Lane& leader);
  // It reads the next scan while it solves one. A scan that fits poorly gets further tries at the
  // end, and may be delivered twice.
  void solve_all(const std::vector<std::size_t>& scans, const Deliver& deliver);

  double pixel() const { return pixel_; }

 private:
  Projection solve(std::size_t number, const std::function<Series::Scan()>& load, bool takes_probe);
  Result reconstruct(const Job& job, bool takes_probe, const Log& log) const;
  void try_again(Projection poor, const ScanFit& usual, const Deliver& deliver);

  const Series& series_;
  const std::atomic<bool>& is_wanted_;
  Runtime runtime_;
  double pixel_ = series_.pixel;
  // The latest good one.
  Projection source_ = series_.latest;
  // Those that it has solved.
  std::vector<Projection> solved_;
};

}  // namespace beamcl::ptycho
