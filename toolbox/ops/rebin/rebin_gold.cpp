// Rebinning by its definition, in double precision: clip each pixel to each bin, and add up.
#include "base/elements.hpp"
#include "base/text.hpp"
#include "ops/rebin/pixel_splitter.hpp"
#include "ops/rebin/rebinner.hpp"

namespace beamcl {
namespace {

using Polygon = std::vector<std::array<double, 2>>;

// The part where side * (coordinate - limit) >= 0.
Polygon clipped(const Polygon& polygon, std::size_t axis, double limit, double side) {
  Polygon kept;
  for (std::size_t k = 0; k < polygon.size(); ++k) {
    const auto& from = polygon[k];
    const auto& to = polygon[(k + 1) % polygon.size()];
    const double before = side * (from.at(axis) - limit);
    const double after = side * (to.at(axis) - limit);
    if (before >= 0) kept.push_back(from);
    if ((before >= 0) == (after >= 0)) continue;
    const double along = before / (before - after);
    kept.push_back({std::lerp(from[0], to[0], along), std::lerp(from[1], to[1], along)});
  }
  return kept;
}

struct Interval {
  double low = -infinity;
  double high = infinity;
};

double area_within(const Footprint& pixel, Interval x, Interval y) {
  Polygon polygon;
  for (std::size_t k = 0; k < 4; ++k) {
    polygon.push_back({pixel.x.at(k) - pixel.x[0], pixel.y.at(k) - pixel.y[0]});
  }
  polygon = clipped(clipped(polygon, 0, x.low - pixel.x[0], 1), 0, x.high - pixel.x[0], -1);
  polygon = clipped(clipped(polygon, 1, y.low - pixel.y[0], 1), 1, y.high - pixel.y[0], -1);
  double twice = 0;
  for (std::size_t k = 0; k < polygon.size(); ++k) {
    const auto& next = polygon[(k + 1) % polygon.size()];
    twice += polygon[k][0] * next[1] - next[0] * polygon[k][1];
  }
  return std::abs(twice) / 2;
}

double fraction_within(double low, double high, Interval bin) {
  if (low == high) return low >= bin.low && low < bin.high ? 1 : 0;
  return std::max(0.0, std::min(high, bin.high) - std::max(low, bin.low)) / (high - low);
}

// The bins that `values` may touch once `shift` is added to the axis.
std::vector<std::pair<std::size_t, Interval>> bins_near(const std::array<double, 4>& values,
                                                        const BinAxis& axis, double shift = 0) {
  const auto index = [&](double value, double extra) {
    const double bin = std::floor((value - shift - axis.low) / axis.width() + extra);
    return static_cast<std::size_t>(std::clamp(bin, 0.0, static_cast<double>(axis.count)));
  };
  std::vector<std::pair<std::size_t, Interval>> bins;
  for (std::size_t bin = index(lowest(values), -1e-6); bin < index(highest(values), 1 + 1e-6);
       ++bin) {
    const auto edge = static_cast<double>(bin);
    bins.push_back({bin, {axis.at(edge) + shift, axis.at(edge + 1) + shift}});
  }
  return bins;
}

struct Entry {
  std::size_t pixel;
  std::size_t bin;
  double fraction;
};

struct Terms {
  double signal = 0;
  double variance = 0;
  double normalization = 0;
};

struct Bin {
  Terms sums;
  double count = 0;
  double scatter = 0;
  double weights = 0;
  Interval window;
};

class GoldRebinner : public Rebinner {
 public:
  explicit GoldRebinner(RebinPlan plan) : plan_(std::move(plan)) {
    const Footprints footprints(*plan_.layout);
    const auto masked = plan_.mask->values<std::uint8_t>();
    const std::size_t columns = plan_.mask->shape()[1];
    for (std::size_t pixel = 0; pixel < masked.size(); ++pixel) {
      const Footprint footprint = footprints.at(pixel / columns, pixel % columns);
      if (masked[pixel] || !is_finite(footprint)) continue;
      footprint.surrounds_origin ? split_around_origin(pixel, footprint) : split(pixel, footprint);
    }
  }

  void run(const RebinInput& input, const Receiver& receive) override {
    for (std::size_t frame = 0; frame < input.frames.count(); ++frame) {
      RebinnedBatch batch{.frames = {frame, 1}, .faults = {""}};
      std::vector<Bin> bins(plan_.grid->count());
      try {
        integrate(terms_of(input, frame, batch.invalid_pixels), bins);
      } catch (const Error& error) {
        batch.faults[0] = error.what();
      }
      std::vector<BinSums> sums;
      std::vector<BinScatter> scatter;
      for (const Bin& bin : bins) {
        sums.push_back({float(bin.sums.signal), float(bin.sums.variance),
                        float(bin.sums.normalization), float(bin.count)});
        scatter.push_back({float(bin.scatter), float(bin.weights)});
      }
      batch.sums = sums.data();
      batch.scatter = plan_.has_scatter() ? scatter.data() : nullptr;
      if (!receive(batch)) return;
    }
  }

 private:
  void add(std::size_t pixel, std::size_t row, std::size_t column, double fraction) {
    if (!(fraction >= least_fraction)) return;
    entries_.push_back({pixel, row * plan_.grid->x.count + column, fraction});
  }

  void split(std::size_t pixel, const Footprint& footprint) {
    const BinGrid& grid = *plan_.grid;
    std::vector<std::pair<std::size_t, Interval>> rows;
    if (!grid.y) rows.emplace_back();
    const bool wraps = grid.y && plan_.layout->y_is_angle;
    const double nearest = wraps ? std::round((footprint.y[0] - grid.y->low) / full_turn) : 0;
    for (int turn = wraps ? -2 : 0; grid.y && turn <= (wraps ? 2 : 0); ++turn) {
      const auto near = bins_near(footprint.y, *grid.y, (nearest + turn) * full_turn);
      rows.insert(rows.end(), near.begin(), near.end());
    }
    const double area = footprint.is_box ? 0 : area_within(footprint, {}, {});
    for (const auto& [column, x] : bins_near(footprint.x, grid.x)) {
      for (const auto& [row, y] : rows) {
        add(pixel, row, column,
            footprint.is_box ? fraction_within(footprint.x[0], footprint.x[2], x) *
                                   fraction_within(footprint.y[0], footprint.y[2], y)
                             : area_within(footprint, x, y) / area);
      }
    }
  }

  void split_around_origin(std::size_t pixel, const Footprint& footprint) {
    const BinGrid& grid = *plan_.grid;
    const auto columns = bins_near(footprint.x, grid.x);
    double area = area_within(footprint, {.high = grid.x.low}, {}) +
                  area_within(footprint, {.low = grid.x.high}, {});
    for (const auto& [column, x] : columns) area += area_within(footprint, x, {});
    const BinAxis rows = grid.y.value_or(BinAxis{0, full_turn, 1});
    for (const auto& [column, x] : columns) {
      // A pixel centred on the origin has one x at all its corners.
      const double share = area > 0 ? area_within(footprint, x, {}) / area
                                    : fraction_within(lowest(footprint.x), highest(footprint.x), x);
      for (std::size_t row = 0; row < rows.count; ++row)
        add(pixel, row, column, share * rows.width() / full_turn);
    }
  }

  std::vector<bool> valid_pixels(const Array& frame) const {
    std::vector<bool> valid;
    with_element_type(frame.dtype(), [&]<class T>(T) {
      if constexpr (std::is_arithmetic_v<T>) {
        const auto range = plan_.valid.range<PixelOnDevice<T>>();
        for (const T raw : frame.values<T>())
          valid.push_back(range.holds(static_cast<PixelOnDevice<T>>(raw)));
      }
    });
    return valid;
  }

  // Pixels that do not count have n = 0.
  std::vector<Terms> terms_of(const RebinInput& input, std::size_t frame,
                              std::size_t& invalid_pixels) const {
    const Array image = read_frame(input.frames, frame);
    const std::vector<bool> valid = valid_pixels(image);
    const auto raw = to_vector<double>(image);
    std::vector<double> variance;
    if (input.variances) {
      variance =
          to_vector<double>(read_frame(*input.variances, input.variances_of({frame, 1}).first));
    }
    const auto normalization = plan_.normalization->values<float>();
    std::vector<Terms> terms(raw.size());
    for (std::size_t i = 0; i < raw.size(); ++i) {
      if (normalization[i] == 0) continue;
      const double dark = plan_.dark ? plan_.dark->values<float>()[i] : 0;
      terms[i] = {raw[i] - dark, variance.empty() ? std::max(raw[i], 1.0) : variance[i],
                  normalization[i]};
      if (valid[i] && std::isfinite(terms[i].variance)) continue;
      terms[i] = {};
      ++invalid_pixels;
    }
    return terms;
  }

  void integrate(const std::vector<Terms>& terms, std::vector<Bin>& bins) const {
    const Clipping& clipping = plan_.clipping;
    if (plan_.quantiles) open_between_quantiles(*plan_.quantiles, terms, bins);
    sum_within_windows(terms, bins);
    for (int round = 0; round < clipping.rounds; ++round) {
      for (Bin& bin : bins) {
        if (bin.count == 0) continue;
        const double chauvenet =
            std::sqrt(2 * std::log(std::max(bin.count, 3.0) / std::sqrt(full_turn)));
        const double mean = bin.sums.signal / bin.sums.normalization;
        const double variance = clipping.by_scatter ? bin.scatter : bin.sums.variance;
        const double limit =
            std::max(clipping.threshold, chauvenet) * std::sqrt(variance / bin.weights) +
            Clipping::slack * std::abs(mean);
        bin.window = {std::max(bin.window.low, mean - limit),
                      std::min(bin.window.high, mean + limit)};
      }
      sum_within_windows(terms, bins);
    }
  }

  void open_between_quantiles(const std::array<double, 2>& shares, const std::vector<Terms>& terms,
                              std::vector<Bin>& bins) const {
    // Each pixel's value and weight.
    std::vector<std::vector<std::pair<double, double>>> members(bins.size());
    for (const auto& [pixel, bin, fraction] : entries_) {
      if (const double n = terms[pixel].normalization; n != 0)
        members[bin].emplace_back(terms[pixel].signal / n, fraction * n);
    }
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      std::ranges::sort(members[bin]);
      double total = 0, so_far = 0;
      for (const auto& [value, weight] : members[bin]) total += weight;
      Interval& window = bins[bin].window = {infinity, infinity};
      for (const auto& [value, weight] : members[bin]) {
        so_far += weight;
        if (so_far >= shares[0] * total) window.low = std::min(window.low, value);
        if (so_far > shares[1] * total) window.high = std::min(window.high, value);
      }
    }
  }

  void sum_within_windows(const std::vector<Terms>& terms, std::vector<Bin>& bins) const {
    const auto for_each_entry = [&](const auto& action) {
      for (const auto& [pixel, bin, fraction] : entries_) {
        const Interval window = bins[bin].window;
        const double value = terms[pixel].signal / terms[pixel].normalization;
        if (value >= window.low && value <= window.high) action(bins[bin], terms[pixel], fraction);
      }
    };
    for (Bin& bin : bins) bin = {.window = bin.window};
    for_each_entry([](Bin& bin, const Terms& pixel, double w) {
      bin.sums.signal += w * pixel.signal;
      bin.sums.variance += w * w * pixel.variance;
      bin.sums.normalization += w * pixel.normalization;
      bin.count += w;
    });
    for_each_entry([](Bin& bin, const Terms& pixel, double w) {
      const double mean = bin.sums.signal / bin.sums.normalization;
      bin.scatter += std::pow(w * (pixel.signal - mean * pixel.normalization), 2);
      bin.weights += std::pow(w * pixel.normalization, 2);
    });
  }

  RebinPlan plan_;
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<Rebinner> make_gold_rebinner(const RebinPlan& plan) {
  return std::make_unique<GoldRebinner>(plan);
}

}  // namespace beamcl
