#include "mri/cartesian.hpp"

#include "base/elements.hpp"
#include "mri/engine.hpp"

namespace beamcl::mri {
namespace {

Shape grid_of(const Shape& kspace) {
  if (kspace.size() < 2 || kspace.size() > 4 || element_count(kspace) == 0)
    fail<DataError>("kspace: has the shape {}; expected coils, and then a grid of 2 or 3 axes",
                    shape_text(kspace));
  return {kspace.begin() + (kspace.size() > 2 ? 1 : 0), kspace.end()};
}

// The plan is made for the points that were measured, so it waits for the data.
class CartesianReconstruction final : public Algorithm {
 public:
  CartesianReconstruction(const Runtime& runtime, Settings settings, const Arrays& inputs)
      : runtime_(runtime), settings_(std::move(settings)) {
    grid_of(inputs.at("kspace").shape());
    if (inputs.contains("trajectory") || inputs.contains("weights"))
      throw UsageError("cartesian takes neither a trajectory nor weights");
    if (inputs.contains("sensitivities"))
      setup_["sensitivities"] = inputs.at("sensitivities").converted(DType::complex64);
  }

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    Settings settings = settings_;
    Arrays inputs = setup_;
    inputs["kspace"] = data.at("kspace");
    take_measured_samples(settings, inputs);
    const auto points = to_vector<float>(inputs.at("trajectory"));
    if (!planned_ || points != points_) {
      planned_.reset();
      planned_ = make_reconstruction(runtime_, Problem(settings, inputs, runtime_.log()));
      points_ = points;
    }
    return planned_->execute(inputs, progress);
  }

 private:
  const Runtime& runtime_;
  Settings settings_;
  Arrays setup_;
  std::vector<float> points_;
  std::unique_ptr<Algorithm> planned_;
};

}  // namespace

bool is_cartesian(const Settings& settings) {
  const auto found = settings.find("cartesian");
  return found != settings.end() && found->second == Value(true);
}

void take_measured_samples(Settings& settings, Arrays& inputs) {
  const Shape grid = grid_of(inputs.at("kspace").shape());
  const std::size_t pixels = element_count(grid), coils = inputs.at("kspace").size() / pixels;
  const Array by_point = with_axes_reversed(
      as_type(inputs.at("kspace"), DType::complex64).reshaped({coils, pixels}), 2);
  const auto values = by_point.values<std::complex<float>>();
  std::vector<std::size_t> measured;
  std::vector<float> trajectory;
  for (std::size_t point = 0; point < pixels; ++point) {
    if (std::ranges::all_of(values.subspan(point * coils, coils), [](auto z) { return z == 0.0F; }))
      continue;
    measured.push_back(point);
    std::size_t stride = pixels;
    for (const std::size_t length : grid) {
      stride /= length;
      const std::size_t place = point / stride % length, middle = length / 2;
      trajectory.push_back(static_cast<float>(place) - static_cast<float>(middle));
    }
  }
  if (measured.empty()) throw DataError("kspace: is zero everywhere");
  inputs["kspace"] = with_axes_reversed(take(by_point, measured), 2);
  inputs["trajectory"] = to_array(trajectory, {measured.size(), grid.size()});
  if (option_fields().parse(settings).shape.empty())
    settings["shape"] = Numbers(grid.begin(), grid.end());
  settings["trajectory_units"] = "cycles-per-fov";
  settings["cartesian"] = false;
}

std::unique_ptr<Algorithm> make_cartesian_reconstruction(const Runtime& runtime,
                                                         const Settings& settings,
                                                         const Arrays& inputs) {
  return std::make_unique<CartesianReconstruction>(runtime, settings, inputs);
}

}  // namespace beamcl::mri
