#include "base/parallel.hpp"
#include "tomo/views/view_pass.hpp"

namespace beamcl::tomo {
namespace {

// The pixels whose larger distance from this one, in rows or columns, is within these limits.
Numbers pixels_around(const Numbers& image, const Shape& frame, std::size_t pixel, int nearest,
                      int furthest) {
  Numbers values;
  for (int y = -furthest; y <= furthest; ++y) {
    for (int x = -furthest; x <= furthest; ++x) {
      const std::size_t row = pixel / frame[1] + y, column = pixel % frame[1] + x;
      if (row < frame[0] && column < frame[1] && std::max(std::abs(y), std::abs(x)) >= nearest)
        values.push_back(image[row * frame[1] + column]);
    }
  }
  std::ranges::sort(values);
  return values;
}

Numbers without_zingers(const Numbers& image, const Shape& frame, Tallies& tallies) {
  Numbers result = image;
  for (std::size_t pixel = 0; pixel < image.size(); ++pixel) {
    const Numbers ring = pixels_around(image, frame, pixel, 2, 2);
    if (ring.empty()) continue;
    const std::size_t skipped = ring.size() < full_ring ? 0 : 1;
    const double top = ring[ring.size() - 1 - skipped], bottom = ring[skipped];
    if (image[pixel] <= top + zinger_spreads * (top - bottom) + zinger_share * std::abs(top))
      continue;
    const Numbers near = pixels_around(image, frame, pixel, 0, 1);
    result[pixel] = near[(near.size() - 1) / 2];
    ++tallies.zingers;
  }
  return result;
}

class GoldViewPass final : public ViewPass {
 public:
  GoldViewPass(const Problem& problem, bool warps) : problem_(problem), warps_(warps) {}

  bool run(const Planes& planes, const Warp& warp, const ViewSink& sink, Tallies& tallies,
           const GoOn& go_on) override {
    for (const Range views : pieces({0, planes[0].frames->count()}, core_count())) {
      if (!go_on(views.first)) return false;
      std::vector<Tallies> own(views.count);
      parallel_each(views.count, [&](std::size_t i) {
        const Numbers image = corrected(planes, warp, views.first + i, own[i]);
        const std::vector<float> rounded(image.begin(), image.end());
        sink({views.first + i, 1}, &rounded[problem_.rows.first * problem_.columns()]);
      });
      for (const Tallies& some : own) tallies += some;
    }
    return true;
  }

 private:
  Numbers corrected(const Planes& planes, const Warp& warp, std::size_t view,
                    Tallies& tallies) const {
    const Shape& frame = problem_.frame;
    std::array<Numbers, 2> images;
    for (std::size_t plane = 0; plane < (problem_.phase ? planes.size() : 1); ++plane) {
      Numbers& image = images.at(plane) =
          planes[plane].read({view, 1}, {0, frame[0]}, !problem_.options.line_integrals, tallies);
      if (problem_.options.zingers) image = without_zingers(image, frame, tallies);
    }
    if (problem_.phase)
      images[0] = retrieve_phase_gold(*problem_.phase, frame, images[0], images[1]);
    return warps_ ? warp_gold(images[0], frame, warp, view, !problem_.has_line_integrals())
                  : images[0];
  }

  const Problem& problem_;
  bool warps_;
};

}  // namespace

std::unique_ptr<ViewPass> make_gold_view_pass(const Problem& problem, bool warps) {
  return std::make_unique<GoldViewPass>(problem, warps);
}

}  // namespace beamcl::tomo
