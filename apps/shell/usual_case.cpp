#include "apps/shell/usual_case.hpp"

#include "base/text.hpp"

namespace beamcl::cli {
namespace {

struct UsualCase {
  std::string options;
  std::string example;
};

const std::map<std::string, UsualCase>& usual_cases() {
  static const std::map<std::string, UsualCase> cases{
      {"azint",
       {"poni mask bins unit azimuthal-bins radial-range polarization",
        "image.tif --poni geometry.poni --unit q_A^-1 -o curve.dat --png curve.png"}},
      {"calibrate",
       {"calibrant energy detector pixel1 mask",
        "lab6.tif --calibrant LaB6 --energy 25 --pixel-size 200e-6 -o found.poni --png found.png"}},
      {"cdi",
       {"mask support positive starts",
        "pattern.npy --mask beamstop.npy --positive --starts 4 -o particle.h5 --png particle.png"}},
      {"fft", {"inverse", "cluster.npy -o spectrum.npy --png spectrum.png"}},
      {"fresnel1d", {"", "examples/ten_beryllium_lenses.toml -o focus.h5 --png focus.png"}},
      {"fresnel2d",
       {"distance pixels window",
        "begin.dat --distance 50 --pixels 160 128 --window -0.01 0.01 -0.008 0.008 -o hole.h5"}},
      {"mask", {"poni threshold", "lab6.tif --poni found.poni -o mask.edf"}},
      {"mri",
       {"trajectory sensitivities method tv",
        "kspace --trajectory trajectory --sensitivities maps --tv 0.02 -o image.cfl"}},
      {"nufft",
       {"points type shape tolerance",
        "values.npy --points points.npy --type 1 --shape 240 256 -o modes.npy"}},
      {"propagate1d",
       {"sources targets energy distance",
        "slit.npy --sources x.npy --targets x.npy --energy 10 --distance 2 -o near.h5"}},
      {"ptycho",
       {"iterations modes probe mask positions energy distance detector-pixel crop bin",
        "scan.cxi --probe probe.npy -o object.h5 --png object.png"}},
      {"radon", {"angles", "slices.npy --angles angles.txt -o views.h5 --png sinogram.png"}},
      {"tomo",
       {"center rows rings zingers paganin energy distance pixel-size bin",
        "tomogram.h5 -o slices.h5"}},
      {"trace", {"rays", "examples/kb_pair.toml -o kb_rays.h5 --png kb_rays.png"}},
      {"undistort",
       {"spline displacement-x displacement-y expand",
        "warped.tif --displacement-x dx.npy --displacement-y dy.npy --expand -o even.edf"}},
      {"waves", {"", "examples/undulator_focus.toml -o focus_waves.h5 --png focus_waves.png"}}};
  return cases;
}

}  // namespace

void put_usual_case_first(CLI::App& command) {
  std::string options = "help version output png";
  if (const auto found = usual_cases().find(command.get_name()); found != usual_cases().end()) {
    options += " " + found->second.options;
    // Only in the command's own help, since the list of commands shows descriptions too.
    command.preparse_callback([&command, &usual = found->second](std::size_t /*arguments*/) {
      command.description(fmt::format("{}\n\nExample: beamcl {} {}\n", command.get_description(),
                                      command.get_name(), usual.example));
    });
  }
  for (const std::string& name : split(options, " ")) {
    if (CLI::Option* option = command.get_option_no_throw("--" + name))
      option->group("Usual options");
  }
}

}  // namespace beamcl::cli
