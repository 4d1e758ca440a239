// Positions that are not in the scan's own file.
#include <cmath>

#include "base/elements.hpp"
#include "io/files/number_table.hpp"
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

// Two names that differ only in an x for a y. Of several pairs, those with units come first, and
// those with fractions next, since a raster's indices may be named so too.
std::optional<PositionColumns> named_columns(const NumberTable& table) {
  std::vector<PositionColumns> found;
  const auto stem = [](const std::string& name) {
    return joined(split(name.substr(0, name.find_first_of("([")), " "), " ");
  };
  for (const auto& names : table.headers) {
    for (std::size_t x = 0; x < names.size(); ++x) {
      for (std::size_t place = names[x].find('x'); place != std::string::npos;
           place = names[x].find('x', place + 1)) {
        const auto y =
            std::ranges::find(names, stem(std::string(names[x]).replace(place, 1, "y")), stem);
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
    return std::pair(unit_of_column(table, columns[0]).has_value(),
                     std::ranges::any_of(table.rows, has_fraction));
  });
}

bool counts_rows(const std::vector<Numbers>& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i][0] != rows[0][0] + static_cast<double>(i)) return false;
  }
  return rows[0][0] == 0 || rows[0][0] == 1;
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
                                          bool is_growing) {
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
  const std::size_t width = table.rows[0].size();
  const auto named = named_columns(table);
  const std::size_t first = width > 2 && counts_rows(table.rows) ? 1 : 0;
  if (!named && (width < 2 || width > first + 3))
    fail<DataError>("{}: has {} columns; expected x and y, or a header that names them", source,
                    width);
  const PositionColumns columns = named.value_or(PositionColumns{first, first + 1});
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
