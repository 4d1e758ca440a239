#pragma once

#include <cstdint>
#include <span>

#include "base/memory/large_vector.hpp"

namespace beamcl {

struct KeyOrder {
  // Indices of the keys, by rising key. Equal keys keep their order.
  LargeVector<std::uint32_t> order;
  // Where each key begins in that, and the total.
  LargeVector<std::uint32_t> starts;
};

// A radix sort on all cores, of keys below `key_count`.
KeyOrder sort_by_key(std::span<const std::uint32_t> keys, std::size_t key_count);

}  // namespace beamcl
