#include "base/parallel.hpp"
#include "ops/fft/host_fft.hpp"
#include "waves/fields/fields.hpp"
#include "waves/grid/resampling.hpp"

namespace beamcl::waves {
namespace {

using Image = std::vector<Complex>;

class GoldFields final : public Fields {
 public:
  std::size_t start(const Counts& counts, std::size_t most) override {
    counts_ = counts;
    steps_.clear();
    intensity_.assign(size(), 0);
    return std::min(most, counts[1] == 1 ? 256 : core_count());
  }
  void add_step(Step step) override { steps_.push_back(std::move(step)); }
  void set_factors(const Factors& factors) override { factors_ = &factors; }

  void load(std::span<const Sample> samples) override {
    fields_.clear();
    for (; !samples.empty(); samples = samples.subspan(size()))
      fields_.emplace_back(samples.data(), samples.data() + size());
  }

  void load(std::span<const MemberPair> pairs) override {
    const auto& [along_x, along_z] = *factors_;
    fields_.assign(pairs.size(), Image(size()));
    for (std::size_t i = 0; i < pairs.size() * along_x.terms; ++i) {
      const std::size_t field = i / along_x.terms, term = i % along_x.terms;
      const Sample *row = along_x.line(pairs[field][0], term),
                   *column = along_z.line(pairs[field][1], term);
      for (std::size_t at = 0; at < size(); ++at)
        fields_[field][at] += Complex(row[at % counts_[0]]) * Complex(column[at / counts_[0]]);
    }
  }

  void apply(std::size_t step) override {
    std::visit([&](const auto& own) { apply_to_all(own); }, steps_[step]);
  }

  double power() override {
    double sum = 0;
    for (const Image& field : fields_) {
      for (const Complex value : field) sum += std::norm(value);
    }
    return sum;
  }

  void read(const Counts& strides, std::span<Sample> target) override {
    auto next = target.begin();
    for (const Image& field : fields_) {
      for (std::size_t row = strides[1] / 2; row < counts_[1]; row += strides[1]) {
        for (std::size_t column = strides[0] / 2; column < counts_[0]; column += strides[0])
          *next++ = Sample(field[row * counts_[0] + column]);
      }
    }
  }

  void add_intensity() override {
    for (const Image& field : fields_) {
      for (std::size_t i = 0; i < size(); ++i) intensity_[i] += std::norm(field[i]);
    }
  }
  std::vector<float> intensity() override { return {intensity_.begin(), intensity_.end()}; }

 private:
  std::size_t size() const { return counts_[0] * counts_[1]; }

  void apply_to_all(const Drift& drift) {
    const std::size_t count = counts_[drift.axis], lines = counts_[1 - drift.axis],
                      stride = drift.axis == 0 ? 1 : counts_[0];
    const HostFft fft({2 * count});
    parallel_each(fields_.size() * lines, [&](std::size_t index) {
      Complex* const first = &fields_[index / lines][index % lines * (drift.axis == 0 ? count : 1)];
      Image line(2 * count);
      for (std::size_t i = 0; i < count; ++i) line[i] = first[i * stride] * drift.before[i];
      fft.forward(line);
      for (std::size_t k = 0; k < line.size(); ++k)
        line[k] *= drift.response[k] * static_cast<double>(line.size());
      fft.inverse(line);
      for (std::size_t i = 0; i < count; ++i) first[i * stride] = line[i] * drift.after[i];
    });
  }

  void apply_to_all(const Mask& mask) {
    parallel_each(fields_.size(), [&](std::size_t index) {
      const Image before = fields_[index];
      for (std::size_t i = 0; i < size(); ++i) {
        const Counts point{i % counts_[0], i / counts_[0]};
        const std::size_t entry = mask.axis == both_axes ? i : point[mask.axis];
        fields_[index][i] =
            mask.factors[entry] * (mask.of_rows.empty() ? 1.0 : mask.of_rows[point[1]]) *
            (mask.origins.empty() ? before[i] : interpolated(before, mask, entry, point));
      }
    });
  }

  Complex interpolated(const Image& field, const Mask& mask, std::size_t entry,
                       const Counts& point) const {
    const auto stencil = [&](std::size_t axis) {
      return mask.axis == 1 - axis ? Stencil{static_cast<std::ptrdiff_t>(point[axis]), {1}}
                                   : Stencil::around(mask.origins[entry][axis], Mask::taps);
    };
    const Stencil in_x = stencil(0), in_z = stencil(1);
    Complex sum;
    for (std::size_t i = 0; i < in_z.weights.size(); ++i) {
      const std::size_t row = static_cast<std::size_t>(in_z.first) + i;
      if (row < counts_[1]) sum += in_z.weights[i] * in_x.of(&field[row * counts_[0]], counts_[0]);
    }
    return sum;
  }

  Counts counts_{};
  std::vector<Step> steps_;
  const Factors* factors_ = nullptr;
  std::vector<Image> fields_;
  Numbers intensity_;
};

}  // namespace

std::unique_ptr<Fields> make_gold_fields() {
  return std::make_unique<GoldFields>();
}

}  // namespace beamcl::waves
