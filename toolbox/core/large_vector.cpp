#include "large_vector.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "text.hpp"

namespace beamcl {
namespace {

constexpr std::size_t least_mapped = std::size_t{4} << 20;

}  // namespace

void* take_zeros(std::size_t bytes) {
  if (bytes < least_mapped) {
    void* memory = std::calloc(bytes + 1, 1);
    if (!memory) throw std::bad_alloc();
    return memory;
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    fail<DataError>("an array of {} does not fit in memory", size_text(bytes));
#ifdef MADV_HUGEPAGE
  // Page faults would otherwise cost more than reading a cached file.
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void give_back_zeros(void* memory, std::size_t bytes) {
  if (bytes < least_mapped) return std::free(memory);
  munmap(memory, bytes);
}

}  // namespace beamcl
