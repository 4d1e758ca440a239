#pragma once

#include <vector>

namespace beamcl {

// Zeros from the system, in huge pages where it has them. Throws DataError if there is no room.
void* take_zeros(std::size_t bytes);
void give_back_zeros(void* memory, std::size_t bytes);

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

// It leaves those zeros untouched, so that the cores that fill a vector share its page faults.
template <class T>
struct UntouchedZeros {
  using value_type = T;

  UntouchedZeros() = default;
  template <class Other>
  explicit UntouchedZeros(const UntouchedZeros<Other>&) {}
  bool operator==(const UntouchedZeros&) const = default;

  T* allocate(std::size_t count) { return static_cast<T*>(take_zeros(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { give_back_zeros(memory, count * sizeof(T)); }
  void construct(T*) {}
};

// For plain numbers, with its size given once.
template <class T>
using LargeVector = std::vector<T, UntouchedZeros<T>>;

}  // namespace beamcl
