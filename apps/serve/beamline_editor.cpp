#include "apps/serve/beamline_editor.hpp"

#include "apps/interrupt.hpp"
#include "beamline/named_files.hpp"
#include "io/files/text_file.hpp"
#include "plugin/lifecycle.hpp"

namespace beamcl::cli {

namespace {

Json offered(const std::vector<beamline::Control>& controls) {
  Json list = Json::array();
  for (const beamline::Control& own : controls)
    list.push_back({{"element", own.element},
                    {"key", own.key},
                    {"value", own.value},
                    {"isSwitch", own.is_switch}});
  return list;
}

}  // namespace

void BeamlineEditor::run(const Definition& definition, const FileRunRequest& request,
                         const Job& job) {
  const std::string& path = request.inputs[0];
  {
    const std::lock_guard lock(mutex_);
    original_ = latest_ = joined(read_lines(path), "\n") + "\n";
    controls_ = beamline::controls_of(original_);
  }
  InitOptions init = request.init;
  init.log = [&](LogLevel level, const std::string& text) {
    if (level == LogLevel::warning) view_.add_warning(text);
  };
  Lifecycle plugin(definition);
  plugin.init(init);
  view_.set("controls", offered(controls_));
  Settings settings = job.settings;
  while (!was_interrupted()) {
    const auto text = next_text();
    if (!text) continue;
    view_.clear_warnings();
    view_.set("error", nullptr);
    try {
      settings["beamline"] = beamline::read_beamline_text(*text, path, {init.log}).text;
      plugin.configure(settings, job.data());
      const Result result = plugin.execute({}, {[&](const Progress& progress) {
                                             view_.show_progress(progress);
                                             return !was_interrupted() && !has_newer_text();
                                           }});
      if (result.cancelled) continue;
      view_.set("figures", Json::object());
      view_.show(std::bind_front(definition.files->panels, Job(), result), result.figures);
      view_.set("state", "finished");
    } catch (const Error& error) {
      view_.set("error", error.what());
      view_.set("state", "failed");
    }
  }
}

bool BeamlineEditor::change(const Json& values) {
  const std::lock_guard lock(mutex_);
  if (!values.is_array() || values.size() != controls_.size() || controls_.empty()) return false;
  std::map<std::size_t, double> numbers;
  for (const Json& value : values) {
    if (!value.is_number()) return false;
    numbers.emplace(numbers.size(), value.get<double>());
  }
  latest_ = with_values(original_, controls_, numbers);
  // For a page that is opened later.
  Json shown = offered(controls_);
  for (const auto& [place, number] : numbers) shown[place]["value"] = number;
  view_.set("controls", shown);
  is_new_ = true;
  changed_.notify_all();
  return true;
}

std::string BeamlineEditor::text() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

std::optional<std::string> BeamlineEditor::next_text() {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return is_new_; }))
    return std::nullopt;
  is_new_ = false;
  return latest_;
}

bool BeamlineEditor::has_newer_text() const {
  const std::lock_guard lock(mutex_);
  return is_new_;
}

}  // namespace beamcl::cli
