#include "ops/rebin/rebin_matrix.hpp"

#include <atomic>
#include <cstring>
#include <numeric>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "ops/rebin/pixel_splitter.hpp"

namespace beamcl {
namespace {

static_assert(Tiling::columns <= PixelSplitter::most_columns);
constexpr std::uint32_t longest_segment = 32;
// With padding, their number still fits in 32 bits.
constexpr std::size_t most_shares = std::size_t{1} << 29;

// One row of tiles. Each list of ends counts from the start of this row.
struct TileRow {
  std::vector<std::uint32_t> tile_ends;
  std::vector<std::uint32_t> segment_ends;
  std::vector<std::uint32_t> segment_bins;
  std::vector<std::uint16_t> places;
  std::vector<float> fractions;
};

// Sorts each tile's shares by bin, by counting.
class Segmenter {
 public:
  explicit Segmenter(std::size_t bins) : memory_(DType::uint32, {bins}) {}

  void add_tile(const std::vector<PixelFraction>& shares, TileRow& row) {
    // First each bin's number of shares, then where its next one goes, then zero again.
    const auto of_bin = memory_.values<std::uint32_t>();
    touched_.clear();
    for (const PixelFraction& share : shares) {
      if (of_bin[share.bin]++ == 0) touched_.push_back(share.bin);
    }
    auto end = static_cast<std::uint32_t>(row.places.size());
    for (const std::uint32_t bin : touched_) {
      const auto padded_end = end + static_cast<std::uint32_t>(round_up(of_bin[bin], 4));
      of_bin[bin] = end;
      while (end < padded_end) {
        end = std::min(end + longest_segment, padded_end);
        row.segment_ends.push_back(end / 4);
        row.segment_bins.push_back(bin);
      }
    }
    row.tile_ends.push_back(static_cast<std::uint32_t>(row.segment_bins.size()));
    row.places.resize(end);
    row.fractions.resize(end);
    for (const PixelFraction& share : shares) {
      const std::uint32_t at = of_bin[share.bin]++;
      row.places[at] = static_cast<std::uint16_t>(share.pixel);
      row.fractions[at] = share.fraction;
    }
    for (const std::uint32_t bin : touched_) of_bin[bin] = 0;
  }

 private:
  Array memory_;
  std::vector<std::uint32_t> touched_;
};

TileRow split_tile_row(const PixelLayout& layout, const Array& mask, const BinGrid& grid,
                       std::size_t top, std::atomic<std::size_t>& shares) {
  const Footprints footprints(layout);
  const auto masked = mask.values<std::uint8_t>();
  const std::size_t columns = mask.shape()[1];
  const std::size_t bottom = std::min(top + Tiling::rows, mask.shape()[0]);
  PixelSplitter splitter(grid, layout.y_is_angle);
  Segmenter segmenter(grid.count());
  TileRow tiles;
  tiles.places.reserve(3 * Tiling::rows * columns);
  tiles.fractions.reserve(3 * Tiling::rows * columns);
  for (std::size_t left = 0; left < columns; left += Tiling::columns) {
    splitter.shares.clear();
    for (std::size_t row = top; row < bottom; ++row) {
      const std::size_t before = splitter.shares.size();
      splitter.split(footprints, row, {left, std::min(Tiling::columns, columns - left)},
                     &masked[row * columns + left],
                     static_cast<std::uint32_t>((row - top) * Tiling::columns));
      shares += splitter.shares.size() - before;
      if (shares > most_shares) {
        fail<UsageError>("the pixels would be split into more than {} parts; use fewer bins",
                         most_shares);
      }
    }
    segmenter.add_tile(splitter.shares, tiles);
  }
  return tiles;
}

// The rows' lists end to end. With `counted`, a list of ends in that other list becomes starts.
template <class T, class Counted = T>
Array joined_rows(const std::vector<TileRow>& rows, std::vector<T> TileRow::*list,
                  std::vector<Counted> TileRow::*counted = nullptr, std::size_t unit = 1) {
  std::vector<std::size_t> starts{counted ? 1U : 0U};
  std::vector<std::size_t> offsets{0};
  for (const TileRow& row : rows) {
    starts.push_back(starts.back() + (row.*list).size());
    offsets.push_back(offsets.back() + (counted ? (row.*counted).size() / unit : 0));
  }
  Array joined(dtype_of<T>(), {starts.back()});
  parallel_each(rows.size(), [&](std::size_t i) {
    const auto offset = static_cast<T>(offsets[i]);
    T* target = joined.values<T>().data() + starts[i];
    for (const T value : rows[i].*list) *target++ = static_cast<T>(value + offset);
  });
  return joined;
}

}  // namespace

Array in_tiles(const Array& image) {
  const Tiling tiling(image.shape());
  const std::size_t columns = image.shape()[1];
  Array tiled(DType::float32, {tiling.count(), Tiling::pixels});
  parallel_for(image.shape()[0], [&](Range rows) {
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      for (std::size_t left = 0; left < columns; left += Tiling::columns) {
        const std::size_t tile = row / Tiling::rows * tiling.across + left / Tiling::columns;
        std::memcpy(
            &tiled.values<float>()[tile * Tiling::pixels + row % Tiling::rows * Tiling::columns],
            &image.values<float>()[row * columns + left],
            std::min(Tiling::columns, columns - left) * sizeof(float));
      }
    }
  });
  return tiled;
}

RebinMatrix::RebinMatrix(const PixelLayout& layout, const Array& mask, const BinGrid& grid) {
  std::vector<TileRow> rows(Tiling(mask.shape()).down);
  std::atomic<std::size_t> shares = 0;
  parallel_each(rows.size(), [&](std::size_t i) {
    rows[i] = split_tile_row(layout, mask, grid, i * Tiling::rows, shares);
  });
  tile_starts = joined_rows(rows, &TileRow::tile_ends, &TileRow::segment_bins);
  segment_starts = joined_rows(rows, &TileRow::segment_ends, &TileRow::places, 4);
  segment_bins = joined_rows(rows, &TileRow::segment_bins);
  places = joined_rows(rows, &TileRow::places);
  fractions = joined_rows(rows, &TileRow::fractions);

  // Each bin's end, which filling from the back turns into its start.
  bin_starts = Array(DType::uint32, {grid.count() + 1});
  bin_segments = Array(DType::uint32, {segments()});
  const auto starts = bin_starts.values<std::uint32_t>();
  const auto bins = segment_bins.values<std::uint32_t>();
  const auto sorted = bin_segments.values<std::uint32_t>();
  for (const std::uint32_t bin : bins) ++starts[bin];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (auto segment = static_cast<std::uint32_t>(segments()); segment-- > 0;) {
    sorted[--starts[bins[segment]]] = segment;
  }
}

}  // namespace beamcl
