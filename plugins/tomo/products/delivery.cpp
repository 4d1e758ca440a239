#include "tomo/products/delivery.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t delivered_bytes = 64 << 20;

template <class Whole>
Array quantised(const Array& images, const std::array<double, 2>& range) {
  constexpr double highest = std::numeric_limits<Whole>::max();
  Array result(dtype_of<Whole>(), images.shape());
  const auto from = images.values<float>();
  const auto to = result.values<Whole>();
  const double scale = highest / (range[1] - range[0]);
  parallel_pieces(from.size(), 1 << 16, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i)
      to[i] = static_cast<Whole>(std::clamp((from[i] - range[0]) * scale + 0.5, 0.0, highest));
  });
  return result;
}

}  // namespace

Delivery::Delivery(Design design, Sink* sink, FrameSpool::Place place)
    : design_(std::move(design)),
      sink_(sink),
      place_(std::move(place)),
      waits_(design_.bits < 32 && design_.value_range.empty()) {
  if (!design_.value_range.empty()) range_ = {design_.value_range[0], design_.value_range[1]};
  if (!waits_) begin();
}

void Delivery::begin() {
  const DType dtype = design_.bits == 8    ? DType::uint8
                      : design_.bits == 16 ? DType::uint16
                                           : DType::float32;
  kept_ = Array(dtype, stacked(sink_ ? 0 : design_.rows, design_.shape));
  Arrays fixed;
  if (design_.bits < 32) fixed["value_range"] = to_array<double>({range_[0], range_[1]}, {2});
  if (sink_) sink_->begin(fixed, {{design_.name, kept_}}, design_.rows);
}

void Delivery::pass_on(Range rows, const Array& images) {
  const Array typed = design_.bits == 8    ? quantised<std::uint8_t>(images, range_)
                      : design_.bits == 16 ? quantised<std::uint16_t>(images, range_)
                                           : images;
  sink_ ? sink_->write(rows, {{design_.name, typed}}, {}) : copy_rows(typed.data(), kept_, rows);
}

void Delivery::take(Range rows, const Array& images) {
  if (!waits_) return pass_on(rows, images);
  if (!waiting_)
    waiting_ = std::make_unique<FrameSpool>(design_.rows, design_.shape, DType::float32, place_);
  std::vector<std::ranges::minmax_result<float>> extremes(rows.count);
  parallel_each(rows.count, [&](std::size_t i) {
    const Array image = slice(images, i);
    extremes[i] = std::ranges::minmax(image.values<float>());
    waiting_->write_band({rows.first + i, 1}, {0, design_.shape[0]}, image.data());
  });
  for (const auto [least, most] : extremes)
    range_ = {std::min<double>(range_[0], least), std::max<double>(range_[1], most)};
  waiting_rows_ = rows.end();
}

void Delivery::finish(Result& result) {
  if (waits_) {
    if (!waiting_) range_[0] = 0;
    if (!(range_[1] > range_[0])) range_[1] = range_[0] + 1;
    begin();
    for (const Range rows :
         pieces({0, waiting_rows_},
                ceil_div(delivered_bytes, element_count(design_.shape) * sizeof(float)))) {
      Array images(DType::float32, stacked(rows.count, design_.shape));
      read_bands(*waiting_, rows, {0, design_.shape[0]}, images.data());
      pass_on(rows, images);
    }
  }
  if (design_.bits < 32)
    result.figures[design_.name == "beta" ? "beta_range" : "value_range"] =
        Numbers{range_[0], range_[1]};
  if (!sink_) result.arrays[design_.name] = kept_;
}

}  // namespace beamcl::tomo
