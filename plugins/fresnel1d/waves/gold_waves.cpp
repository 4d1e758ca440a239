#include <algorithm>

#include "base/parallel.hpp"
#include "fresnel1d/waves/waves.hpp"

namespace beamcl::fresnel1d {
namespace {

class GoldWaves : public Waves {
 public:
  explicit GoldWaves(std::size_t points) : points_(points), fft_({points}) {}

  std::size_t capacity() const override { return core_count(); }
  void load(const std::vector<Numbers>& amplitudes) override {
    fields_.clear();
    for (const Numbers& each : amplitudes) fields_.emplace_back(each.begin(), each.end());
  }
  void set_mask(const std::vector<Complex>& mask) override { mask_ = mask; }
  void set_response(const std::vector<Complex>& response) override { response_ = response; }
  void advance() override { fields_ = after_drift(); }
  void add_intensity(bool advanced, double weight, Numbers& total) override {
    for (const auto& field : advanced ? after_drift() : fields_) {
      for (std::size_t i = 0; i < total.size(); ++i) total[i] += weight * std::norm(field[i]);
    }
  }

 private:
  std::vector<std::vector<Complex>> after_drift() const {
    auto fields = fields_;
    parallel_each(fields.size(), [&](std::size_t index) {
      std::vector<Complex> whole(points_);
      const auto middle = std::span(whole).subspan(points_ / 4, points_ / 2);
      std::ranges::transform(fields[index], mask_, middle.begin(), std::multiplies());
      fft_.forward(whole);
      std::ranges::transform(whole, response_, whole.begin(), std::multiplies());
      fft_.inverse(whole);
      fields[index].assign(middle.begin(), middle.end());
    });
    return fields;
  }

  std::size_t points_;
  HostFft fft_;
  std::vector<std::vector<Complex>> fields_;
  std::vector<Complex> mask_;
  std::vector<Complex> response_;
};

}  // namespace

std::unique_ptr<Waves> make_gold_waves(std::size_t points) {
  return std::make_unique<GoldWaves>(points);
}

}  // namespace beamcl::fresnel1d
