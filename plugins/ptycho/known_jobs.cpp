#include "ptycho/known_jobs.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "ptycho/options.hpp"
#include "ptycho/simulate/simulate.hpp"

namespace beamcl::ptycho {
namespace {

KnownJob scan_job(std::string name, const Shape& frames, Settings settings,
                  DType counts = DType::uint16) {
  // Few enough photons for 16 bits.
  const Simulation scan = simulate(
      {.frames = frames[0], .size = frames[1], .columns = frames[2], .seed = 2, .photons = 5e4});
  settings.insert({{"iterations", 2}, {"tolerance", 0.0}});
  return {std::move(name),
          std::move(settings),
          {{"frames", scan.frames.converted(counts)},
           {"positions", scan.positions},
           {"probe", scan.nominal_probe}}};
}

// ADMM moves the positions only from its sixteenth iteration on.
Settings refining_admm() {
  return {{"iterations", 16}, {"beta", 1.0}};
}

Settings slice_geometry() {
  return {{"slice_spacing", 2e-5}, {"wavelength", 1e-10}, {"object_pixel", 2e-8}};
}

std::vector<KnownJob> jobs_like(const Settings& settings, const Data& inputs) {
  const Array& frames = inputs.arrays.at("frames");
  const Shape shape{3, frames.shape().end()[-2], frames.shape().back()};
  const bool is_corrected = !pick(inputs.arrays, {"dark", "efficiency", "monitor"}).empty() ||
                            std::get<double>(settings.at("detector_gain")) != 1;
  const DType counts =
      element_bytes(frames.dtype()) <= 2 && !is_corrected ? DType::uint16 : DType::float32;
  Settings model = pick(settings, {"algorithm", "fft", "modes", "subpixel", "refine_positions",
                                   "background", "likelihood", "amplitude_range"});
  if (const auto near = settings.find("propagation");
      near != settings.end() && !std::get<Numbers>(near->second).empty())
    model["propagation"] = Numbers{20, 30};
  const Options options = checked_options(settings);
  if (options.preview) return {};
  if (options.is_electron()) model["subpixel"] = true;
  if (options.needs_whole_model()) {
    Settings whole = pick(settings, {"slices", "refine_tilt", "refine_spacing", "vary_probe",
                                     "fly_scan", "detector_blur"});
    whole.merge(slice_geometry());
    return {scan_job("lbfgs_whole_model", shape,
                     changed(changed(model, whole), {{"algorithm", "lbfgs"}}), counts)};
  }
  const auto algorithm = std::get<std::string>(settings.at("algorithm"));
  if (algorithm == "admm" && std::get<bool>(settings.at("refine_positions")))
    model.merge(refining_admm());
  if (algorithm != "auto") return {scan_job(algorithm, shape, model, counts)};
  const Settings opening{{"algorithm", "admm"}, {"likelihood", "amplitude"}};
  return {scan_job("lbfgs", shape, changed(model, {{"algorithm", "lbfgs"}}), counts),
          scan_job("admm", shape, changed(model, opening), counts)};
}

std::vector<KnownJob> jobs_for_every_kernel() {
  const Settings admm{{"algorithm", "admm"}, {"iterations", 1}};
  const Settings lbfgs{{"algorithm", "lbfgs"}, {"iterations", 1}};
  const Settings models{{"modes", 2}, {"refine_positions", true}, {"background", true}};
  const Settings near_field =
      changed(changed(lbfgs, models),
              {{"propagation", Numbers{20, 30}}, {"amplitude_range", Numbers{0.5, 1}}});
  const Settings thick = changed(changed(lbfgs, slice_geometry()), {{"slices", 2}, {"modes", 2}});
  const Settings whole = changed(
      thick, {{"refine_tilt", true}, {"vary_probe", 1}, {"fly_scan", 2}, {"detector_blur", 0.5}});
  return {scan_job("admm", {2, 64, 64}, admm),
          scan_job("admm_rectangles", {2, 70, 70}, admm),
          scan_job("admm_models", {3, 8, 8}, changed(changed(admm, models), refining_admm())),
          scan_job("lbfgs", {2, 64, 64}, lbfgs),
          scan_job("lbfgs_128", {2, 128, 128}, lbfgs),
          scan_job("lbfgs_rectangles", {2, 35, 35}, near_field),
          scan_job("lbfgs_general", {3, 8, 8}, near_field),
          scan_job("slices", {2, 64, 64}, thick),
          scan_job("slices_lines", {2, 32, 32}, thick),
          scan_job("whole_model", {3, 8, 6}, whole)};
}

}  // namespace

KnownJobs known_jobs() {
  return {jobs_like, jobs_for_every_kernel};
}

}  // namespace beamcl::ptycho
