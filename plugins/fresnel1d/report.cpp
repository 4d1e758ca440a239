#include "fresnel1d/report.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "fresnel1d/focus.hpp"
#include "fresnel1d/waves/source.hpp"

namespace beamcl::fresnel1d {
namespace {

constexpr std::size_t usual_points = 1001;
constexpr std::size_t most_chosen_points = 200'001;
constexpr double points_in_a_fwhm = 10;

// With round ends, around all that has this share of a profile's peak.
Steps window_for(std::span<const Profile> profiles, double share, const Beamline& beamline) {
  const std::size_t points = beamline.screen_points > 0 ? beamline.screen_points : usual_points;
  if (beamline.screen_width)
    return {-*beamline.screen_width / 2, *beamline.screen_width / 2, points};
  Interval bright;
  double reach = HUGE_VAL;
  for (const Profile& profile : profiles) {
    bright.include(profile.above(share));
    reach = std::min(reach, profile.reach());
  }
  bright = {std::max(bright.low, -reach), std::min(bright.high, reach)};
  const double unit = std::exp2(std::floor(std::log2(bright.width() / 4)));
  return {std::max(unit * (std::floor(bright.low / unit) - 1), -reach),
          std::min(unit * (std::ceil(bright.high / unit) + 1), reach), points};
}

// A faint halo may make the window far wider than the focus.
Steps screen_window(const Profile& screen, const Beamline& beamline, const Log& log) {
  Steps window = window_for({&screen, 1}, 0.005, beamline);
  const double widths = (window.to - window.from) / screen.fwhm();
  while (beamline.screen_points == 0 && 2 * window.count < most_chosen_points &&
         static_cast<double>(window.count) < points_in_a_fwhm * widths)
    window.count = 2 * window.count - 1;
  if (static_cast<double>(window.count) < 2 * widths) {
    log.warn(
        "the screen's {} points miss the peak, which is {:.3g} m wide; set points or width under "
        "[screen]",
        window.count, screen.fwhm());
  }
  return window;
}

Numbers values_of(const Steps& steps) {
  Numbers values(steps.count);
  for (std::size_t i = 0; i < steps.count; ++i) values[i] = steps.at(i);
  return values;
}

Numbers sampled(std::span<const Profile> profiles, const Steps& window) {
  Numbers values(profiles.size() * window.count);
  parallel_pieces(values.size(), 1024, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i)
      values[i] = profiles[i / window.count].at(window.at(i % window.count));
  });
  return values;
}

Array as_list(const Numbers& values) {
  return to_array(values, {values.size()});
}

class Report : public Algorithm {
 public:
  Report(const Devices& devices, Beamline beamline, const Log& log)
      : simulation_(devices, std::move(beamline), log), log_(log) {}

  Result execute(const Arrays& /*data*/, const ProgressCallback& progress) override {
    std::size_t done = 0;
    std::size_t total = simulation_.work();
    bool going = progress({0, total});
    const auto go_on = [&](std::size_t more) {
      return going = going && progress({done += more, total});
    };
    const auto look = [&](std::size_t energy) {
      Observation seen = simulation_.observe(energy, simulation_.planes(energy), go_on);
      if (!simulation_.seeks_focus(energy)) return std::pair(std::move(seen), Focus());
      const Focus focus = find_focus(simulation_.beamline(), seen, [&](const Steps& planes) {
        total += simulation_.work(energy, planes);
        return simulation_.observe(energy, planes, go_on);
      });
      return std::pair(std::move(seen), focus);
    };
    Result result;
    const auto own = look(0);
    const Steps window = describe(own.first, own.second, result);

    const Numbers energies = simulation_.beamline().energies();
    std::map<std::string, Numbers> scan{{"energy", {}},
                                        {"energy_fwhm", {}},
                                        {"energy_gain", {}},
                                        {"energy_transmission", {}},
                                        {"energy_best_focus", {}}};
    Numbers profiles;
    for (std::size_t i = 1; i < energies.size() && going; ++i) {
      const auto [seen, focus] = look(i);
      if (!going) break;
      scan["energy"].push_back(energies[i]);
      scan["energy_fwhm"].push_back(seen.screen.fwhm());
      scan["energy_gain"].push_back(seen.screen.peak());
      scan["energy_transmission"].push_back(seen.transmission);
      scan["energy_best_focus"].push_back(focus.position);
      std::ranges::copy(sampled({&seen.screen, 1}, window), std::back_inserter(profiles));
    }
    for (const auto& [name, values] : scan) result.arrays[name] = as_list(values);
    result.arrays["energy_intensity"] = to_array(profiles, {scan["energy"].size(), window.count});
    result.cancelled = !going;
    return result;
  }

 private:
  // Gives the screen's window.
  Steps describe(const Observation& seen, const Focus& focus, Result& result) const {
    const Beamline& beamline = simulation_.beamline();
    const Steps window = screen_window(seen.screen, beamline, log_);
    const Steps wide = seen.caustic.empty() ? window : window_for(seen.caustic, 0.1, beamline);
    Numbers widths;
    Numbers gains;
    for (const Profile& plane : seen.caustic) {
      widths.push_back(plane.fwhm());
      gains.push_back(plane.peak());
    }
    result.arrays = {
        {"intensity", as_list(sampled({&seen.screen, 1}, window))},
        {"x", as_list(values_of(window))},
        {"caustic", to_array(sampled(seen.caustic, wide), {seen.planes.count, wide.count})},
        {"caustic_x", as_list(values_of(wide))},
        {"caustic_position", as_list(values_of(seen.planes))},
        {"caustic_fwhm", as_list(widths)},
        {"caustic_gain", as_list(gains)}};
    result.figures = {
        {"fwhm_m", seen.screen.fwhm()},
        {"gain", seen.screen.peak()},
        {"transmission", seen.transmission},
        {"screen_m", beamline.screen},
        {"modes", static_cast<std::int64_t>(mode_count(beamline.source, beamline.source.kev))},
        {"grid_points", static_cast<std::int64_t>(simulation_.grid().count)},
        {"grid_step_m", simulation_.grid().step}};
    if (!beamline.has_lens() || seen.caustic.empty()) return window;
    result.figures.merge(Settings{{"best_focus_m", focus.position},
                                  {"focal_distance_m", focus.position - beamline.lenses_end},
                                  {"focus_fwhm_m", focus.fwhm},
                                  {"focus_gain", focus.gain}});
    if (std::isnan(focus.position) && seen.screen.peak() > 0 && simulation_.seeks_focus(0)) {
      log_.warn("there is no focus between {:g} and {:g} m; [focus_scan] sets that range",
                seen.planes.from, seen.planes.to);
    }
    return window;
  }

  Simulation simulation_;
  Log log_;
};

}  // namespace

std::unique_ptr<Algorithm> make_report(const Devices& devices, Beamline beamline, const Log& log) {
  return std::make_unique<Report>(devices, std::move(beamline), log);
}

}  // namespace beamcl::fresnel1d
