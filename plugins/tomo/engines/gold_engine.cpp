#include <cmath>
#include <numbers>

#include "base/elements.hpp"
#include "tomo/engines/engine.hpp"
#include "tomo/engines/total_variation.hpp"
#include "tomo/rings/stripes.hpp"

namespace beamcl::tomo {
namespace {

void weigh_overlap(double centre, std::size_t columns, std::vector<double>& sinogram) {
  const auto width = static_cast<double>(columns);
  // From the axis to the detector's nearer edge, positive if that is the left one.
  const double reach = 2 * centre < width - 1 ? centre + 0.5 : centre - width + 0.5;
  for (std::size_t i = 0; i < sinogram.size(); ++i) {
    const double across =
        std::clamp((static_cast<double>(i % columns) - centre) / reach, -1.0, 1.0);
    sinogram[i] *= (1 + std::sin(std::numbers::pi / 2 * across)) / 2;
  }
}

void keep_circle(std::size_t size, std::vector<double>& slice) {
  const double middle = static_cast<double>(size - 1) / 2;
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      const double radius =
          std::hypot(static_cast<double>(row) - middle, static_cast<double>(column) - middle);
      if (radius > middle + 0.5) slice[row * size + column] = 0;
    }
  }
}

class GoldEngine final : public Engine {
 public:
  GoldEngine(const Problem& problem, std::size_t size) : problem_(problem), size_(size) {}

  std::size_t chunk() const override { return 1; }

  ThreadedBatches::Outcome process_rows(const CalibratedViews& source, const Centres& centres,
                                        const RowSink& sink, Tallies& tallies,
                                        const GoOn& go_on) override {
    Shape shape = problem_.result_shape(size_);
    shape.insert(shape.begin(), 1);
    for (std::size_t row = 0; row < problem_.rows.count; ++row) {
      if (!go_on(row)) return {row, true};
      auto values =
          source.read({0, problem_.views()}, {row, 1}, !problem_.has_line_integrals(), tallies);
      if (problem_.options.stop_at != Stage::transmission) make_sinogram(values, tallies);
      if (problem_.makes_slices()) {
        const double centre = centres.of_slices[row];
        values = problem_.options.method == Method::tv
                     ? solve_tv_gold(problem_, size_, centre, values)
                     : make_slice(std::move(values), centres.common, centre);
        if (problem_.options.circle) keep_circle(size_, values);
      }
      sink({row, 1}, to_array(values, shape).converted(DType::float32));
    }
    return {problem_.rows.count, !go_on(problem_.rows.count)};
  }

 private:
  void make_sinogram(std::vector<double>& values, Tallies& tallies) const {
    const Options& options = problem_.options;
    if (precedes_logarithm(options.rings)) remove_rings_gold(options, problem_.columns(), values);
    for (double& value : values) {
      if (problem_.has_line_integrals()) break;
      if (value < least_transmission) ++tallies.opaque;
      value = -std::log(std::max(value, least_transmission));
    }
    if (!precedes_logarithm(options.rings)) remove_rings_gold(options, problem_.columns(), values);
  }

  std::vector<double> make_slice(std::vector<double> sinogram, double common, double centre) const {
    const Options& options = problem_.options;
    if (options.half_acquisition) weigh_overlap(centre, problem_.columns(), sinogram);
    const auto interpolation =
        options.method == Method::fbp ? ViewInterpolation::linear : ViewInterpolation::band_limited;
    return back_project_gold(problem_.geometry(size_), problem_.filter(size_), interpolation,
                             common, centre, sinogram);
  }

  const Problem& problem_;
  std::size_t size_;
};

}  // namespace

std::unique_ptr<Engine> make_gold_engine(const Problem& problem, std::size_t size) {
  return std::make_unique<GoldEngine>(problem, size);
}

}  // namespace beamcl::tomo
