#include "device/verdicts.hpp"

#include <cstdlib>
#include <mutex>

#include "base/text.hpp"

extern "C" {
#include "c/cache.h"
#include "c/context.h"
}

namespace beamcl {
namespace {

constexpr const char* verdict_ending = "verdict";

struct KnownVerdicts {
  std::mutex mutex;
  std::map<std::string, bool> by_question;
};

// Never destroyed: a plugin may outlive this file's statics.
KnownVerdicts& known_verdicts() {
  static auto* const instance = new KnownVerdicts;
  return *instance;
}

std::optional<bool> recall(std::string question) {
  const std::lock_guard lock(known_verdicts().mutex);
  auto& known = known_verdicts().by_question;
  if (const auto found = known.find(question); found != known.end()) return found->second;
  const bcl_text key{question.data(), question.size()};
  bcl_text answer{};
  if (!bcl_cache_load(&key, verdict_ending, &answer)) return std::nullopt;
  const bool is_right = std::string_view(answer.data, answer.size) == "right";
  bcl_text_free(&answer);
  return known[question] = is_right;
}

void remember(std::string question, bool is_right) {
  const std::lock_guard lock(known_verdicts().mutex);
  known_verdicts().by_question[question] = is_right;
  const bcl_text key{question.data(), question.size()};
  const std::string_view answer = is_right ? "right" : "wrong";
  if (bcl_cache_is_writable()) bcl_cache_store(&key, verdict_ending, answer.data(), answer.size());
}

}  // namespace

bool checks_drivers() {
  const char* variable = std::getenv("BEAMCL_DRIVER_CHECK");
  const std::string choice = variable ? lower_case(variable) : "";
  if (choice != "off" && choice != "on" && !choice.empty())
    fail<UsageError>("BEAMCL_DRIVER_CHECK: found \"{}\"; expected on or off", choice);
  return choice != "off";
}

bool is_right_about(const Device& device, const std::string& subject,
                    const std::function<std::optional<bool>()>& check) {
  if (!device.checks_driver()) return true;
  const std::string question = fmt::format("{}{}\nbeamcl {}\n{}", device.context()->identity.data,
                                           compiler_settings(), version(), subject);
  if (const auto known = recall(question)) return *known;
  const std::optional<bool> found = check();
  if (found) remember(question, *found);
  return found.value_or(true);
}

std::string driver_text(const DeviceInfo& device) {
  return fmt::format("the driver {} {} of device {} ({})", device.platform, device.driver,
                     device.id, device.name);
}

void refuse_driver(const DeviceInfo& device, const std::string& task) {
  fail<DeviceError>(
      "{} gives wrong answers to a built-in test of {}. Your data are not at fault. Use another "
      "device or driver, or --device reference; `beamcl devices --check` prints what a bug report "
      "needs",
      driver_text(device), task);
}

}  // namespace beamcl
