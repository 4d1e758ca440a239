#include "quirks.hpp"

#include <mutex>
#include <set>

namespace beamcl {
namespace {

std::mutex marks_mutex;
// Never destroyed: a device may outlive this file's statics.
std::set<int>& marks_in_use = *new std::set<int>;

}  // namespace

SourceMark::SourceMark(const DeviceInfo& device) {
  if (device.platform != "Portable Computing Language") return;
  const std::lock_guard lock(marks_mutex);
  number_ = 0;
  while (!marks_in_use.insert(number_).second) ++number_;
}

SourceMark::~SourceMark() {
  const std::lock_guard lock(marks_mutex);
  marks_in_use.erase(number_);
}

std::string SourceMark::text() const {
  return number_ < 0 ? "" : "typedef int Context" + std::to_string(number_) + ";\n";
}

}  // namespace beamcl
