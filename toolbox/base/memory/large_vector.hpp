#pragma once

#include <vector>

namespace beamcl {

// Zeros from the system, in huge pages where it has them. Throws DataError if there is no room.
void* take_zeros(std::size_t bytes);
// The same, but holding anything.
void* take_memory(std::size_t bytes);
void give_back_memory(void* memory, std::size_t bytes);

// While one lives, large blocks of the sizes that recur are kept when they are given back. Clearing
// one costs less than its page faults.
class SpareMemoryKeeper {
 public:
  explicit SpareMemoryKeeper(std::size_t most_bytes);
  SpareMemoryKeeper(const SpareMemoryKeeper&) = delete;
  SpareMemoryKeeper& operator=(const SpareMemoryKeeper&) = delete;
  ~SpareMemoryKeeper();
};
void release_spare_memory();

// Asks for huge pages under memory that is not yet touched.
void advise_huge_pages(void* memory, std::size_t bytes);

// An empty vector with room for so many, whose page faults are few.
template <class T>
std::vector<T> with_room_for(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  advise_huge_pages(values.data(), count * sizeof(T));
  return values;
}

// It leaves its memory untouched, so that the cores that fill a vector share its page faults.
template <class T>
struct Untouched {
  using value_type = T;

  Untouched() = default;
  template <class Other>
  explicit Untouched(const Untouched<Other>&) {}
  bool operator==(const Untouched&) const = default;

  T* allocate(std::size_t count) { return static_cast<T*>(take_memory(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { give_back_memory(memory, count * sizeof(T)); }
  void construct(T*) {}
};

// For plain numbers, with its size given once. They start with any values.
template <class T>
using LargeVector = std::vector<T, Untouched<T>>;

}  // namespace beamcl
