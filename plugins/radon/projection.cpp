#include "radon/projection.hpp"

#include "base/elements.hpp"
#include "base/frames/frame_source.hpp"
#include "device/transfer/threaded_batches.hpp"
#include "ops/radon/radon_fourier.hpp"

namespace beamcl::radon {
namespace {

struct Options {
  std::size_t columns = 0;
  std::optional<double> center;
  bool radians = false;
  double tolerance = 1e-4;
};

const FieldList<Options>& field_list() {
  static const auto fields =
      FieldList<Options>()
          .add(&Options::columns,
               {"columns", "The detector's width; 0 for that of the slices", "pixels", 0, 16384})
          .add(&Options::center,
               {"center", "The axis's column; by default the detector's middle", "pixels", 0})
          .add(&Options::radians, {"radians", "The angles are in radians, not degrees"})
          .add(&Options::tolerance, {"tolerance", "The relative error of gridding", "", 2e-6, 0.1});
  return fields;
}

constexpr std::size_t slices_in_a_batch = 8;

class Projection : public Computation {
 public:
  Projection(const Devices& devices, const Options& options, const Arrays& inputs) {
    const ArrayFrames slices(inputs.at("volume"), "volume");
    const std::size_t size = slices.shape()[0];
    if (size != slices.shape()[1])
      fail<DataError>("volume: the slices are {}; expected squares", shape_text(slices.shape()));
    geometry_ = {checked_angles(inputs.at("angles"), options.radians),
                 options.columns > 0 ? options.columns : size, size};
    const auto last = static_cast<double>(geometry_.columns - 1);
    centre_ = options.center.value_or(last / 2);
    if (centre_ > last) fail<UsageError>("center: found {}; expected 0 to {}", centre_, last);
    shape_ = {slices.count(), geometry_.angles.size(), geometry_.columns};
    result_shape_.assign(shape_.end() - std::ssize(inputs.at("volume").shape()), shape_.end());
    for (const auto& device : devices) {
      workers_.push_back(std::make_unique<FourierRadon>(
          *device, geometry_, ViewFilter::none(geometry_), slices.count(), options.tolerance,
          NufftDesign::Types::second));
      workers_.back()->set_centres({centre_, std::vector(slices.count(), centre_)});
    }
    if (devices.empty()) return;
    first_device_ = devices[0].get();
    conveyor_.emplace(
        devices,
        ThreadedBatches::Load{slices.count(), slices_in_a_batch, size * size * sizeof(float),
                              shape_[1] * shape_[2] * sizeof(float)},
        2);
  }

  Result execute(const Data& data, const Execution& execution) override {
    const Array given = data.as_arrays().at("volume");
    const Array volume = (given.dtype() == DType::float32 ? given : given.converted(DType::float32))
                             .reshaped({shape_[0], geometry_.size, geometry_.size});
    if (const auto bad = first_not_finite(volume))
      fail<DataError>("volume: element {} is not a finite float32", *bad);
    Array sinograms(DType::float32, shape_);
    const auto go_on = [&](std::size_t done) { return execution.progress({done, shape_[0]}); };
    bool going = true;
    if (conveyor_) {
      const auto compute = [&](std::size_t device, Range part, const Buffer& input,
                               const Buffer& output) {
        workers_[device]->project(input, output, part);
      };
      going =
          !conveyor_
               ->run({[&](Range part, void* input) { copy_rows(volume, part, input); }, compute,
                      [&](Range part, const void* output) { copy_rows(output, sinograms, part); },
                      go_on})
               .cancelled;
    }
    for (std::size_t i = 0; !conveyor_ && i < shape_[0] && (going = go_on(i)); ++i) {
      std::ranges::copy(project_gold(geometry_, centre_, to_vector<double>(slice(volume, i))),
                        slice(sinograms, i).values<float>().data());
    }
    return {{{"sinograms", sinograms.reshaped(result_shape_)}}, {{"center", centre_}}, !going};
  }

  std::optional<DeviceStep> device_step() override {
    const ItemBatches slices{shape_[0],
                             slices_in_a_batch,
                             DType::float32,
                             geometry_.size * geometry_.size,
                             shape_[1] * shape_[2],
                             [this](Range part, const Buffer& input, const Buffer& output) {
                               workers_[0]->project(input, output, part);
                             }};
    return slices.as_step(*first_device_, result_shape_, {{"center", centre_}});
  }

 private:
  RadonGeometry geometry_;
  double centre_ = 0;
  Shape shape_;
  // Without an axis for the slices if the volume has none.
  Shape result_shape_;
  Device* first_device_ = nullptr;
  std::vector<std::unique_ptr<FourierRadon>> workers_;
  std::optional<ThreadedBatches> conveyor_;
};

}  // namespace

std::vector<Field> option_fields() {
  return field_list().fields();
}

std::unique_ptr<Computation> configure(const Runtime& runtime, const Settings& settings,
                                       const Data& inputs, PluginCache&) {
  return std::make_unique<Projection>(runtime.devices(), field_list().parse(settings),
                                      inputs.as_arrays());
}

}  // namespace beamcl::radon
