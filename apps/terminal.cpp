#include "apps/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <mutex>

namespace beamcl::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* clear_line = "\r\033[K";
std::mutex terminal_mutex;
bool bar_is_shown = false;
std::atomic<bool> is_silent = false, is_quiet = false;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void fall_silent() {
  is_silent = true;
}

void speak_again() {
  is_silent = false;
}

void say(const std::string& line) {
  if (is_silent) return;
  const std::lock_guard lock(terminal_mutex);
  std::cerr << (bar_is_shown ? clear_line : "") + line + "\n";
  bar_is_shown = false;
}

void keep_to_warnings() {
  is_quiet = true;
}

void inform(const std::string& line) {
  if (!is_quiet) say(line);
}

void log_to_terminal(LogLevel level, const std::string& message) {
  level == LogLevel::warning ? say("warning: " + message) : inform(message);
}

void show_progress(const Progress& progress) {
  constexpr std::size_t bar_width = 24;
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  static const Clock::time_point start = Clock::now();
  static const std::size_t done_at_start = progress.done;
  static Clock::time_point next_drawing = start;
  if (is_silent || is_quiet || !on_terminal || Clock::now() < next_drawing) return;
  next_drawing = Clock::now() + std::chrono::milliseconds(100);

  const std::string filled(bar_width * progress.done / std::max<std::size_t>(progress.total, 1),
                           '#');
  std::string line =
      fmt::format("[{:<{}}] {}/{}", filled, bar_width, progress.done, progress.total);
  for (const auto& [name, value] : progress.figures)
    line += fmt::format("  {} {:.4g}", name, value);
  if (progress.done > done_at_start) {
    const double each = std::chrono::duration<double>(Clock::now() - start).count() /
                        static_cast<double>(progress.done - done_at_start);
    line +=
        fmt::format("  {:.0f} s left", each * static_cast<double>(progress.total - progress.done));
  }
  const std::lock_guard lock(terminal_mutex);
  std::cerr << clear_line + line.substr(0, terminal_width() - 1);
  bar_is_shown = true;
}

}  // namespace beamcl::cli
