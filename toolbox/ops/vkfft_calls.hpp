// When a plan fails, VkFFT forgets some of its OpenCL objects, and prints to standard output. So
// fft_vkfft.cpp leads those calls here.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace beamcl {

// Watches this thread's calls while it lives.
class VkfftCalls {
 public:
  VkfftCalls() { current = this; }
  VkfftCalls(const VkfftCalls&) = delete;
  VkfftCalls& operator=(const VkfftCalls&) = delete;
  ~VkfftCalls() { current = nullptr; }

  template <class Handle, class Release>
  static Handle made(Handle object, Release release) {
    if (current && object) current->live_[object] = [=] { release(object); };
    return object;
  }

  template <class Handle>
  static Handle gone(Handle object) {
    if (current) current->live_.erase(object);
    return object;
  }

  // The compiler's log comes first, and then the whole source.
  static void print(const char* /*format*/, const char* text) {
    if (current && current->printed_.empty()) current->printed_ = std::string(text).substr(0, 500);
  }
  static void print(const char* /*format*/, ...) {}

  void release_leftovers() {
    for (const auto& [object, release] : live_) release();
    live_.clear();
  }
  const std::string& first_printed() const { return printed_; }

 private:
  static inline thread_local VkfftCalls* current = nullptr;

  std::map<const void*, std::function<void()>> live_;
  std::string printed_;
};

}  // namespace beamcl
