// A plugin built outside beamcl's tree: (frame - offset) / (flat - offset).
#include <beamcl/extension.hpp>

namespace {

using beamcl::Array;
using beamcl::DType;

struct Options {
  double offset = 0;
};

const auto fields = beamcl::FieldList<Options>().add(
    &Options::offset,
    {.name = "offset", .help = "The detector's dark level", .unit = "counts", .lowest = 0});

constexpr const char* source = R"(
kernel void divide(global float* frame, global const float* flat, int pixels, float offset) {
  const int i = get_global_id(0);
  if (i < pixels) frame[i] = (frame[i] - offset) / (flat[i] - offset);
})";

// What gold and device code share: the inputs' checks, and the loop over frames.
class FlatField : public beamcl::Algorithm {
 public:
  explicit FlatField(const beamcl::Setup& setup)
      : options_(fields.parse(setup.settings)),
        flat_(setup.inputs.at("flat").converted(DType::float32)) {
    const beamcl::Shape& shape = setup.inputs.at("frames").shape();
    if (shape.size() != 3 || flat_.shape() != beamcl::Shape{shape[1], shape[2]}) {
      throw beamcl::DataError("expected a stack of frames, and a flat of one frame's shape");
    }
  }

  beamcl::Result execute(const beamcl::Arrays& data,
                         const beamcl::ProgressCallback& progress) override {
    Array stack = data.at("frames").converted(DType::float32);
    const std::size_t count = stack.shape()[0];
    beamcl::Result result;
    for (std::size_t i = 0; i < count && !result.cancelled; ++i) {
      Array frame = Array::view(DType::float32, flat_.shape(),
                                stack.values<float>().data() + i * flat_.size());
      correct(frame);
      result.cancelled = !progress({i + 1, count, {}});
    }
    result.arrays["transmission"] = stack;
    return result;
  }

 protected:
  virtual void correct(Array& frame) = 0;

  Options options_;
  Array flat_;
};

class Gold final : public FlatField {
 public:
  using FlatField::FlatField;

 private:
  void correct(Array& frame) override {
    const auto values = frame.values<float>();
    const auto flat = flat_.values<float>();
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<float>((values[i] - options_.offset) / (flat[i] - options_.offset));
    }
  }
};

class OnDevice final : public FlatField {
 public:
  explicit OnDevice(const beamcl::Setup& setup)
      : FlatField(setup),
        device_(setup.devices[0]),
        divide_(device_.build("flat_field.cl", source, "divide")),
        frame_buffer_(device_.allocate(flat_.bytes())),
        flat_buffer_(device_.allocate(flat_.bytes())) {
    device_.upload(flat_, flat_buffer_);
  }

 private:
  void correct(Array& frame) override {
    const auto pixels = static_cast<std::int32_t>(frame.size());
    device_.upload(frame, frame_buffer_);
    divide_(pixels, {frame_buffer_, flat_buffer_, pixels, static_cast<float>(options_.offset)});
    device_.download(frame_buffer_, frame);
  }

  beamcl::ComputeDevice device_;
  beamcl::DeviceKernel divide_;
  beamcl::DeviceBuffer frame_buffer_;
  beamcl::DeviceBuffer flat_buffer_;
};

std::unique_ptr<beamcl::Algorithm> configure(const beamcl::Setup& setup) {
  if (setup.devices.empty()) return std::make_unique<Gold>(setup);
  return std::make_unique<OnDevice>(setup);
}

beamcl::PluginDescription describe() {
  using Role = beamcl::Input::Role;
  return {.name = "flat_field",
          .summary = "Divide frames by a flat field",
          .fields = fields.fields(),
          .inputs = {{"frames", Role::data, "Counts, (frames, rows, columns)"},
                     {"flat", Role::required_setup, "The beam without a sample"}},
          .outputs = {{.name = "transmission", .help = "The corrected frames", .plotted = true}},
          .configure = configure};
}

}  // namespace

BEAMCL_PLUGIN(describe)
