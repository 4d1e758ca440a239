#include "fresnel2d/rays.hpp"

#include <cstring>

#include "base/avx2_dispatch.hpp"
#include "base/memory/streaming_copy.hpp"
#include "base/parallel.hpp"
#include "base/vector_trig.hpp"
#include "io/formats/ray_file.hpp"

namespace beamcl::fresnel2d {
namespace {

// SHADOW's, from 0.
enum Column : std::uint8_t {
  place_x = 0,
  place_y = 1,
  place_z = 2,
  cosine_y = 4,
  s_amplitude = 6,
  good_flag = 9,
  radians_per_cm = 10,
  optical_path = 12,
  s_phase = 13,
  p_phase = 14,
  p_amplitude = 15
};

constexpr std::size_t rays_per_thread = 16384;

struct RayTable {
  const double* numbers;
  std::size_t columns;

  const double* row(std::size_t index) const { return numbers + index * columns; }
  bool is_good(std::size_t index) const { return row(index)[good_flag] > 0; }
  void prefetch(std::size_t first, Range some) const {
    for (std::size_t i = some.first * columns; i < some.end() * columns; i += 8)
      __builtin_prefetch(row(first) + i, 0, 2);
  }
};

// Good rays side by side, so that every step is a loop that is vectorised.
class RayBlock {
 public:
  static constexpr std::size_t capacity = 128;

  // Takes rays from the front of `rows`, and gives their number. Spare places repeat the first.
  std::size_t gather(const RayTable& table, Range& rows) {
    std::size_t count = 0;
    for (; rows.count > 0 && count < capacity; ++rows.first, --rows.count) {
      if (table.is_good(rows.first)) rows_[count++] = rows.first;
    }
    for (std::size_t i = 0; i < capacity && count > 0; ++i) {
      const double* row = table.row(rows_[i < count ? i : 0]);
      for (std::size_t column = 0; column < table.columns; ++column)
        columns_[column][i] = row[column];
    }
    return count;
  }

  void find_places(const RayScene scene) {
    for (std::size_t i = 0; i < capacity; ++i) {
      const DoubleDouble down =
          scene.distance + -(DoubleDouble{columns_[place_y][i]} * scene.cm_per_unit);
      const DoubleDouble own = DoubleDouble{columns_[radians_per_cm][i]} * turns_per_radian;
      lists_[along_x][i] = columns_[place_x][i] * scene.cm_per_unit.high;
      lists_[along_z][i] = columns_[place_z][i] * scene.cm_per_unit.high;
      lists_[depth][i] = std::abs(down.high);
      depth_rests_[i] = std::copysign(1.0, down.high) * down.low;
      lists_[wavenumber][i] = own.high;
      wavenumber_rests_[i] = own.low;
      lists_[direction][i] = columns_[cosine_y][i];
    }
    if (!scene.wavenumber) return;
    lists_[wavenumber].fill(scene.wavenumber->high);
    wavenumber_rests_.fill(scene.wavenumber->low);
  }

  void find_waves(const DoubleDouble cm_per_unit) {
    List paths;
    List path_rests;
    for (std::size_t i = 0; i < capacity; ++i) {
      const DoubleDouble path = DoubleDouble{columns_[optical_path][i]} * cm_per_unit;
      const double has_path = std::abs(path.high) < 1e-10 ? 0 : 1;
      paths[i] = has_path * path.high + (1 - has_path);
      path_rests[i] = has_path * path.low;
    }
    for (std::size_t i = 0; i < capacity; ++i) {
      const DoubleDouble way =
          DoubleDouble{paths[i], path_rests[i]} + DoubleDouble{lists_[depth][i], depth_rests_[i]};
      turns_[i] = fraction_of(DoubleDouble{lists_[wavenumber][i], wavenumber_rests_[i]} * way);
      sizes_[i] = lists_[wavenumber][i] / (paths[i] * lists_[depth][i]);
    }
    const auto [s_real, s_imaginary] = waves_with(columns_[s_phase]);
    const auto [p_real, p_imaginary] = waves_with(columns_[p_phase]);
    for (std::size_t component = 0; component < 3; ++component) {
      const List& s = columns_[s_amplitude + component];
      const List& p = columns_[p_amplitude + component];
      for (std::size_t i = 0; i < capacity; ++i) {
        lists_[axis_count + 2 * component][i] = s[i] * s_real[i] + p[i] * p_real[i];
        lists_[axis_count + 2 * component + 1][i] = s[i] * s_imaginary[i] + p[i] * p_imaginary[i];
      }
    }
  }

  void check(std::size_t count) const {
    // 0 x is 0 only if x is finite.
    List faults{};
    for (const List& column : columns_) {
      for (std::size_t i = 0; i < capacity; ++i) faults[i] += 0 * column[i];
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (faults[i] != 0 || !(lists_[wavenumber][i] > 0) || lists_[depth][i] == 0) refuse(i);
    }
  }

  void extend(RayExtent& extent, std::size_t count, double distance) const {
    for (std::size_t axis = 0; axis < axis_count; ++axis)
      extent.box[axis].include(span_of(lists_[axis]));
    List powers{};
    for (std::size_t part = 0; part < 6; ++part) {
      const List& values = lists_[axis_count + part];
      const Interval span = span_of(values);
      extent.largest[part / 2] = std::max({extent.largest[part / 2], -span.low, span.high});
      for (std::size_t i = 0; i < capacity; ++i) powers[i] += values[i] * values[i];
    }
    List sizes;
    for (std::size_t i = 0; i < capacity; ++i)
      sizes[i] =
          std::abs(lists_[direction][i] + distance / lists_[depth][i]) * std::sqrt(powers[i]);
    double sum = 0;
    double squares = 0;
    for (const double size : std::span(sizes).first(count)) {
      sum += size;
      squares += size * size;
    }
    extent.sizes.include({sum, std::sqrt(squares)});
  }

  void store(std::size_t count, double* first, std::size_t pitch) const {
    for (std::size_t list = 0; list < list_count; ++list)
      streaming_copy(first + list * pitch, lists_[list].data(), count * sizeof(double));
  }

 private:
  using List = std::array<double, capacity>;

  static Interval span_of(const List& values) {
    constexpr std::size_t lanes = 32;
    std::array<double, lanes> lows;
    std::copy_n(values.begin(), lanes, lows.begin());
    std::array<double, lanes> highs = lows;
    for (std::size_t first = lanes; first < capacity; first += lanes) {
      for (std::size_t i = 0; i < lanes; ++i) {
        lows[i] = std::min(lows[i], values[first + i]);
        highs[i] = std::max(highs[i], values[first + i]);
      }
    }
    return {std::ranges::min(lows), std::ranges::max(highs)};
  }

  std::array<List, 2> waves_with(const List& radians) const {
    std::array<List, 2> parts;
    for (std::size_t i = 0; i < capacity; ++i) {
      const DoubleDouble turns =
          DoubleDouble{radians[i]} * turns_per_radian + DoubleDouble{turns_[i]};
      const auto [cosine, sine] = cosine_and_sine(fraction_of(turns));
      parts[0][i] = sizes_[i] * cosine;
      parts[1][i] = sizes_[i] * sine;
    }
    return parts;
  }

  [[noreturn, gnu::noinline]] void refuse(std::size_t i) const {
    for (std::size_t column = 0; column < ray_columns; ++column) {
      if (std::isfinite(columns_[column][i])) continue;
      fail<DataError>("ray {} is marked good, but column {} holds {}", rows_[i] + 1, column + 1,
                      columns_[column][i]);
    }
    fail<DataError>("ray {} {}", rows_[i] + 1,
                    lists_[depth][i] == 0
                        ? "lies in the image's plane; expected a distance from the rays"
                        : "has no positive wavenumber in column 11; set the wavelength");
  }

  std::array<std::size_t, capacity> rows_{};
  // Those that the table lacks stay zero.
  std::array<List, ray_columns> columns_{};
  // What a double does not hold of them.
  List depth_rests_{};
  List wavenumber_rests_{};
  // The phase and the size that both polarisations share.
  List turns_{};
  List sizes_{};
  std::array<List, list_count> lists_{};
};

// Some rows of one beam.
struct Piece {
  Range rows;
  Range good;
  RayExtent extent;
};

// Its good rays go to the places of its first rows.
void convert_piece(const RayTable& table, const RayScene& scene, Piece& piece, double* lists,
                   std::size_t pitch) {
  RayBlock block;
  RayExtent extent;
  Range rest = piece.rows;
  std::size_t good = 0;
  while (const std::size_t count = block.gather(table, rest)) {
    // The next block arrives meanwhile, in parts, since a core waits once it has asked for much.
    const auto ask_for = [&](std::size_t quarter) {
      table.prefetch(rest.first, even_part(std::min(rest.count, RayBlock::capacity), 4, quarter));
    };
    ask_for(0);
    block.find_places(scene);
    ask_for(1);
    block.find_waves(scene.cm_per_unit);
    ask_for(2);
    block.check(count);
    ask_for(3);
    block.extend(extent, count, scene.distance.high);
    block.store(count, lists + piece.rows.first + good, pitch);
    good += count;
  }
  piece.good.count = good;
  piece.extent = std::move(extent);
}

// Moves each piece's rays up to those before them.
void close_gaps(const std::vector<Piece>& parts, double* lists, std::size_t pitch) {
  parallel_each(list_count, [&](std::size_t list) {
    double* const values = lists + list * pitch;
    for (const Piece& part : parts) {
      if (part.good.first < part.rows.first)
        std::memmove(values + part.good.first, values + part.rows.first,
                     part.good.count * sizeof(double));
    }
  });
}

}  // namespace

Rays::Rays(const Array& table, const std::vector<Range>& beams, const RayScene& scene)
    // Lists a power of two apart would compete for the same lines of the cache.
    : pitch_(round_up(table.shape()[0], 512) + 40) {
  memory_ = std::make_shared<LargeVector<double>>(list_count * pitch_);
  lists_ = memory_->data();
  const RayTable rows{table.values<double>().data(), table.shape()[1]};
  std::vector<Piece> parts;
  for (const Range beam : beams) {
    for (const Range some : pieces(beam, rays_per_thread)) parts.push_back({some});
  }
  parallel_each(parts.size(), [&](std::size_t i) {
    with_avx2([&] { convert_piece(rows, scene, parts[i], lists_, pitch_); });
  });

  auto next = parts.begin();
  for (const Range beam : beams) {
    Range& group = groups_.emplace_back(Range{count_, 0});
    for (; next != parts.end() && next->rows.first < beam.end(); count_ += (next++)->good.count)
      next->good.first = count_;
    group.count = count_ - group.first;
  }
  if (count_ == 0) fail<DataError>("there is no good ray: all {} are lost", table.shape()[0]);
  close_gaps(parts, lists_, pitch_);

  for (const Piece& part : parts) {
    for (std::size_t axis = 0; axis < axis_count; ++axis)
      extent_.box[axis].include(part.extent.box[axis]);
    for (std::size_t i = 0; i < 3; ++i)
      extent_.largest[i] = std::max(extent_.largest[i], part.extent.largest[i]);
    extent_.sizes.include(part.extent.sizes);
  }
  if (!std::isfinite(extent_.sizes.root_sum_of_squares))
    throw DataError("the rays' amplitudes overflow");
}

}  // namespace beamcl::fresnel2d
