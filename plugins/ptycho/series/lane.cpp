#include "ptycho/series/lane.hpp"

#include <future>

#include "base/elements.hpp"
#include "ptycho/driver/reconstruction.hpp"
#include "ptycho/files/files.hpp"

namespace beamcl::ptycho {

// A probe that comes as a state needs no trials, and brings the orientation along.
Result Lane::reconstruct(const Job& job, bool takes_probe, const Log& log) const {
  Settings settings = job.settings;
  Arrays inputs = job.inputs;
  const Options options = checked_options(settings);
  const Shape &frames = inputs.at("frames").shape(), &probe = source_.probe.shape();
  if (takes_probe && probe.size() == 3 &&
      Shape{probe[1], probe[2]} == Shape(frames.end() - 2, frames.end()) && !options.fix_probe &&
      !options.is_electron()) {
    inputs["state"] = State{
        .object = Array(DType::complex64, {0, 0}),
        .probe = source_.probe,
        .orientation = source_.orientation,
        .geometry = {options.slice_spacing.value_or(
            0)}}.bytes();
    settings["find_orientation"] = false;
    settings["orientation"] = orientation_names()[static_cast<std::size_t>(source_.orientation)];
  }
  return make_reconstruction(runtime_, settings, inputs, log)
      ->execute({pick(inputs, {"frames"})}, {[&](const Progress&) { return is_wanted_.load(); }});
}

Projection Lane::solve(std::size_t number, const std::function<Series::Scan()>& load,
                       bool takes_probe) {
  Projection made;
  const auto note_fault = [&](const Error& error) { made = {.fault = error.what()}; };
  try {
    Series::Scan scan = load();
    const Log log{[&](LogLevel level, const std::string& text) {
      if (level == LogLevel::warning) scan.warnings.push_back(text);
    }};
    const Result result = reconstruct(scan.job, takes_probe, log);
    if (result.cancelled) return {.scan = number};
    const RowColumn own_pixel = as_pairs(pixel_size_of(scan.job, result).value()).at(0);
    if (pixel_ == 0) pixel_ = std::ranges::min(own_pixel);
    if (std::ranges::max(own_pixel) > 8 * pixel_ || 8 * std::ranges::min(own_pixel) < pixel_)
      fail<DataError>("its pixel is {:.3g} m, far from the series' {:.3g} m", own_pixel[1], pixel_);
    made = Projection::of(result, own_pixel, pixel_);
    made.warnings = scan.warnings;
    made.wavelength = checked_options(scan.job.settings).wavelength.value_or(NAN);
    made.angle = scan.angle;
  } catch (const DeviceMemoryError& error) {
    note_fault(error);
  } catch (const UsageError& error) {
    // Until one scan is solved, the options are the likelier cause.
    if (pixel_ == 0) throw;
    note_fault(error);
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    note_fault(error);
  }
  made.scan = number;
  if (made.is_solved() && !made.fit.is_poor_beside(source_.fit)) source_ = made;
  return made;
}

std::size_t Lane::lead(std::span<const std::size_t> scans, const Deliver& deliver) {
  std::size_t tried = 0;
  while (tried < scans.size() && source_.probe.size() == 0 && is_wanted_) {
    const std::size_t scan = scans[tried++];
    const Projection made = solve(
        scan, [&] { return series_.load(scan); }, false);
    if (made.is_solved()) solved_.push_back(made);
    deliver(made);
  }
  return tried;
}

void Lane::follow(const Lane& leader) {
  pixel_ = leader.pixel_;
  source_ = leader.source_;
}

// From the latest good probe, and then from none.
void Lane::try_again(Projection poor, const ScanFit& usual, const Deliver& deliver) {
  for (const bool takes_probe : {true, false}) {
    if (!poor.fit.is_poor_beside(usual) || !is_wanted_) return;
    Projection again = solve(
        poor.scan, [&] { return series_.load(poor.scan); }, takes_probe);
    if (!(again.fit.residual < poor.fit.residual)) continue;
    poor = std::move(again);
    deliver(poor);
  }
}

void Lane::solve_all(const std::vector<std::size_t>& scans, const Deliver& deliver) {
  const auto start_reading = [&](std::size_t i) {
    return i < scans.size() ? std::async(std::launch::async, &Series::load, &series_, scans[i])
                            : std::future<Series::Scan>();
  };
  std::future<Series::Scan> next = start_reading(0);
  for (std::size_t i = 0; i < scans.size() && is_wanted_; ++i) {
    Projection made = solve(
        scans[i],
        [&] {
          auto own = std::move(next);
          own.wait();
          next = start_reading(i + 1);
          return own.get();
        },
        true);
    deliver(made);
    made.probe = {};
    if (made.is_solved()) solved_.push_back(std::move(made));
  }
  if (solved_.empty()) return;
  const ScanFit usual = usual_fit(solved_);
  for (const Projection& own : solved_) try_again(own, usual, deliver);
}

}  // namespace beamcl::ptycho
