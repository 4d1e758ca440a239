#include "key_sort.hpp"

#include <bit>
#include <utility>

#include "parallel.hpp"

namespace beamcl {

// First into a few hundred buckets by the high bits, then each bucket within a core's cache.
KeyOrder sort_by_key(std::span<const std::uint32_t> keys, std::size_t key_count) {
  const auto shift = std::bit_width(key_count >> 9);
  const std::size_t buckets = (key_count >> shift) + 1;
  const std::size_t parts = core_count();
  const auto for_each_key = [&](const auto& action) {
    parallel_each(parts, [&](std::size_t part) {
      const Range own = even_part(keys.size(), parts, part);
      for (std::size_t i = own.first; i < own.end(); ++i)
        action(part * buckets + (keys[i] >> shift), i);
    });
  };
  std::vector<std::uint32_t> next(parts * buckets);
  for_each_key([&](std::size_t counter, std::size_t) { ++next[counter]; });
  std::vector<std::uint32_t> bucket_starts{0};
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    std::uint32_t total = bucket_starts.back();
    for (std::size_t part = 0; part < parts; ++part) {
      total += std::exchange(next[part * buckets + bucket], total);
    }
    bucket_starts.push_back(total);
  }
  KeyOrder sorted{LargeVector<std::uint32_t>(keys.size()),
                  LargeVector<std::uint32_t>(key_count + 1)};
  for_each_key([&](std::size_t counter, std::size_t i) { sorted.order[next[counter]++] = i; });

  parallel_each(buckets, [&](std::size_t bucket) {
    const std::vector members(sorted.order.begin() + bucket_starts[bucket],
                              sorted.order.begin() + bucket_starts[bucket + 1]);
    const std::size_t lowest = bucket << shift;
    std::vector<std::uint32_t> places(std::min(std::size_t{1} << shift, key_count + 1 - lowest));
    for (const std::uint32_t i : members) ++places[keys[i] - lowest];
    std::uint32_t total = bucket_starts[bucket];
    for (std::size_t key = 0; key < places.size(); ++key) {
      sorted.starts[lowest + key] = total;
      total += std::exchange(places[key], total);
    }
    for (const std::uint32_t i : members) sorted.order[places[keys[i] - lowest]++] = i;
  });
  return sorted;
}

}  // namespace beamcl
