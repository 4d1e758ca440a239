#include "base/elements.hpp"
#include "cdi/engine.hpp"
#include "kernels/cdi/cdi_lines.cl.hpp"
#include "kernels/cdi/cdi_support.cl.hpp"
#include "ops/fft/axis_transform.hpp"
#include "ops/linalg/reduce.hpp"

namespace beamcl::cdi {
namespace {

// A state, its spectrum, two images of notes, and a support.
constexpr std::size_t bytes_per_pixel = 25;

// A GPU is full with far fewer than fit. A CPU does best with what stays in its cache.
std::size_t starts_at_once(const Device& device, std::size_t pixels, std::size_t starts) {
  const std::size_t room =
      std::min<std::uint64_t>({device.is_cpu() ? 8U << 20U : 1U << 30U, device.free_memory() / 2,
                               device.info().max_allocation});
  return pieces({0, starts}, std::clamp<std::size_t>(room / (pixels * bytes_per_pixel), 1, 4096))[0]
      .count;
}

// a to e in kernels/cdi/cdi_lines.cl.
std::array<double, 5> coefficients_of(const Step& step) {
  const double beta = step.relaxation;
  if (step.update == Update::hio) return {1, -beta, 1, 1 + beta, -1};
  if (step.update == Update::raar) return {beta, 1 - 2 * beta, beta, 2, -1};
  return {0, 0, 1, 1, 0};
}

class DeviceEngine final : public Engine {
 public:
  DeviceEngine(Device& device, const Shape& shape, std::size_t starts)
      : device_(device),
        shape_(shape),
        capacity_(starts_at_once(device, pixels_, starts)),
        count_(capacity_) {
    if (shape.size() < 3) return;
    middle_.emplace_back(device, "cdi_middle", LineTransform::Kind::forward, along(1));
    middle_.emplace_back(device, "cdi_middle", LineTransform::Kind::inverse, along(1));
  }

  std::size_t capacity() const override { return capacity_; }

  void load(const std::vector<float>& amplitudes, const Array& states,
            const Array& supports) override {
    count_ = states.shape()[0];
    device_.write(amplitudes_, amplitudes);
    device_.write(states_, states);
    device_.write(supports_, supports);
    // An update that changes nothing, so that a run goes on from its states bit for bit.
    device_.zero(spectra_);
    update({1, 0, 0, 0, 0}, false, Step::Note::nothing);
  }

  void step(const Step& step) override {
    if (!middle_.empty()) middle_[0](spectra_, along(1), spectra_, shape_[1]);
    fit_(along(0).lines(), spectra_, amplitudes_, along(0).inner, 1 / std::sqrt(pixels_));
    if (!middle_.empty()) middle_[1](spectra_, along(1), spectra_, shape_[1]);
    update(coefficients_of(step), step.positive, step.note);
    // Enough for a few milliseconds, so that small batches are not held up by the wait.
    unpaced_pixels_ += count_ * pixels_ + (1U << 20U);
    if (unpaced_pixels_ < (device_.is_cpu() ? 1U << 23U : 1U << 28U)) return;
    unpaced_pixels_ = 0;
    device_.keep_pace();
  }

  void shrink_wrap(double sigma, double threshold) override {
    const Grid grid = Grid::covering(pixels_, device_.group_size(256), count_);
    for (std::size_t axis = 0; axis <= last_; ++axis) {
      blur_axis_(grid, notes_, blurred_, pixels_, shape_[axis], along(axis).inner,
                 blur_radius(sigma, shape_[axis]), std::exp(-0.5 / (sigma * sigma)));
      std::swap(notes_, blurred_);
    }
    reducer_.find_row_maxima(notes_, count_, pixels_, of_each_start_);
    cut_support_(grid, notes_, of_each_start_, threshold, supports_, pixels_);
  }

  Numbers misfits() override {
    reducer_.sum_rows(notes_, count_, pixels_, of_each_start_);
    return to_vector<double>(device_.read(of_each_start_, DType::float32, {count_}));
  }

  void read_states(Array states) override { read(states_, states); }
  void read_supports(Array supports) override { read(supports_, supports); }

 private:
  AxisTransform::Layout along(std::size_t axis) const {
    auto layout = AxisTransform::Layout::of(shape_, axis);
    layout.outer *= count_;
    return layout;
  }

  LineTransform plan_filter(const std::string& name, std::size_t axis) const {
    return {device_,
            {.name = name,
             .kind = LineTransform::Kind::filter,
             .length = shape_[axis],
             .most_lines = along(axis).lines(),
             .ends = {kernels::cdi_lines},
             .interleaved = axis == 0}};
  }

  void update(const std::array<double, 5>& coefficients, bool positive, Step::Note note) {
    const auto [a, b, c, d, e] = coefficients;
    update_(along(last_).lines(), spectra_, states_, supports_, notes_, a, b, c, d, e, positive,
            static_cast<int>(note));
  }

  void read(const Buffer& source, Array& target) {
    device_.read_bytes(source, {static_cast<std::byte*>(target.data()), target.bytes()});
  }

  Device& device_;
  Shape shape_;
  std::size_t last_ = shape_.size() - 1;
  std::size_t pixels_ = element_count(shape_);
  std::size_t capacity_;
  std::size_t count_;
  std::size_t unpaced_pixels_ = 0;

  Buffer amplitudes_ = device_.allocate(pixels_ * sizeof(float));
  Buffer states_ = device_.allocate(capacity_ * pixels_ * sizeof(cl_float2));
  Buffer spectra_ = device_.allocate(states_.bytes());
  Buffer notes_ = device_.allocate(capacity_ * pixels_ * sizeof(float));
  Buffer blurred_ = device_.allocate(notes_.bytes());
  Buffer supports_ = device_.allocate(capacity_ * pixels_);
  Buffer of_each_start_ = device_.allocate(capacity_ * sizeof(float));

  LineTransform fit_ = plan_filter("cdi_fit_moduli", 0);
  LineTransform update_ = plan_filter("cdi_update", last_);
  std::vector<AxisTransform> middle_;
  Reducer reducer_{device_, capacity_};
  Program program_{device_, {}, {kernels::cdi_support}};
  Kernel blur_axis_ = program_.kernel("blur_axis");
  Kernel cut_support_ = program_.kernel("cut_support");
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(Device& device, const Shape& shape, std::size_t starts) {
  return std::make_unique<DeviceEngine>(device, shape, starts);
}

}  // namespace beamcl::cdi
