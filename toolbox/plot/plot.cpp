#include "plot/plot.hpp"

#include <cmath>

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

using Align = Canvas::Align;

constexpr int panel_side = 400;
constexpr int panel_pitch = panel_side + 140;
constexpr int label_width = 80;
constexpr int wide_panel = panel_pitch + panel_side - label_width;
constexpr int margin = 20;
constexpr int title_height = 44;
constexpr int footer_height = 56;
constexpr int line_pitch = title_height + panel_side + footer_height;

Rgb colour_at(double fraction, Colours colours) {
  static const std::vector<Rgb> grey{Canvas::black, Canvas::white};
  static const std::vector<Rgb> blue_to_yellow{
      {60, 10, 85}, {55, 85, 140}, {35, 145, 140}, {95, 200, 100}, {250, 230, 40}};
  const auto& stops = colours == Colours::grey ? grey : blue_to_yellow;
  const double place = std::clamp(fraction, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Rgb colour{};
  for (std::size_t channel = 0; channel < 3; ++channel) {
    colour.at(channel) =
        static_cast<std::uint8_t>(std::lerp(stops[below].at(channel), stops[below + 1].at(channel),
                                            place - static_cast<double>(below)));
  }
  return colour;
}

// The largest of 1, 2 or 5 times a power of ten that is no more than `limit`.
double round_number(double limit) {
  const double power = std::pow(10, std::floor(std::log10(limit)));
  if (limit >= 5 * power) return 5 * power;
  return limit >= 2 * power ? 2 * power : power;
}

std::string length_text(double metres) {
  if (metres < 0.999e-6) return fmt::format("{:.3g} nm", metres * 1e9);
  if (metres < 0.999e-3) return fmt::format("{:.3g} um", metres * 1e6);
  return fmt::format("{:.3g} mm", metres * 1e3);
}

// With as many digits as it takes to tell numbers `step` apart.
std::string number_text(double value, double step, int least_digits) {
  const double digits = std::floor(std::log10(std::abs(value))) - std::floor(std::log10(step)) + 1;
  return fmt::format(
      "{:.{}g}", value + 0.0,
      digits > least_digits ? static_cast<int>(std::min(digits, 12.0)) : least_digits);
}

struct Tick {
  double value;
  // From 0 to 1.
  double along;
  std::string label;
};

// At round values.
std::vector<Tick> ticks_of(const Plot::Axis& axis, double step) {
  std::vector<Tick> ticks;
  for (int i = 0; i <= 10; ++i) {
    const double value = (std::ceil(axis.low / step) + i) * step;
    if (value <= axis.high)
      ticks.push_back(
          {value, (value - axis.low) / (axis.high - axis.low), number_text(value, step, 6)});
  }
  return ticks;
}

double usual_step(const Plot::Axis& axis) {
  return round_number((axis.high - axis.low) / 4);
}

// So far apart that their labels do not touch.
std::vector<Tick> ticks_across(const Plot::Axis& axis, int dots) {
  constexpr int least_gap = 20;
  for (double step = usual_step(axis);; step = round_number(2.6 * step)) {
    std::vector<Tick> ticks = ticks_of(axis, step);
    const auto fits = [&](const Tick& tick) {
      return Canvas::width_of(tick.label) + least_gap <= dots * step / (axis.high - axis.low);
    };
    if (ticks.size() < 2 || !(step > 0) || std::ranges::all_of(ticks, fits)) return ticks;
  }
}

// The part of an image that is not blank, and a range of values that ignores outliers.
class Picture {
 public:
  explicit Picture(const Array& image)
      : values_(to_vector<double>(image)), columns_(static_cast<int>(image.shape().at(1))) {
    std::vector<double> shown;
    int right = 0;
    int bottom = 0;
    part = {columns_, static_cast<int>(image.shape()[0]), 0, 0};
    for (int i = 0; i < static_cast<int>(values_.size()); ++i) {
      if (!std::isfinite(values_[i])) continue;
      shown.push_back(values_[i]);
      part.left = std::min(part.left, i % columns_);
      part.top = std::min(part.top, i / columns_);
      right = std::max(right, i % columns_ + 1);
      bottom = i / columns_ + 1;
    }
    if (shown.empty()) return;
    part.width = right - part.left;
    part.height = bottom - part.top;
    const auto outliers = static_cast<std::ptrdiff_t>(shown.size() / 500);
    std::nth_element(shown.begin(), shown.begin() + outliers, shown.end());
    low = shown[outliers];
    std::nth_element(shown.begin(), shown.begin() + outliers, shown.end(), std::greater());
    high = std::max(shown[outliers], low + 1e-6 * std::abs(low));
    if (high == low) high = 1;
    const auto [least, most] = std::ranges::minmax(shown);
    clips = {least<low, most> high};
  }

  // The mean of what falls on one dot of a drawing; NaN if that is all blank.
  double at(int x, int y, Box drawing) const {
    const auto edge = [](int dot, int dots, int pixels) {
      return static_cast<int>(std::int64_t{dot} * pixels / dots);
    };
    const int top = edge(y, drawing.height, part.height);
    const int left = edge(x, drawing.width, part.width);
    double sum = 0;
    double count = 0;
    for (int row = top; row < std::max(top + 1, edge(y + 1, drawing.height, part.height)); ++row) {
      for (int column = left; column < std::max(left + 1, edge(x + 1, drawing.width, part.width));
           ++column) {
        const double value = values_[(part.top + row) * columns_ + part.left + column];
        sum += std::isfinite(value) ? value : 0;
        count += std::isfinite(value) ? 1 : 0;
      }
    }
    return sum / count;
  }

  Box part{};
  double low = 0;
  double high = 1;
  // Whether values lie below and above that range.
  std::array<bool, 2> clips{};

 private:
  std::vector<double> values_;
  int columns_;
};

void paint(Canvas& canvas, const Picture& picture, Box box, Colours colours, bool rows_rise) {
  for (int y = 0; y < box.height; ++y) {
    for (int x = 0; x < box.width; ++x) {
      const double value = picture.at(x, rows_rise ? box.height - 1 - y : y, box);
      const double fraction = (value - picture.low) / (picture.high - picture.low);
      if (std::isnan(fraction)) continue;
      canvas.fill({box.left + x, box.top + y, 1, 1}, colour_at(fraction, colours));
    }
  }
}

}  // namespace

Plot::Axis Plot::Axis::of_bins(const Array& array, const std::string& label, double factor,
                               double origin) {
  const auto values = array.values<double>();
  const double half = (values.back() - values.front()) / static_cast<double>(2 * values.size() - 2);
  return {label, factor * (values.front() - half - origin),
          factor * (values.back() + half - origin)};
}

Plot::Plot(int panels, int lines)
    : canvas_(margin + panels * panel_pitch, lines * line_pitch), across_(panels) {}

Box Plot::next_panel(const std::string& title) {
  const int top = used_ / across_ * line_pitch;
  const Box panel{margin + used_ % across_ * panel_pitch, top + title_height, panel_side,
                  panel_side};
  ++used_;
  canvas_.text(panel.left + panel_side / 2, top + 14, title, Align::centre);
  return panel;
}

void Plot::add_image(const std::string& title, const Array& image,
                     std::optional<std::array<double, 2>> metres, Colours colours) {
  draw_image(title, image, metres, colours);
}

void Plot::add_marked_image(const std::string& title, const Array& image, const Array& marks) {
  const auto [box, part] = draw_image(title, image, std::nullopt, Colours::grey);
  const auto marked = marks.values<std::uint8_t>();
  const auto dot = [](int pixel, int pixels, int dots) {
    return static_cast<int>(std::int64_t{pixel} * dots / pixels);
  };
  for (int row = 0; row < part.height; ++row) {
    for (int column = 0; column < part.width; ++column) {
      if (marked[(part.top + row) * marks.shape()[1] + part.left + column] == 0) continue;
      const int x = dot(column, part.width, box.width), y = dot(row, part.height, box.height);
      canvas_.fill(
          {box.left + x, box.top + y, std::max(dot(column + 1, part.width, box.width) - x, 1),
           std::max(dot(row + 1, part.height, box.height) - y, 1)},
          {230, 40, 40});
    }
  }
}

std::array<Box, 2> Plot::draw_image(const std::string& title, const Array& image,
                                    std::optional<std::array<double, 2>> metres, Colours colours) {
  Box box = next_panel(title);
  const Picture picture(image);
  if (picture.part.width == 0) return {};
  const auto pixel = metres.value_or(std::array{1.0, 1.0});
  const double height = picture.part.height * pixel[0];
  const double width = picture.part.width * pixel[1];
  const double length_per_dot = std::max(height, width) / panel_side;
  box.height = std::max(1, static_cast<int>(std::lround(height / length_per_dot)));
  box.width = std::max(1, static_cast<int>(std::lround(width / length_per_dot)));
  paint(canvas_, picture, box, colours, false);
  canvas_.outline(box);
  add_colour_bar(box, picture.low, picture.high, picture.clips, colours);
  add_scale_bar(box, length_per_dot, metres.has_value());
  return {box, picture.part};
}

void Plot::add_colour_bar(Box beside, double low, double high, std::array<bool, 2> clips,
                          Colours colours) {
  const Box bar{beside.right() + 10, beside.top, 14, panel_side};
  for (int y = 0; y < bar.height; ++y) {
    canvas_.fill({bar.left, bar.top + y, bar.width, 1},
                 colour_at(1 - y / (bar.height - 1.0), colours));
  }
  canvas_.outline(bar);
  for (const double fraction : {0.0, 0.5, 1.0}) {
    const int top = bar.top + static_cast<int>((1 - fraction) * (bar.height - Canvas::text_height));
    const char* beyond = fraction == 0 && clips[0] ? "<" : fraction == 1 && clips[1] ? ">" : "";
    canvas_.text(bar.right() + 6, top,
                 beyond + number_text(std::lerp(low, high, fraction), (high - low) / 2, 3),
                 Align::left);
  }
}

void Plot::add_scale_bar(Box under, double length_per_dot, bool in_metres) {
  const double length =
      round_number(std::max(0.35 * panel_side * length_per_dot, in_metres ? 0.0 : 1.0));
  const Box bar{under.left, under.bottom() + 18, static_cast<int>(length / length_per_dot), 6};
  canvas_.fill(bar, Canvas::black);
  canvas_.text(bar.right() + 10, bar.top - 4,
               in_metres ? length_text(length) : fmt::format("{:.0f} px", length), Align::left);
}

void Plot::add_complex_image(const Array& image) {
  const Array plane = image.shape().size() == 3 ? slice(image, image.shape()[0] / 2) : image;
  std::vector<double> moduli;
  std::vector<double> phases;
  for (const auto& value : to_vector<std::complex<double>>(plane)) {
    moduli.push_back(std::abs(value));
    phases.push_back(std::arg(value));
  }
  const double faint = 0.05 * std::ranges::max(moduli);
  for (std::size_t i = 0; i < moduli.size(); ++i) phases[i] = moduli[i] < faint ? 0 : phases[i];
  add_image("modulus", to_array(moduli, plane.shape()), std::nullopt, Colours::grey);
  add_image("phase (rad)", to_array(phases, plane.shape()), std::nullopt, Colours::blue_to_yellow);
}

void Plot::add_log_curve(const std::string& title, const std::vector<double>& values,
                         const std::string& x_label) {
  const Box box = next_panel(title);
  canvas_.outline(box);
  canvas_.text(box.left + box.width / 2, box.bottom() + 30, x_label, Align::centre);
  if (values.empty()) return;

  const auto logarithm = [](double value) { return std::log(std::max(value, 1e-12)); };
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  const double padding = 0.04 * (logarithm(*most) - logarithm(*least)) + 0.01;
  const double low = logarithm(*least) - padding;
  const double high = logarithm(*most) + padding;
  const auto count = static_cast<double>(values.size());
  const auto x_of = [&](double number) { return box.left + number / count * (box.width - 1); };
  const auto y_of = [&](double value) {
    return box.bottom() - (logarithm(value) - low) / (high - low) * box.height;
  };

  for (const double fraction : {0.04, 0.27, 0.5, 0.73, 0.96}) {
    const double value = std::exp(std::lerp(low, high, fraction));
    const int y = static_cast<int>(y_of(value));
    canvas_.fill({box.right(), y, 6, 1}, Canvas::black);
    canvas_.text(box.right() + 10, y - Canvas::text_height / 2, fmt::format("{:.3g}", value),
                 Align::left);
  }
  const auto step = static_cast<std::size_t>(round_number(std::max(count / 3, 1.0)));
  for (std::size_t number = 0; number <= values.size(); number += step) {
    const int x = static_cast<int>(x_of(static_cast<double>(number)));
    canvas_.fill({x, box.bottom(), 1, 6}, Canvas::black);
    canvas_.text(x, box.bottom() + 10, std::to_string(number), Align::centre);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t before = i == 0 ? 0 : i - 1;
    canvas_.line(x_of(static_cast<double>(before + 1)), y_of(values[before]),
                 x_of(static_cast<double>(i + 1)), y_of(values[i]), {30, 100, 180});
  }
}

Box Plot::next_wide_panel(const std::string& title, const Axis& x, int width) {
  const Box box{margin + used_ * panel_pitch + label_width + (wide_panel - width) / 2, title_height,
                width, panel_side};
  used_ += 2;
  canvas_.text(box.left + box.width / 2, 14, title, Align::centre);
  canvas_.text(box.left + box.width / 2, box.bottom() + 32, x.label, Align::centre);
  for (const auto& [value, along, label] : ticks_across(x, box.width)) {
    const int place = box.left + static_cast<int>(along * (box.width - 1));
    canvas_.fill({place, box.bottom(), 1, 6}, Canvas::black);
    canvas_.text(place, box.bottom() + 10, label, Align::centre);
  }
  return box;
}

void Plot::add_y_ticks(Box box, const Axis& y, bool is_logarithmic) {
  canvas_.outline(box);
  canvas_.text(box.left, 14, y.label, Align::centre);
  for (const auto& [value, along, label] :
       ticks_of(y, std::max(usual_step(y), is_logarithmic ? 1.0 : 0.0))) {
    const int place = box.bottom() - 1 - static_cast<int>(along * (box.height - 1));
    canvas_.fill({box.left - 6, place, 6, 1}, Canvas::black);
    canvas_.text(box.left - 10, place - Canvas::text_height / 2,
                 is_logarithmic ? fmt::format("{:g}", std::pow(10, value)) : label, Align::right);
  }
}

void Plot::add_wide_curve(const std::string& title, const std::vector<double>& values,
                          const Axis& x) {
  const Box box = next_wide_panel(title, x, wide_panel);
  std::vector<double> sorted = values;
  std::erase_if(sorted, [](double value) { return !std::isfinite(value); });
  if (sorted.empty()) return canvas_.outline(box);
  std::sort(sorted.begin(), sorted.end());
  const double floor = sorted[sorted.size() / 20];
  const bool is_logarithmic = floor > 0 && sorted.back() > 300 * sorted[sorted.size() / 2];
  const auto height_of = [&](double value) {
    return is_logarithmic ? std::log10(std::max(value, floor / 3)) : value;
  };
  const double least = height_of(sorted.front());
  const double most = height_of(sorted.back());
  const double padding = std::max({0.04 * (most - least), 1e-4 * std::abs(most), 1e-30});
  const Axis y{"", least - padding, most + padding};
  add_y_ticks(box, y, is_logarithmic);

  const auto x_of = [&](std::size_t bin) {
    return box.left +
           (static_cast<double>(bin) + 0.5) / static_cast<double>(values.size()) * box.width;
  };
  const auto y_of = [&](std::size_t bin) {
    return box.bottom() - (height_of(values[bin]) - y.low) / (y.high - y.low) * box.height;
  };
  for (std::size_t bin = 0; bin < values.size(); ++bin) {
    if (!std::isfinite(values[bin])) continue;
    const std::size_t before = bin > 0 && std::isfinite(values[bin - 1]) ? bin - 1 : bin;
    canvas_.line(x_of(before), y_of(before), x_of(bin), y_of(bin), {30, 100, 180});
  }
}

void Plot::add_wide_dots(const std::string& title, const std::vector<std::array<double, 2>>& dots,
                         const Axis& x, const Axis& y) {
  const Box box = next_wide_panel(title, x, wide_panel);
  add_y_ticks(box, y, false);
  const auto along = [](double value, const Axis& axis, int length) {
    return static_cast<int>(std::clamp((value - axis.low) / (axis.high - axis.low), 0.0, 1.0) *
                            (length - 2));
  };
  for (const auto& dot : dots) {
    canvas_.fill({box.left + along(dot[0], x, box.width),
                  box.bottom() - 2 - along(dot[1], y, box.height), 2, 2},
                 {30, 100, 180});
  }
}

void Plot::add_wide_map(const std::string& title, const Array& image, const Axis& x, const Axis& y,
                        bool to_scale) {
  const double width = panel_side * std::abs((x.high - x.low) / (y.high - y.low));
  const Box box = next_wide_panel(
      title, x,
      to_scale && width < wide_panel ? std::max(static_cast<int>(width), panel_side) : wide_panel);
  Picture picture(image);
  picture.part = {0, 0, static_cast<int>(image.shape()[1]), static_cast<int>(image.shape()[0])};
  paint(canvas_, picture, box, Colours::blue_to_yellow, true);
  add_y_ticks(box, y, false);
  add_colour_bar(box, picture.low, picture.high, picture.clips, Colours::blue_to_yellow);
}

}  // namespace beamcl
