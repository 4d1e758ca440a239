#include "base/parallel.hpp"
#include "trace/gold_rays.hpp"
#include "trace/tracer.hpp"

namespace beamcl::trace {
namespace {

class GoldTracer final : public Tracer {
 public:
  explicit GoldTracer(const Setup& setup) : setup_(setup) {}

  std::size_t batch() const override { return 64 * block; }

  std::vector<Ray> rays(Range numbers, std::size_t elements) override {
    std::vector<Ray> all(numbers.count);
    parallel_for(all.size(), [&](Range some) {
      for (std::size_t i = some.first; i < some.end(); ++i)
        all[i] = gold_ray(setup_, numbers.first + i, elements);
    });
    return all;
  }

  void start(const Windows& windows) override {
    windows_ = windows;
    tally_ = {{}, Numbers((windows.points + 1) * windows.points)};
  }

  void count(Range numbers) override {
    const auto points = static_cast<double>(windows_.points);
    for (const Ray& ray : rays(numbers, setup_.beamline.elements.size() + 1)) {
      if (ray.power() == 0) continue;
      std::array at{ray.place[0], ray.place[1], ray.detuning}, bin = at;
      for (std::size_t i = 0; i < 3; ++i) {
        at[i] = (at[i] - windows_.centre[i]) / windows_.width[i];
        bin[i] = std::floor((at[i] + 0.5) * points);
      }
      const std::array terms{1.0,           at[0], at[1],         at[0] * at[0],
                             at[1] * at[1], at[2], at[2] * at[2], 1 / ray.power()};
      for (std::size_t i = 0; i < terms.size(); ++i) tally_.moments[i] += ray.power() * terms[i];
      const auto is_inside = [&](std::size_t i) { return bin[i] >= 0 && bin[i] < points; };
      const double counts = ray.power() * windows_.counts_for_power;
      if (is_inside(0) && is_inside(1))
        tally_.bins[static_cast<std::size_t>(bin[1] * points + bin[0])] += counts;
      if (is_inside(2) && setup_.detunings[1] > setup_.detunings[0])
        tally_.bins[static_cast<std::size_t>(points * points + bin[2])] += counts;
    }
  }

  Tally finish() override { return tally_; }

 private:
  const Setup& setup_;
  Windows windows_{};
  Tally tally_;
};

}  // namespace

std::unique_ptr<Tracer> make_gold_tracer(const Setup& setup) {
  return std::make_unique<GoldTracer>(setup);
}

}  // namespace beamcl::trace
