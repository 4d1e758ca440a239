// The .poni files of a detector at several places.
#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "io/formats/poni.hpp"

namespace beamcl::azint {
namespace {

// Calibrations of one beam round their wavelength alike.
bool is_same_setting(const Value& a, const Value& b) {
  const double *x = std::get_if<double>(&a), *y = std::get_if<double>(&b);
  return x && y ? std::abs(*x - *y) <= 1e-6 * std::abs(*x) : a == b;
}

}  // namespace

std::vector<std::string> take_ponis(std::vector<std::string>& inputs) {
  const auto is_poni = [](const std::string& input) {
    return lower_case(input).ends_with(".poni");
  };
  std::vector<std::string> ponis;
  std::ranges::copy_if(inputs, std::back_inserter(ponis), is_poni);
  std::erase_if(inputs, is_poni);
  return ponis;
}

void add_poses(const std::vector<std::string>& ponis, const Settings& given, Job& job) {
  const std::size_t frames = job.stacks.contains("frames") ? job.stacks.at("frames").count() : 0;
  if (ponis.size() != frames)
    fail<UsageError>("there are {} .poni files for {} frames; to merge, give one for each",
                     ponis.size(), frames);
  const Poni first = read_poni(ponis[0]);
  const auto shared = [&](const Poni& poni) {
    return resolve(option_fields().fields(), changed(poni.settings, given));
  };
  constexpr std::array pose_settings{"distance", "poni1", "poni2", "rot1", "rot2", "rot3"};
  Numbers poses;
  for (const std::string& path : ponis) {
    const Poni poni = read_poni(path);
    job.sources.emplace_back(path);
    const Settings own = shared(poni), common = shared(first);
    for (const char* name : pose_settings) poses.push_back(std::get<double>(own.at(name)));
    for (const char* name : {"wavelength", "pixel1", "pixel2", "orientation", "parallax"}) {
      if (!own.contains(name) || !common.contains(name) ||
          is_same_setting(own.at(name), common.at(name)))
        continue;
      fail<DataError>(
          "{} has the {} {}, but {} has {}; give one as an option, or merge in Python with "
          "MultiGeometry",
          path, name, value_text(own.at(name)), ponis[0], value_text(common.at(name)));
    }
    if (poni.files != first.files)
      fail<DataError>("{} and {} name different files for their detector", path, ponis[0]);
  }
  job.inputs["poses"] = to_array(poses, {frames, pose_settings.size()});
}

}  // namespace beamcl::azint
