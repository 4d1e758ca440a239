// Positions that are not in the scan's own file.
#include <cmath>
#include <functional>

#include "base/elements.hpp"
#include "io/files/number_table.hpp"
#include "io/files/text_file.hpp"
#include "io/formats/image_formats.hpp"
#include "io/hdf5/quantities.hpp"
#include "io/series/array_file.hpp"
#include "ptycho/files/scan_file.hpp"

namespace beamcl::ptycho {
namespace {

using PositionColumns = std::array<std::size_t, 2>;

// From any of the headers: "um", "x (um)" or "pos_x_mm".
std::optional<double> unit_of_column(const NumberTable& table, std::size_t column) {
  for (const auto& names : table.headers) {
    const auto words = split(names[column], " _()[]/:.-");
    if (const auto metres = words.empty() ? std::nullopt : metres_in(words.back())) return metres;
  }
  return std::nullopt;
}

bool varies(const NumberTable& table, std::size_t column) {
  return std::ranges::any_of(
      table.rows, [&](const Numbers& row) { return row[column] != table.rows[0][column]; });
}

// Two names that differ only in an x for the `vertical` letter. Of several pairs, those that move
// come first, then those with units, then those with fractions, since a raster's indices may be
// named so too.
std::optional<PositionColumns> named_columns(const NumberTable& table, const char* vertical) {
  std::vector<PositionColumns> found;
  const auto stem = [](const std::string& name) {
    return joined(split(name.substr(0, name.find_first_of("([")), " "), " ");
  };
  for (const auto& names : table.headers) {
    for (std::size_t x = 0; x < names.size(); ++x) {
      for (std::size_t place = names[x].find('x'); place != std::string::npos;
           place = names[x].find('x', place + 1)) {
        const auto y =
            std::ranges::find(names, stem(std::string(names[x]).replace(place, 1, vertical)), stem);
        if (y != names.end() && y != names.begin() + static_cast<std::ptrdiff_t>(x))
          found.push_back({x, static_cast<std::size_t>(y - names.begin())});
      }
    }
  }
  if (found.empty()) return std::nullopt;
  return std::ranges::max(found, {}, [&](const PositionColumns& columns) {
    const auto has_fraction = [&](const Numbers& row) {
      return row[columns[0]] != std::floor(row[columns[0]]);
    };
    return std::tuple(varies(table, columns[0]) || varies(table, columns[1]),
                      unit_of_column(table, columns[0]).has_value(),
                      std::ranges::any_of(table.rows, has_fraction));
  });
}

// A time does, and no axis of a scan over an area.
bool always_rises(const NumberTable& table, std::size_t column) {
  return table.rows.size() > 3 &&
         std::ranges::adjacent_find(table.rows, [&](const Numbers& row, const Numbers& next) {
           return !(next[column] > row[column]);
         }) == table.rows.end();
}

// A list that is growing may hold just one line of a raster, so its values prove little.
PositionColumns choose_columns(const NumberTable& table, const std::string& source,
                               bool is_growing) {
  const auto with_y = named_columns(table, "y");
  const auto with_z = named_columns(table, "z");
  if (with_z &&
      (!with_y || (!is_growing && !varies(table, (*with_y)[1]) && varies(table, (*with_z)[1]))))
    return *with_z;
  if (with_y) return *with_y;
  std::vector<std::size_t> left = indices_in({0, table.rows[0].size()});
  std::erase_if(left, [&](std::size_t column) { return table.is_time_or_index(column); });
  if (left.size() > 2 && table.counts_rows(left[0])) left.erase(left.begin());
  const auto rises = [&](std::size_t column) { return always_rises(table, column); };
  const auto is_axis = [&](std::size_t column) { return varies(table, column) && !rises(column); };
  if (!is_growing && std::ranges::count_if(left, is_axis) >= 2)
    std::erase_if(left, std::not_fn(is_axis));
  if (left.size() < 2 || left.size() > 3) {
    fail<DataError>("{}: has {} columns{}; expected x and y, or a header that names them", source,
                    left.size(),
                    left.size() < table.rows[0].size() ? " that may be positions" : "");
  }
  // A clock that counts whole seconds looks like a raster's slow axis.
  const bool never_falls =
      std::ranges::is_sorted(table.rows, {}, [&](const Numbers& row) { return row[left[0]]; });
  if (!is_growing && left.size() == 3 && never_falls && std::ranges::all_of(left, is_axis))
    fail<DataError>("{}: column {} may be a time or a position; add a header that names x and y",
                    source, table.name_of(left[0]));
  if (table.is_named(left[0], "v ver vert vertical row")) return {left[1], left[0]};
  return {left[0], left[1]};
}

NumberTable table_of(const Array& array, const std::string& source) {
  const Shape& shape = array.shape();
  if (shape.size() != 2)
    fail<DataError>("{}: expected positions of shape (frames, 2), found {}", source,
                    shape_text(shape));
  const bool is_transposed = shape[0] <= 3 && shape[1] > 3;
  const auto values = to_vector<double>(array);
  NumberTable table{.rows = std::vector<Numbers>(shape[is_transposed ? 1 : 0])};
  for (std::size_t i = 0; i < values.size(); ++i)
    table.rows[is_transposed ? i % shape[1] : i / shape[1]].push_back(values[i]);
  return table;
}

}  // namespace

std::vector<RowColumn> read_position_list(const std::string& source, const std::string& unit,
                                          bool is_growing, const Log& log) {
  const Location location = locate(source);
  NumberTable table;
  double stored_unit = 1;
  const ImageFormat format = image_format(InputFile(location.file));
  if (format == ImageFormat::npz) {
    table = table_of(read_array_file(source, {"positions", "translation", "posxy"}).array, source);
  } else if (!location.path.empty()) {
    const Dataset dataset =
        Hdf5File(location.file, is_growing ? IfCut::follow : IfCut::refuse).dataset(location.path);
    table = table_of(dataset.read(), source);
    if (unit.empty()) stored_unit = metres_per_unit(dataset);
  } else if (format == ImageFormat::unknown) {
    table = read_number_table(source, is_growing);
  } else {
    table = table_of(read_array_file(source).array, source);
  }
  if (table.rows.empty()) fail<DataError>("{}: holds no positions", source);
  const PositionColumns columns = choose_columns(table, source, is_growing);
  for (const auto& names : table.headers) {
    if (unit.empty() && !is_utf8(names[columns[0]] + names[columns[1]]))
      fail<DataError>(
          "{}: the unit in its header cannot be read; save the file as UTF-8, or give "
          "--position-unit",
          source);
  }
  if (table.rows[0].size() > 2 || !table.headers.empty())
    log.info("{}: taking x from column {} and y from column {}", source, table.name_of(columns[0]),
             table.name_of(columns[1]));
  std::vector<RowColumn> places(table.rows.size());
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (table.faults.contains(columns[axis])) throw DataError(table.faults.at(columns[axis]));
    const double metres = unit.empty() ? unit_of_column(table, columns[axis]).value_or(stored_unit)
                                       : metres_in(unit).value_or(1);
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i][axis] = table.rows[i][columns[axis]] * metres;
  }
  return places;
}

}  // namespace beamcl::ptycho
