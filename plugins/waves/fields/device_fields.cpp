#include "base/memory/large_vector.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "kernels/waves/field_drift.cl.hpp"
#include "kernels/waves/field_points.cl.hpp"
#include "ops/fft/line_transform.hpp"
#include "ops/linalg/reduce.hpp"
#include "waves/fields/fields.hpp"

namespace beamcl::waves {
namespace {

constexpr std::size_t rows_at_once = 8;
// As apply_mask takes it for its axis.
constexpr std::size_t columns_and_rows = 3;
// A launch takes at most 65535 layers.
constexpr std::size_t most_fields = 1 << 15;
constexpr std::size_t batch_bytes_on_cpu = 16 << 20, batch_bytes_on_gpu = 256 << 20;

class DeviceFields final : public Fields {
 public:
  DeviceFields(Device& device, const Counts& counts, bool is_2d)
      : device_(device),
        group_size_(device.group_size(128)),
        program_(device, {{"ROWS", macro(rows_at_once)}},
                 {kernels::complex, kernels::field_points}),
        reducer_(device) {
    for (const std::size_t count : counts) transform(count, false);
    if (is_2d) transform(counts[1], true);
  }

  std::size_t start(const Counts& counts, std::size_t most) override {
    counts_ = counts;
    steps_.clear();
    for (Buffer* own : {&intensity_, &scratch_, &pairs_, &factors_[0], &factors_[1]}) *own = {};
    const std::size_t room =
        std::min<std::uint64_t>(device_.is_cpu() ? batch_bytes_on_cpu : batch_bytes_on_gpu,
                                (device_.fillable_memory() + 2 * fields_.bytes()) / 4);
    const std::size_t capacity =
        std::clamp<std::size_t>(room / (size() * sizeof(Sample)), 1, std::min(most, most_fields));
    // A GPU's driver takes as long over these two as over a dozen fields.
    if (const std::size_t bytes = capacity * size() * sizeof(Sample); spare_.bytes() < bytes) {
      fields_ = {};
      spare_ = {};
      fields_ = device_.allocate(bytes);
      spare_ = device_.allocate(bytes);
    }
    pairs_ = device_.allocate(capacity * sizeof(MemberPair));
    intensity_ = device_.allocate(size() * sizeof(float));
    scratch_ = device_.allocate(intensity_.bytes());
    device_.zero(intensity_);
    return capacity;
  }

  void add_step(Step step) override {
    if (auto* const drift = std::get_if<Drift>(&step)) {
      for (const auto* table : {&drift->after, &drift->response})
        drift->before.insert(drift->before.end(), table->begin(), table->end());
      steps_.push_back({true, drift->axis, uploaded(drift->before)});
      return;
    }
    Mask& mask = std::get<Mask>(step);
    mask.factors.insert(mask.factors.end(), mask.of_rows.begin(), mask.of_rows.end());
    steps_.push_back({false, mask.of_rows.empty() ? mask.axis : columns_and_rows,
                      uploaded(mask.factors),
                      mask.origins.empty() ? Buffer() : device_.allocate_copy(mask.origins)});
  }

  void set_factors(const Factors& factors) override {
    terms_ = factors[0].terms;
    for (std::size_t axis = 0; axis < 2; ++axis)
      factors_[axis] = device_.allocate_copy(factors[axis].samples);
  }

  void load(std::span<const Sample> samples) override {
    count_ = samples.size() / size();
    device_.write_bytes(fields_, std::as_bytes(samples));
  }

  void load(std::span<const MemberPair> pairs) override {
    count_ = pairs.size();
    device_.write_bytes(pairs_, std::as_bytes(pairs));
    multiply_(each(size() / (2 * rows_at_once)), factors_[0], factors_[1], pairs_, terms_,
              counts_[0] / 2, counts_[1], fields_);
  }

  void apply(std::size_t step) override {
    const auto& [is_drift, axis, factors, origins] = steps_[step];
    if (is_drift) {
      transform(counts_[axis], axis == 1)(count_ * counts_[1 - axis], fields_, factors, counts_[0]);
    } else if (origins.bytes() == 0) {
      mask_(each(size() / 2), fields_, factors, axis, counts_[0] / 2, counts_[1]);
    } else {
      move_(each(size()), fields_, factors, origins, axis, counts_[0], counts_[1], spare_);
      std::swap(fields_, spare_);
    }
  }

  double power() override {
    device_.zero(scratch_);
    add_intensity_to(scratch_);
    std::vector<float> sum(1);
    device_.write(spare_, sum);
    reducer_.add_sum(scratch_, {0, size()}, spare_, 0);
    device_.read(spare_, sum);
    return sum[0];
  }

  void read(const Counts& strides, std::span<Sample> target) override {
    const std::size_t block = strides[0] * strides[1];
    if (block > 1)
      thin_out_(each(size() / block), fields_, counts_[0], counts_[1],
                std::array{static_cast<cl_int>(strides[0]), static_cast<cl_int>(strides[1])},
                spare_);
    device_.read_bytes(block > 1 ? spare_ : fields_, std::as_writable_bytes(target));
  }

  void add_intensity() override { add_intensity_to(intensity_); }

  std::vector<float> intensity() override {
    auto image = with_room_for<float>(size());
    image.resize(size());
    device_.read(intensity_, image);
    return image;
  }

 private:
  struct DeviceStep {
    bool is_drift;
    std::size_t axis;
    Buffer factors, origins;
  };

  std::size_t size() const { return counts_[0] * counts_[1]; }
  Grid each(std::size_t items) const { return Grid::covering(items, group_size_, count_); }
  void add_intensity_to(const Buffer& image) {
    add_(Grid::covering(size() / 2, group_size_), fields_, count_, size() / 2, image);
  }

  Buffer uploaded(const std::vector<Complex>& values) {
    Buffer made = device_.allocate(values.size() * sizeof(Sample));
    device_.write_each<Sample>(made, values.size(), [&](std::size_t i) { return values[i]; });
    return made;
  }

  LineTransform& transform(std::size_t count, bool of_columns) {
    return transforms_
        .try_emplace({count, of_columns}, device_,
                     LineTransform::Design{.name = of_columns ? "drift_columns" : "drift_rows",
                                           .kind = LineTransform::Kind::filter,
                                           .length = 2 * count,
                                           .most_lines = 1024,
                                           .ends = {kernels::field_drift},
                                           .interleaved = of_columns})
        .first->second;
  }

  Device& device_;
  std::size_t group_size_;
  Program program_;
  Reducer reducer_;
  Kernel multiply_ = program_.kernel("multiply_factors");
  Kernel mask_ = program_.kernel("apply_mask");
  Kernel move_ = program_.kernel("move_and_mask");
  Kernel add_ = program_.kernel("add_intensities");
  Kernel thin_out_ = program_.kernel("thin_out");
  std::map<std::pair<std::size_t, bool>, LineTransform> transforms_;

  Counts counts_{};
  std::size_t count_ = 0;
  std::size_t terms_ = 0;
  std::vector<DeviceStep> steps_;
  std::array<Buffer, 2> factors_;
  Buffer fields_, spare_, pairs_, intensity_, scratch_;
};

}  // namespace

std::unique_ptr<Fields> make_device_fields(Device& device, const Counts& counts, bool is_2d) {
  return std::make_unique<DeviceFields>(device, counts, is_2d);
}

}  // namespace beamcl::waves
