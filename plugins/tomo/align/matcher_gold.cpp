#include "base/elements.hpp"
#include "tomo/align/matcher.hpp"

namespace beamcl::tomo {
namespace {

double weight_at(std::size_t index, double shift, std::size_t length) {
  const auto place = static_cast<double>(index), last = static_cast<double>(length - 1);
  return std::clamp(std::min({place, place + shift, last - place, last - place - shift}) / 2 - 0.25,
                    0.0, 1.0);
}

class GoldMatcher final : public Matcher {
 public:
  GoldMatcher(const BinnedViews& views, MatchDesign design)
      : views_(views),
        design_(std::move(design)),
        rows_(views.frame()[0]),
        columns_(views.frame()[1]) {}

  std::vector<double> products(const Warp& warp) override {
    // Both are a sinogram for each row.
    std::vector<Numbers> warped(rows_), model;
    for (std::size_t view = 0; view < views_.views(); ++view) {
      const Numbers image = warp_gold(to_vector<double>(slice(views_.values, view)), views_.frame(),
                                      warp, view, false);
      for (std::size_t i = 0; i < image.size(); ++i) warped[i / columns_].push_back(image[i]);
    }
    model.reserve(rows_);
    for (const Numbers& sinogram : warped) model.push_back(reprojected(sinogram, warp.pivot[1]));
    Numbers sums(views_.views() * products_in_a_view);
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t at = 0; at < warped[row].size(); ++at) {
        const Shift& shift = warp.shifts[at / columns_];
        const double weight = weight_at(at % columns_, shift[1], columns_) *
                              (rows_ < least_matched_rows ? 1 : weight_at(row, shift[0], rows_));
        if (weight == 0) continue;
        const auto terms = terms_at(warped, model, row, at, warp.pivot);
        double* sum = &sums[at / columns_ * products_in_a_view];
        for (std::size_t i = 0; i < term_count; ++i) {
          for (std::size_t j = i; j < term_count; ++j) *sum++ += weight * terms[i] * terms[j];
        }
      }
    }
    return sums;
  }

 private:
  Numbers reprojected(const Numbers& sinogram, double centre) const {
    Numbers slice = back_project_gold(design_.geometry, design_.filter,
                                      ViewInterpolation::band_limited, centre, centre, sinogram);
    const double middle = static_cast<double>(columns_ - 1) / 2;
    for (std::size_t i = 0; i < slice.size(); ++i) {
      const std::size_t row = i / columns_;
      const double radius =
          std::hypot(static_cast<double>(row) - middle, static_cast<double>(i % columns_) - middle);
      if (radius > middle + 0.5 || (design_.is_positive && slice[i] < 0)) slice[i] = 0;
    }
    return project_gold(design_.geometry, centre, slice);
  }

  std::array<double, term_count> terms_at(const std::vector<Numbers>& warped,
                                          const std::vector<Numbers>& model, std::size_t row,
                                          std::size_t at, const Shift& pivot) const {
    const double v = static_cast<double>(row) - pivot[0],
                 u = static_cast<double>(at % columns_) - pivot[1];
    const double down =
        rows_ < least_matched_rows ? 0 : (model[row + 1][at] - model[row - 1][at]) / 2;
    const double across = (model[row][at + 1] - model[row][at - 1]) / 2;
    const Numbers& own = warped[row];
    return {1,
            v / static_cast<double>(rows_),
            u / static_cast<double>(columns_),
            down,
            across,
            across * v * design_.aspect - down * u / design_.aspect,
            (own[at - 1] + 2 * own[at] + own[at + 1]) / 4 - model[row][at]};
  }

  const BinnedViews& views_;
  MatchDesign design_;
  std::size_t rows_;
  std::size_t columns_;
};

}  // namespace

std::unique_ptr<Matcher> make_gold_matcher(const BinnedViews& views, const MatchDesign& design) {
  return std::make_unique<GoldMatcher>(views, design);
}

}  // namespace beamcl::tomo
