#include "ops/nufft/key_sort.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/parallel.hpp"

namespace beamcl {
namespace {

// As many places to write to as a core's cache keeps open.
constexpr std::size_t widest_digit = 12;
constexpr std::size_t least_keys_per_thread = 16384;

// Each key above its index.
using Entries = LargeVector<std::uint64_t>;

// Sorts entry(0), entry(1), ... by some bits of their keys, and keeps the order otherwise.
template <class EntryAt>
void sort_by_digit(const EntryAt& entry, std::size_t shift, std::size_t bits, Entries& sorted) {
  const std::size_t parts =
      std::clamp<std::size_t>(sorted.size() / least_keys_per_thread, 1, core_count());
  const std::size_t digits = std::size_t{1} << bits;
  std::vector<std::uint32_t> next(parts * digits);
  const auto for_each_entry = [&](const auto& action) {
    parallel_each(parts, [&](std::size_t part) {
      const Range own = even_part(sorted.size(), parts, part);
      std::uint32_t* const counters = &next[part * digits];
      for (std::size_t i = own.first; i < own.end(); ++i)
        action(counters[entry(i) >> (32 + shift) & (digits - 1)], entry(i));
    });
  };
  for_each_entry([](std::uint32_t& count, std::uint64_t) { ++count; });
  std::uint32_t total = 0;
  for (std::size_t digit = 0; digit < digits; ++digit) {
    for (std::size_t part = 0; part < parts; ++part)
      total += std::exchange(next[part * digits + digit], total);
  }
  for_each_entry([&](std::uint32_t& place, std::uint64_t value) { sorted[place++] = value; });
}

Entries sorted_entries(std::span<const std::uint32_t> keys, std::size_t key_count) {
  const std::size_t key_bits = std::bit_width((key_count - 1) | 1);
  const std::size_t bits = ceil_div(key_bits, ceil_div(key_bits, widest_digit));
  Entries sorted(keys.size());
  Entries before(bits < key_bits ? keys.size() : 0);
  sort_by_digit([&](std::size_t i) { return std::uint64_t{keys[i]} << 32 | i; }, 0, bits, sorted);
  for (std::size_t shift = bits; shift < key_bits; shift += bits) {
    before.swap(sorted);
    sort_by_digit([&](std::size_t i) { return before[i]; }, shift, bits, sorted);
  }
  return sorted;
}

}  // namespace

// From the lowest digit up, which keeps all cores equally busy however the keys crowd.
KeyOrder sort_by_key(std::span<const std::uint32_t> keys, std::size_t key_count) {
  const Entries entries = sorted_entries(keys, key_count);
  KeyOrder sorted{LargeVector<std::uint32_t>(keys.size()),
                  LargeVector<std::uint32_t>(key_count + 1)};
  parallel_pieces(entries.size(), least_keys_per_thread, [&](Range part) {
    for (std::size_t i = part.first; i < part.end(); ++i)
      sorted.order[i] = static_cast<std::uint32_t>(entries[i]);
  });
  parallel_pieces(key_count + 1, least_keys_per_thread, [&](Range part) {
    auto next = entries.begin();
    for (std::uint64_t key = part.first; key < part.end(); ++key) {
      // In doubling steps, since a key may have no entry or most of them.
      for (std::ptrdiff_t step = 1; next != entries.end() && *next >> 32 < key; step *= 2)
        next = std::lower_bound(next, next + std::min(step, entries.end() - next), key << 32);
      sorted.starts[key] = static_cast<std::uint32_t>(next - entries.begin());
    }
  });
  return sorted;
}

}  // namespace beamcl
