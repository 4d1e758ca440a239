#include "fresnel1d/simulation.hpp"

#include <numeric>

#include "fresnel1d/waves/source.hpp"

namespace beamcl::fresnel1d {

Simulation::Simulation(const Devices& devices, Beamline beamline, const Log& log)
    : beamline_(std::move(beamline)), layout_(beamline_, log) {
  for (const Sheet& sheet : beamline_.sheets) {
    if (stages_.empty() || stages_.back()[0].position != sheet.position)
      stages_.emplace_back(&sheet, 0);
    stages_.back() = {stages_.back().data(), stages_.back().size() + 1};
  }
  const double highest = std::ranges::max(beamline_.energies()) *
                         std::ranges::max(beamline_.source.lines, {}, &Source::Line::ratio).ratio;
  const std::size_t most_modes = mode_count(beamline_.source, highest);
  waves_ = devices.empty() ? make_gold_waves(grid().count)
                           : make_device_waves(devices, grid().count, most_modes);
}

std::size_t Simulation::work(std::size_t energy, const Steps& planes) const {
  const double mean = beamline_.energies()[energy];
  std::size_t modes = 0;
  for (const Source::Line& line : beamline_.source.lines)
    modes += mode_count(beamline_.source, mean * line.ratio);
  return modes * (stages_.size() + planes.count);
}

std::size_t Simulation::work() const {
  std::size_t total = 0;
  for (std::size_t i = 0; i < layout_.focus_scans.size(); ++i) total += work(i, planes(i));
  return total;
}

Observation Simulation::observe(std::size_t energy, const Steps& planes,
                                const std::function<bool(std::size_t)>& go_on) {
  const double mean = beamline_.energies()[energy];
  Sums sums{{beamline_.screen}, std::vector(planes.count + 1, Numbers(grid().count / 2))};
  for (std::size_t i = 0; i < planes.count; ++i) sums.positions.push_back(planes.at(i));
  const bool is_whole = std::ranges::all_of(beamline_.source.lines, [&](const Source::Line& line) {
    return add_line(mean * line.ratio, line.weight, sums, go_on);
  });
  std::vector<Profile> profiles;
  for (std::size_t i = 0; i < sums.positions.size(); ++i) {
    const double factor = is_whole ? 1 / free_intensity(beamline_, mean, sums.positions[i]) : 0;
    for (double& value : sums.intensities[i]) value *= factor;
    profiles.emplace_back(std::move(sums.intensities[i]), grid(),
                          layout_.sound_reach(beamline_, sums.positions[i]));
  }
  Profile screen = std::move(profiles[0]);
  profiles.erase(profiles.begin());
  return {std::move(screen), planes, std::move(profiles),
          is_whole ? sums.power / entering_power(beamline_) : NAN};
}

bool Simulation::add_line(double kev, double weight, Sums& sums,
                          const std::function<bool(std::size_t)>& go_on) {
  Modes modes(beamline_, layout_, kev);
  for (const Range batch : pieces({0, mode_count(beamline_.source, kev)}, waves_->capacity())) {
    waves_->load(modes.next(batch.count));
    Mask mask;
    double distance = -1;
    // The lenses of a cartridge share their tables.
    const auto set_drift = [&](double next) {
      if (std::abs(next - distance) > 1e-12)
        waves_->set_response(drift_response(grid(), kev, distance = next));
    };
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      if (i < 2 || !std::ranges::equal(stages_[i], stages_[i - 1], &Sheet::acts_like)) {
        mask = mask_of(stages_[i], grid(), kev);
        if (i == 0) modes.apply_curvature(mask.amplitude);
        waves_->set_mask(mask.amplitude);
      }
      if (i + 1 == stages_.size()) break;
      set_drift(stages_[i + 1][0].position - stages_[i][0].position);
      waves_->advance();
      if (!go_on(batch.count)) return false;
    }
    Numbers arriving(grid().count / 2);
    waves_->add_intensity(false, weight * grid().step, arriving);
    sums.power +=
        std::inner_product(arriving.begin(), arriving.end(), mask.transmittance.begin(), 0.0);
    for (std::size_t i = 0; i < sums.positions.size(); ++i) {
      set_drift(sums.positions[i] - stages_.back()[0].position);
      waves_->add_intensity(true, weight, sums.intensities[i]);
      if (!go_on(batch.count)) return false;
    }
  }
  return true;
}

}  // namespace beamcl::fresnel1d
