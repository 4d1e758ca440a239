// What the page knows of a run. The run only leaves things here, and never waits for a browser.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "apps/json.hpp"
#include "beamcl/plugin.hpp"
#include "plugin/display.hpp"

namespace beamcl::cli {

class RunView final : public Display {
 public:
  RunView(const std::string& plugin, const std::string& input);

  bool is_watched() const override;
  void show(std::function<Panels()> draw, const Settings& figures) override;
  void show_picture(std::string png);
  void show_progress(const Progress& progress);
  void add_warning(const std::string& text);
  void clear_warnings();
  // Such as "state" and "error".
  void set(const std::string& name, const Json& value);
  // Gives a page that is open a moment to fetch the last of it.
  void wait_until_seen() const;

  Json status() const;
  // The length of a JSON text in four bytes, that text, and then each panel's values as floats.
  // There are no panels if `known` is their version.
  std::string view(std::uint64_t known);
  std::string picture() const;

 private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  Json status_;
  std::function<Panels()> draw_;
  std::shared_ptr<const std::string> picture_;
  std::uint64_t version_ = 0;
  std::atomic<Clock::time_point> looked_at_{};

  // Only the server's threads use these.
  std::mutex drawing_;
  std::uint64_t drawn_version_ = 0;
  Json drawn_panels_;
  std::string drawn_values_;
};

}  // namespace beamcl::cli
