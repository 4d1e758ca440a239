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
    if (finds_axes() && !has_estimate())
      log_.warn(
          "the frames show too little of the sample for its rotation and defocus to be trusted");
    const auto as_image = [&](const Numbers& values) {
      return to_array(values, images.shape).converted(DType::float32);
    };
    Settings figures = Calibration{scan, pixel_}.settings();
    figures.erase("object_pixel");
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
    const Freedom freedom{.of_axes = finds_axes(),
                          .of_defocus = !options_.defocus && problem_.probe.size() == 0,
                          .of_pixel = !options_.object_pixel && !options_.scan_step.empty(),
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
           from_parallax_.quality > least_parallax_quality;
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
  }

  // The likeliest first.
  std::vector<ScanEstimate> estimates() const {
    if (!finds_axes()) return by_consensus({from_parallax_, from_shadows_});
    if (!images_) {
      return {{{0, Orientation::as_given}},
              {{90, Orientation::as_given}},
              {{0, Orientation::swap}},
              {{90, Orientation::swap}}};
    }
    ScanEstimate of_curl = from_curl_;
    of_curl.defocus =
        estimate_from_parallax(*images_, {of_curl.axes.orientation}, of_curl.axes.degrees).defocus;
    std::vector<ScanEstimate> all = by_consensus({from_parallax_, from_shadows_, of_curl});
    // Simulations, and microscopes that have been aligned, have right angles.
    all.push_back(all[0]);
    all.back().axes.degrees = 90 * std::round(all[0].axes.degrees / 90);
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
              .settings();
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
  static Settings calibration_of_state(Arrays& inputs) {
    if (!inputs.contains("state")) return {};
    const State state = State::from(inputs.at("state"));
    if (state.scan_calibration.empty()) throw UsageError("state: it is not of an electron scan");
    if (!state.residuals.empty())
      return {{"object_pixel", state.scan_calibration[0]},
              {"scan_rotation", state.scan_calibration[1]}};
    inputs.erase("state");
    return {};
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
