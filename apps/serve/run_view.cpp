#include "apps/serve/run_view.hpp"

#include <cmath>
#include <thread>

#include "base/elements.hpp"

namespace beamcl::cli {
namespace {

constexpr auto watched_for = std::chrono::seconds(3);
constexpr std::size_t most_shown_warnings = 100;
constexpr std::size_t longest_curve = 1 << 16;

Json axis_json(const Panel::Axis& axis, double stretch) {
  return {{"name", axis.name},
          {"unit", axis.unit},
          {"first", axis.first},
          {"last", std::lerp(axis.first, axis.last, stretch)}};
}

// Appends the means of blocks of its values, of which NaN is no part.
Json describe(const Panel& panel, std::string& bytes) {
  const Shape& shape = panel.values.shape();
  const bool is_image = shape.size() == 2;
  const std::size_t rows = is_image ? shape[0] : 1, columns = shape.back();
  const std::size_t down = ceil_div(rows, longest_shown_side),
                    across = std::max<std::size_t>(
                        ceil_div(columns, is_image ? longest_shown_side : longest_curve), 1);
  const std::size_t shown_rows = ceil_div(rows, down), shown_columns = ceil_div(columns, across);
  const Array floats = as_type(panel.values, DType::float32);
  const auto values = floats.values<float>();
  std::vector<float> sums(shown_rows * shown_columns), counts(sums.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    const std::size_t block = i / columns / down * shown_columns + i % columns / across;
    sums[block] += values[i];
    ++counts[block];
  }
  std::ranges::transform(sums, counts, sums.begin(), std::divides());
  bytes.append(reinterpret_cast<const char*>(sums.data()), sums.size() * sizeof(float));
  const auto stretch = [](std::size_t covered, std::size_t count) {
    return static_cast<double>(covered) / static_cast<double>(std::max<std::size_t>(count, 1));
  };
  return {{"title", panel.title},
          {"unit", panel.unit},
          {"isImage", is_image},
          {"rows", shown_rows},
          {"columns", shown_columns},
          {"x", axis_json(panel.x, stretch(shown_columns * across, columns))},
          {"y", axis_json(panel.y, stretch(shown_rows * down, rows))},
          {"rowsRunDown", panel.rows_run_down},
          {"isToScale", panel.is_to_scale},
          {"isLogarithmic", panel.is_logarithmic},
          {"isGrey", panel.is_grey}};
}

}  // namespace

RunView::RunView(const std::string& plugin, const std::string& input)
    : status_{{"plugin", plugin},
              {"input", input},
              {"state", "starting"},
              {"done", 0},
              {"total", 0},
              {"figures", Json::object()},
              {"warnings", Json::array()}} {}

bool RunView::is_watched() const {
  return Clock::now() - looked_at_.load() < watched_for;
}

void RunView::show(std::function<Panels()> draw, const Settings& figures) {
  const std::lock_guard lock(mutex_);
  draw_.swap(draw);
  status_["figures"].update(json_of(figures));
  ++version_;
}

void RunView::show_picture(std::string png) {
  const std::lock_guard lock(mutex_);
  picture_ = std::make_shared<const std::string>(std::move(png));
  status_["has_picture"] = true;
}

void RunView::show_progress(const Progress& progress) {
  const std::lock_guard lock(mutex_);
  status_["state"] = progress.total == 0 ? "waiting" : "running";
  status_["done"] = progress.done;
  status_["total"] = progress.total;
  for (const auto& [name, value] : progress.figures) {
    if (!progress.figures.contains("side_run")) status_["figures"][name] = value;
  }
}

void RunView::add_warning(const std::string& text) {
  const std::lock_guard lock(mutex_);
  Json& warnings = status_["warnings"];
  warnings.push_back(text);
  if (warnings.size() > most_shown_warnings) warnings.erase(warnings.begin());
}

void RunView::clear_warnings() {
  set("warnings", Json::array());
}

void RunView::set(const std::string& name, const Json& value) {
  const std::lock_guard lock(mutex_);
  status_[name] = value;
}

void RunView::wait_until_seen() const {
  // The page asks again only when it has the answer before.
  for (int request = 0; request < 2; ++request) {
    for (const Clock::time_point before = looked_at_; is_watched() && looked_at_.load() == before;)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (!is_watched()) return;
  }
}

Json RunView::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::string RunView::view(std::uint64_t known) {
  looked_at_ = Clock::now();
  const std::lock_guard drawing(drawing_);
  std::unique_lock lock(mutex_);
  Json header = status_;
  const auto draw = draw_;
  const std::uint64_t version = version_;
  lock.unlock();
  if (version != drawn_version_) {
    drawn_version_ = version;
    drawn_panels_ = Json::array();
    drawn_values_.clear();
    for (const Panel& panel : draw()) drawn_panels_.push_back(describe(panel, drawn_values_));
  }
  header["version"] = version;
  if (version != known) header["panels"] = drawn_panels_;
  std::string text = json_text(header);
  text.resize(round_up(text.size(), sizeof(float)), ' ');
  const auto length = static_cast<std::uint32_t>(text.size());
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text +
         (version != known ? drawn_values_ : "");
}

std::string RunView::picture() const {
  std::unique_lock lock(mutex_);
  const auto own = picture_;
  lock.unlock();
  return own ? *own : "";
}

}  // namespace beamcl::cli
