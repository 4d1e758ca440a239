#include "azint/files/recent_curves.hpp"

#include "base/elements.hpp"

namespace beamcl::azint {
namespace {

constexpr std::size_t waterfall_rows = 400;

Panel::Axis axis_of(const Record& record, const std::string& name, const std::string& label) {
  const auto edges = record.axes.at(name + "_edges").values<double>();
  const std::size_t bracket = label.rfind(" (");
  const std::string unit =
      bracket == std::string::npos ? "" : label.substr(bracket + 2, label.size() - bracket - 3);
  return {label.substr(0, bracket), unit, edges.front(), edges.back()};
}

}  // namespace

RecentCurves::RecentCurves(const Record& record)
    : radial_(axis_of(record, "radial", record.options.unit().label)),
      is_cake_(record.options.is_cake()) {
  if (record.options.log_bins)
    radial_ = {"log10 of " + radial_.name, radial_.unit, std::log10(radial_.first),
               std::log10(radial_.last)};
  if (is_cake_) second_ = axis_of(record, "azimuthal", record.options.unit().second_label());
}

void RecentCurves::add(Range rows, const Arrays& arrays) {
  const std::size_t most = is_cake_ ? 1 : waterfall_rows;
  for (std::size_t row = rows.count - std::min(rows.count, most); row < rows.count; ++row) {
    Array curve = slice(arrays.at("intensity"), row).converted(DType::float32);
    const Array counts = slice(arrays.at("count"), row);
    std::ranges::transform(curve.values<float>(), counts.values<float>(),
                           curve.values<float>().begin(),
                           [](float value, float count) { return count > 0 ? value : NAN; });
    const std::size_t frame = rows.first + row;
    const std::lock_guard lock(mutex_);
    if (frame < end_ && end_ - frame <= curves_.size())
      curves_[curves_.size() - (end_ - frame)] = curve;
    if (frame < end_) continue;
    curves_.push_back(curve);
    if (curves_.size() > most) curves_.pop_front();
    end_ = frame + 1;
  }
}

Panels RecentCurves::panels() const {
  std::unique_lock lock(mutex_);
  const std::deque<Array> curves = curves_;
  const auto end = static_cast<double>(end_);
  lock.unlock();
  Panels all{{fmt::format("Frame {:.0f}", end - 1), curves.back(), radial_, second_}};
  if (is_cake_) return all;
  Array waterfall(DType::float32, {curves.size(), curves[0].size()});
  for (std::size_t row = 0; row < curves.size(); ++row)
    std::ranges::copy(curves[row].values<float>(),
                      &waterfall.values<float>()[row * curves[0].size()]);
  all.push_back({"Waterfall",
                 waterfall,
                 radial_,
                 {"frame", "", end - static_cast<double>(curves.size()) - 0.5, end - 0.5}});
  return all;
}

}  // namespace beamcl::azint
