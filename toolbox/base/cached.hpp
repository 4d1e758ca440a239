// Keeping costly things from one configure() to the next.
#pragma once

#include "beamcl/array.hpp"
#include "beamcl/settings.hpp"

namespace beamcl {

// A plugin's own store. init() empties the second part, and clean() both.
struct PluginCache {
  std::shared_ptr<void> on_host;
  std::shared_ptr<void> on_devices;

  // Made on first use. A part must always be asked for as the same type.
  template <class T>
  static T& as(std::shared_ptr<void>& part) {
    if (!part) part = std::make_shared<T>();
    return *static_cast<T*>(part.get());
  }
};

// All that something is made from.
struct CacheKey {
  Settings settings;
  // Compared by content: the caller may have changed them in place.
  Arrays arrays;
  // What other memos gave, compared by identity.
  std::vector<std::shared_ptr<const void>> parts;

  bool operator==(const CacheKey& other) const;
  // With arrays of its own.
  CacheKey copy() const;
};

// Those of `names` that `all` has.
template <class Map>
Map pick(const Map& all, const std::vector<std::string>& names) {
  Map picked;
  for (const std::string& name : names) {
    if (const auto found = all.find(name); found != all.end()) picked.insert(*found);
  }
  return picked;
}

// `settings`, with `changes` in place of its own.
inline Settings changed(const Settings& settings, Settings changes) {
  changes.merge(Settings(settings));
  return changes;
}

// The latest thing made, until its key changes.
template <class T>
class Cached {
 public:
  template <class Make>
  const std::shared_ptr<T>& get(const CacheKey& key, const Make& make) {
    if (made_ && key == key_) return made_;
    made_.reset();  // Memory may not hold two.
    key_ = key.copy();
    made_.reset(new T(make()));
    return made_;
  }

  // After get().
  T& operator*() const { return *made_; }
  T* operator->() const { return made_.get(); }

 private:
  CacheKey key_;
  std::shared_ptr<T> made_;
};

}  // namespace beamcl
