#include "base/memory/large_vector.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "base/parallel.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

constexpr std::size_t least_mapped = std::size_t{2} << 20;
constexpr std::size_t sizes_remembered = 256;

struct Spares {
  std::mutex mutex;
  std::size_t keepers = 0;
  std::deque<std::span<char>> blocks;
  std::size_t bytes = 0;
  std::size_t most_bytes = 0;
  // Those given back lately, and whether each was asked for again.
  std::map<std::size_t, bool> sizes;

  void shrink_to(std::size_t limit) {
    for (; bytes > limit; blocks.pop_front()) {
      munmap(blocks.front().data(), blocks.front().size());
      bytes -= blocks.front().size();
    }
  }

  void* take(std::size_t size) {
    // Without waiting: after a fork, the thread that held the lock is gone.
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock) return nullptr;
    if (sizes.contains(size)) sizes[size] = true;
    const auto found = std::ranges::find(blocks, size, &std::span<char>::size);
    if (found == blocks.end()) return nullptr;
    void* memory = found->data();
    blocks.erase(found);
    bytes -= size;
    return memory;
  }

  bool keep(std::span<char> block) {
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock || keepers == 0 || block.size() > most_bytes / 2) return false;
    if (sizes.size() == sizes_remembered) sizes.clear();
    if (!sizes[block.size()]) return false;
    shrink_to(most_bytes - block.size());
    blocks.push_back(block);
    bytes += block.size();
    return true;
  }

  void release() {
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (lock) shrink_to(0);
  }
};

// Never destroyed: arrays may outlive any static object.
Spares& spares() {
  static auto* const all = new Spares;
  return *all;
}

void* map_zeros(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  advise_huge_pages(memory, bytes);
  return memory;
}

void* take_fresh_zeros(std::size_t bytes) {
  if (bytes < least_mapped) {
    void* memory = std::calloc(bytes + 1, 1);
    if (!memory) throw std::bad_alloc();
    return memory;
  }
  if (void* memory = map_zeros(bytes)) return memory;
  spares().release();
  if (void* memory = map_zeros(bytes)) return memory;
  fail<DataError>("an array of {} does not fit in memory", size_text(bytes));
}

void* take_spare(std::size_t bytes) {
  return bytes < least_mapped ? nullptr : spares().take(bytes);
}

}  // namespace

// Page faults would otherwise cost more than reading a cached file.
void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(least_mapped, least_mapped, memory, bytes)) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

void* take_zeros(std::size_t bytes) {
  void* spare = take_spare(bytes);
  if (!spare) return take_fresh_zeros(bytes);
  constexpr std::size_t piece = 256 << 10;
  parallel_each_without_waiting(ceil_div(bytes, piece), [&](std::size_t i) {
    std::memset(static_cast<char*>(spare) + i * piece, 0, std::min(piece, bytes - i * piece));
  });
  return spare;
}

void* take_memory(std::size_t bytes) {
  void* spare = take_spare(bytes);
  return spare ? spare : take_fresh_zeros(bytes);
}

void give_back_memory(void* memory, std::size_t bytes) {
  if (bytes < least_mapped) return std::free(memory);
  if (!spares().keep({static_cast<char*>(memory), bytes})) munmap(memory, bytes);
}

SpareMemoryKeeper::SpareMemoryKeeper(std::size_t most_bytes) {
  const std::lock_guard lock(spares().mutex);
  ++spares().keepers;
  spares().most_bytes = most_bytes;
}

SpareMemoryKeeper::~SpareMemoryKeeper() {
  const std::lock_guard lock(spares().mutex);
  if (--spares().keepers > 0) return;
  spares().shrink_to(0);
  spares().sizes.clear();
}

void release_spare_memory() {
  spares().release();
}

}  // namespace beamcl
