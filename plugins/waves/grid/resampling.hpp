// From one window's samples to another's, on the host.
#pragma once

#include <span>

#include "base/parallel.hpp"
#include "waves/grid/window.hpp"

namespace beamcl::waves {

// The weights of the samples from `first` on. Those beyond the ends count as 0.
struct Stencil {
  // Lagrange's polynomial through so many samples around the index.
  static Stencil around(double index, std::size_t taps);
  // Likewise, but moved inward at the ends of `count` samples.
  static Stencil within(double index, std::size_t taps, std::size_t count);

  template <class T>
  T of(const T* values, std::size_t count, std::size_t stride = 1) const {
    T sum{};
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::size_t at = static_cast<std::size_t>(first) + i;
      if (at < count) sum += values[at * stride] * static_cast<decltype(std::abs(sum))>(weights[i]);
    }
    return sum;
  }

  std::ptrdiff_t first;
  Numbers weights;
};

class Resampling {
 public:
  // An amplitude is taken at the new points. An intensity, which is known at points, and bins,
  // which are sums over cells, are summed over the new cells. These keep the total power.
  // Smooth values go on beyond the ends.
  enum class Of { amplitude, intensity, bins, smooth_values };
  Resampling(Of what, const Window& from, std::size_t from_count, const Window& to,
             std::size_t to_count);

  // Of each row.
  template <class T, class Allocator>
  std::vector<T> operator()(const std::vector<T, Allocator>& rows) const {
    const std::size_t count = rows.size() / from_count_, columns = stencils_.size();
    std::vector<T> made(count * columns);
    parallel_pieces(count, ceil_div(samples_in_a_task, from_count_), [&](Range some) {
      for (std::size_t row = some.first; row < some.end(); ++row) {
        for (std::size_t i = 0; i < columns; ++i)
          made[row * columns + i] = stencils_[i].of(&rows[row * from_count_], from_count_);
      }
    });
    return made;
  }
  // Of each column.
  template <class T>
  std::vector<T> of_columns(const std::vector<T>& image) const {
    const std::size_t columns = image.size() / from_count_;
    std::vector<T> made(stencils_.size() * columns);
    parallel_pieces(stencils_.size(), ceil_div(samples_in_a_task / 16, columns), [&](Range some) {
      for (std::size_t row = some.first; row < some.end(); ++row) {
        for (std::size_t i = 0; i < columns; ++i)
          made[row * columns + i] = stencils_[row].of(&image[i], from_count_, columns);
      }
    });
    return made;
  }

 private:
  static constexpr std::size_t samples_in_a_task = 1 << 16;

  std::size_t from_count_;
  std::vector<Stencil> stencils_;
};

// Of an image, whose rows rise along z.
template <class T, class Allocator>
std::vector<T> resampled(Resampling::Of what, const std::vector<T, Allocator>& image,
                         const Windows& from, const Counts& from_counts, const Windows& to,
                         const Counts& to_counts) {
  return Resampling(what, from[1], from_counts[1], to[1], to_counts[1])
      .of_columns(Resampling(what, from[0], from_counts[0], to[0], to_counts[0])(image));
}

}  // namespace beamcl::waves
