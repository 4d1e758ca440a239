#pragma once

#include <array>
#include <memory>
#include <mutex>

namespace beamcl {

// Something costly that is opened on demand. Only the latest `Most` of a type stay open, so that
// any number of files can be read with few descriptors. For use from several threads.
template <class T, std::size_t Most>
class KeptOpen {
 public:
  KeptOpen() = default;
  KeptOpen(const KeptOpen&) = delete;
  KeptOpen& operator=(const KeptOpen&) = delete;
  ~KeptOpen() {
    const std::shared_ptr<T> last = opened_.lock();
    if (!last) return;
    const std::lock_guard lock(latest().mutex);
    for (auto& kept : latest().ring) {
      if (kept == last) kept.reset();
    }
  }

  // `open` gives a shared_ptr<T>.
  template <class Open>
  std::shared_ptr<T> get(const Open& open) const {
    // Declared first, so that it closes outside both locks.
    std::shared_ptr<T> displaced;
    const std::lock_guard own_lock(mutex_);
    std::shared_ptr<T> thing = opened_.lock();
    if (thing) return thing;
    opened_ = displaced = thing = open();
    const std::lock_guard lock(latest().mutex);
    latest().ring[latest().next++ % Most].swap(displaced);
    return thing;
  }

 private:
  struct Latest {
    std::mutex mutex;
    std::array<std::shared_ptr<T>, Most> ring;
    std::size_t next = 0;
  };
  // Never destroyed: owners may outlive static objects.
  static Latest& latest() {
    static auto* const shared = new Latest;
    return *shared;
  }

  mutable std::mutex mutex_;
  mutable std::weak_ptr<T> opened_;
};

}  // namespace beamcl
