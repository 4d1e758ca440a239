#include "ptycho/electrons/electron_scan.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "ptycho/data/screening.hpp"
#include "ptycho/electrons/calibration.hpp"
#include "ptycho/electrons/electron_probe.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t least_raster_side = 3;
// Below these qualities an estimate is likely noise.
constexpr double least_curl_quality = 0.15;
constexpr double least_parallax_quality = 0.1;
constexpr double clear_quality = 0.2;
// In windows.
constexpr double absurd_beam_width = 10;
// Against a skewness, which a wrong focus or a hole in a film can reverse.
constexpr double weight_of_agreement = 4;

// A thin problem whose positions are as they were given.
Settings unplaced_settings(const Settings& settings) {
  Settings kept = pick(settings, {"voltage", "modes", "saturation", "detector_gain", "fft"});
  kept["algorithm"] = "lbfgs";
  return kept;
}

Arrays without_start(Arrays inputs) {
  inputs.erase("state");
  inputs.erase("object");
  return inputs;
}

ScanEstimate round_beam_of(ScanEstimate estimate) {
  estimate.astigmatism = 0;
  return estimate;
}

// What one look at all the frames shows.
class Survey {
 public:
  Survey(const Runtime& runtime, const Settings& settings, const Arrays& inputs, const Log& log)
      : runtime_(runtime),
        options_(checked_options(settings)),
        log_(log),
        problem_(unplaced_settings(settings), without_start(inputs), options_.preview ? log : Log(),
                 runtime.processes()),
        counts_(problem_, inputs.at("frames")),
        summary_(screen(problem_, counts_)),
        disc_(bright_disc_of(problem_, summary_)),
        wavelength_(options_.wavelength.value_or(0)),
        pixel_(options_.object_pixel.value_or(
            wavelength_ * disc_.radius /
            (1e-3 * options_.convergence.value_or(1) * static_cast<double>(problem_.columns)))) {
    log.info("the bright disc is at row {:.2f}, column {:.2f}, with a radius of {:.2f} pixels",
             disc_.centre[0], disc_.centre[1], disc_.radius);
    from_curl_ = from_parallax_ =
        from_shadows_ = {{options_.scan_rotation.value_or(0), options_.orientation}};
    check_beam_width();
    if (!options_.scan_step.empty()) look_at_raster();
  }

  Result preview() const {
    const VirtualImages& images = images_.value();
    ScanEstimate scan = estimates()[0];
    scan.defocus = options_.defocus.value_or(scan.defocus);
    Numbers phase = phase_from_centre_of_mass(images, scan.axes, wavelength_);
    Numbers parallax = parallax_image(images, scan, wavelength_);
    // The twin only negates both images.
    if (finds_axes() && !options_.defocus &&
        evidence_for(scan.axes) + from_curl_.quality * skewness(phase) +
                scan.quality * skewness(parallax) <
            0) {
      scan = scan.twin();
      for (Numbers* image : {&phase, &parallax})
        std::ranges::transform(*image, image->begin(), std::negate());
    }
    const auto as_image = [&](const Numbers& values) {
      return to_array(values, images.shape).converted(DType::float32);
    };
    Settings figures = Calibration{scan, pixel_}.settings("");
    for (const char* name : {"object_pixel", "aberrations"}) figures.erase(name);
    figures.insert({{"pixel_size_m", Numbers{pixel_ * aspect(), pixel_}},
                    {"scan_step_m", Numbers{images.step[0], images.step[1]}},
                    {"frames", static_cast<std::int64_t>(problem_.frames)}});
    figures.merge(disc_figures());
    return {.arrays = {{"center_of_mass_phase", as_image(phase)},
                       {"parallax", as_image(parallax)},
                       {"bright_field", as_image(images.bright_field)},
                       {"dark_field", as_image(images.dark_field)}},
            .figures = figures};
  }

  Calibration calibration(const ProgressCallback& progress) const {
    // A thick sample's short trials lack its slices, and make up for that with a wrong pixel.
    const bool fits_pixel =
        !options_.object_pixel && !options_.scan_step.empty() && options_.slices == 1;
    const Freedom freedom{.of_axes = finds_axes(),
                          .of_defocus = !options_.defocus && problem_.probe.size() == 0,
                          .of_pixel = fits_pixel,
                          .evidence_for = [&](const ScanAxes& axes) { return evidence_for(axes); }};
    std::vector<Calibration> starts;
    for (const ScanEstimate& each : estimates()) {
      starts.push_back({each, pixel_});
      if (evidence_for(each.axes) < 0 && freedom.of_axes) starts.back().scan = each.twin();
      if (!freedom.of_defocus) starts.back().scan.defocus = options_.defocus.value_or(0);
    }
    if (!(freedom.of_axes || freedom.of_defocus || freedom.of_pixel)) return starts[0];
    std::size_t trials = 0;
    const Calibration found = calibrate(
        problem_, options_, counts_, summary_, runtime_.devices(), starts, freedom, log_, [&] {
          ++trials;
          return progress({trials, trials + 1, {{"side_run", static_cast<double>(trials)}}});
        });
    if (found.object_pixel != pixel_) {
      log_.info("with this scan step, the frames fit best at a convergence of {:.3g} mrad",
                options_.convergence.value_or(0) * pixel_ / found.object_pixel);
    }
    if (const Complex saddle = found.scan.astigmatism; saddle != 0.0)
      log_.info("the probe starts with an astigmatism of {:.2g} m", std::abs(saddle));
    return found;
  }

  Settings disc_figures() const {
    return {{"disc_center", Numbers{disc_.centre[0], disc_.centre[1]}},
            {"disc_radius", disc_.radius}};
  }

 private:
  bool finds_axes() const {
    return (images_ || options_.find_orientation) && !options_.scan_rotation;
  }
  double evidence_for(const ScanAxes& axes) const {
    return images_ ? weight_of_agreement * phase_agreement(*images_, axes) : 0;
  }
  bool has_estimate() const {
    return from_curl_.quality > least_curl_quality ||
           std::max(from_parallax_.quality, from_shadows_.quality) > least_parallax_quality;
  }
  double aspect() const {
    return static_cast<double>(problem_.columns) / static_cast<double>(problem_.rows);
  }

  void look_at_raster() {
    VirtualImages& images = images_.emplace(problem_, counts_, summary_, disc_);
    images.step = {options_.scan_step.front(), options_.scan_step.back()};
    images.pixel_angle = wavelength_ / (pixel_ * static_cast<double>(problem_.columns));
    if (std::min(images.shape[0], images.shape[1]) < least_raster_side) {
      fail<DataError>("the raster is {}; expected {} steps or more along each axis",
                      shape_text(images.shape), least_raster_side);
    }
    std::vector tried{options_.orientation};
    if (finds_axes() && tried[0] == Orientation::as_given) tried.push_back(Orientation::swap);
    if (finds_axes()) from_curl_ = estimate_from_curl(images, tried);
    from_parallax_ = estimate_from_parallax(images, tried, options_.scan_rotation);
    from_shadows_ = estimate_from_shadows(problem_, counts_, summary_, disc_, images, tried,
                                          options_.scan_rotation);
    if (finds_axes() && !has_estimate())
      log_.warn(
          "the frames show too little of the sample for its rotation and defocus to be trusted");
    if (options_.scan_rotation) check_given_axes(images);
  }

  // Programs differ in the rotation's sign, and in whether it comes before a mirror.
  void check_given_axes(const VirtualImages& images) const {
    const std::vector both{Orientation::as_given, Orientation::swap};
    const std::array all{estimate_from_curl(images, both),
                         estimate_from_parallax(images, both, std::nullopt)};
    const auto supports_given = [&](const ScanEstimate& own) {
      return own.axes.orientation == options_.orientation &&
             std::abs(std::remainder(own.axes.degrees - options_.scan_rotation.value_or(0), 180)) <
                 15;
    };
    const ScanEstimate seen = std::ranges::max(all, {}, &ScanEstimate::quality);
    if (seen.quality < clear_quality || std::ranges::any_of(all, supports_given) ||
        std::ranges::count(both, options_.orientation) == 0)
      return;
    log_.warn(
        "the frames suggest the orientation {} and a scan_rotation of {:.0f} degrees or its "
        "opposite; "
        "leave scan_rotation out to have them found",
        orientation_names()[static_cast<std::size_t>(seen.axes.orientation)], seen.axes.degrees);
  }

  // Lengths in angstroms or nanometres make it absurd.
  void check_beam_width() const {
    const double window = pixel_ * static_cast<double>(problem_.columns);
    const double angle = disc_.radius * wavelength_ / window;
    double width =
        2 * angle *
        (std::abs(options_.defocus.value_or(0)) +
         static_cast<double>(options_.slices - 1) * options_.slice_spacing.value_or(0) / 2);
    for (const Aberration& each : parse_aberrations(options_.aberrations))
      width += 2 * std::abs(each.size) * std::pow(angle, each.order);
    if (width > absurd_beam_width * window) {
      fail<UsageError>(
          "with this defocus, slice_spacing and these aberrations the beam is {:.3g} m wide, and "
          "its "
          "window {:.3g} m; all of them are in metres",
          width, window);
    }
    if (options_.voltage < 1)
      log_.warn("the voltage is only {:g} kV", options_.voltage.value_or(0));
  }

  // The likeliest first.
  std::vector<ScanEstimate> estimates() const {
    if (!finds_axes()) return by_consensus({round_beam_of(from_parallax_), from_shadows_});
    if (!images_) {
      std::vector<ScanEstimate> around;
      for (const double degrees : {0, 90, 45, -45}) {
        for (const Orientation each : {Orientation::as_given, Orientation::swap})
          around.push_back({{degrees, each}});
      }
      return around;
    }
    ScanEstimate of_curl = from_curl_;
    const ScanEstimate astigmatic =
        estimate_from_parallax(*images_, {of_curl.axes.orientation}, of_curl.axes.degrees);
    of_curl.defocus = astigmatic.defocus;
    std::vector<ScanEstimate> all = by_consensus({from_parallax_, from_shadows_, of_curl});
    // Simulations, and microscopes that have been aligned, have right angles.
    all.push_back(all[0]);
    all.back().axes.degrees = 90 * std::round(all[0].axes.degrees / 90);
    // Under a strong astigmatism the parallax looks mirrored, but the centre of mass does not.
    const bool is_given = problem_.probe.size() > 0 ||
                          lower_case(options_.aberrations).find("c12") != std::string::npos;
    if (!is_given && std::abs(astigmatic.astigmatism) > 0.2 * std::abs(astigmatic.defocus))
      all.push_back(astigmatic);
    return all;
  }

  const Runtime& runtime_;
  Options options_;
  Log log_;
  Problem problem_;
  Counts counts_;
  Summary summary_;
  BrightDisc disc_;
  double wavelength_;
  double pixel_;
  std::optional<VirtualImages> images_;
  ScanEstimate from_curl_;
  ScanEstimate from_parallax_;
  ScanEstimate from_shadows_;
};

class ElectronScan final : public Computation {
 public:
  ElectronScan(const Runtime& runtime, Settings settings, const Arrays& inputs, Log log,
               MakeReconstruction make)
      : runtime_(runtime),
        settings_(std::move(settings)),
        options_(checked_options(settings_)),
        log_(std::move(log)),
        make_(std::move(make)) {
    if (!options_.convergence && !options_.object_pixel && !inputs.contains("state"))
      throw UsageError("electrons need convergence, in mrad, to calibrate the detector");
    if (options_.preview && options_.scan_step.empty())
      throw UsageError("preview needs a raster, and its scan_step");
    parse_aberrations(options_.aberrations);
    const Problem checked(unplaced_settings(settings_), without_start(inputs), {},
                          runtime.processes());
    settings_["pixel_aspect"] =
        static_cast<double>(checked.columns) / static_cast<double>(checked.rows);
    for (const auto& [name, array] : inputs) {
      if (name != "frames") setup_[name] = array.converted(array.dtype());
    }
  }

  Result execute(const Data& data, const Execution& execution) override {
    Arrays inputs = data.arrays;
    inputs.merge(Arrays(setup_));
    if (options_.preview) return Survey(runtime_, settings_, inputs, log_).preview();
    Settings found = calibration_of_state(inputs), figures;
    bool going = true;
    if (found.empty()) {
      const Survey survey(runtime_, settings_, inputs, log_);
      found =
          survey
              .calibration([&](const Progress& state) { return going = execution.progress(state); })
              .settings(options_.aberrations);
      figures = survey.disc_figures();
    }
    found["find_orientation"] = false;
    going = !runtime_.processes().any(!going);
    if (!going) found["iterations"] = std::int64_t{0};
    Result result =
        make_(changed(settings_, found), inputs)->execute({pick(inputs, {"frames"})}, execution);
    result.figures.merge(figures);
    result.cancelled |= !going;
    return result;
  }

 private:
  // A run that was stopped during the search has yet to begin.
  Settings calibration_of_state(Arrays& inputs) const {
    if (!inputs.contains("state")) return {};
    const State state = State::from(inputs.at("state"));
    if (state.scan_calibration.empty()) throw UsageError("state: it is not of an electron scan");
    if (state.residuals.empty()) {
      inputs.erase("state");
      return {};
    }
    const double rotation = state.scan_calibration[1];
    if (std::abs(std::remainder(options_.scan_rotation.value_or(rotation) - rotation, 360)) > 0.01)
      fail<UsageError>("scan_rotation: the earlier run has {:.2f} degrees; for another, start anew",
                       rotation);
    if (options_.slices > 1 && state.object_as_slices().shape()[0] == 1 &&
        !options_.scan_rotation) {
      log_.warn(
          "the rotation was found with one slice, which can be 180 degrees off on a thick crystal; "
          "if atoms are pits, start anew with the slices");
    }
    return {{"object_pixel", state.scan_calibration[0]}, {"scan_rotation", rotation}};
  }

  const Runtime& runtime_;
  Settings settings_;
  Options options_;
  Log log_;
  MakeReconstruction make_;
  Arrays setup_;
};

}  // namespace

std::unique_ptr<Computation> make_electron_scan(const Runtime& runtime, const Settings& settings,
                                                const Arrays& inputs, const Log& log,
                                                MakeReconstruction make) {
  return std::make_unique<ElectronScan>(runtime, settings, inputs, log, std::move(make));
}

}  // namespace beamcl::ptycho
