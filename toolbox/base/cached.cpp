#include "base/cached.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/parallel.hpp"

namespace beamcl {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;

bool same_content(const Array& first, const Array& second) {
  if (first.dtype() != second.dtype() || first.shape() != second.shape()) return false;
  std::atomic<bool> same = true;
  parallel_pieces(first.bytes(), piece_bytes, [&](Range bytes) {
    if (std::memcmp(static_cast<const char*>(first.data()) + bytes.first,
                    static_cast<const char*>(second.data()) + bytes.first, bytes.count) != 0) {
      same = false;
    }
  });
  return same;
}

}  // namespace

bool CacheKey::operator==(const CacheKey& other) const {
  return settings == other.settings && parts == other.parts &&
         std::equal(arrays.begin(), arrays.end(), other.arrays.begin(), other.arrays.end(),
                    [](const auto& own, const auto& theirs) {
                      return own.first == theirs.first && same_content(own.second, theirs.second);
                    });
}

CacheKey CacheKey::copy() const {
  CacheKey copied = *this;
  for (auto& [name, array] : copied.arrays) {
    Array own(array.dtype(), array.shape());
    std::memcpy(own.data(), array.data(), array.bytes());
    array = own;
  }
  return copied;
}

}  // namespace beamcl
