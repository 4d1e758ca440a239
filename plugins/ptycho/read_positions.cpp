// Positions that are not in the scan's own file.
#include "array_file.hpp"
#include "elements.hpp"
#include "image_formats.hpp"
#include "length_units.hpp"
#include "number_table.hpp"
#include "scan_file.hpp"

namespace beamcl::ptycho {
namespace {

struct PositionColumn {
  std::size_t index;
  std::optional<double> metres;
};

// Such as "x", "X (um)", "pos_x_mm" or "samx".
std::optional<PositionColumn> named_column(const std::vector<std::string>& names, char axis) {
  for (const bool must_be_alone : {true, false}) {
    for (std::size_t index = 0; index < names.size(); ++index) {
      auto words = split(names[index], " _()[]/:.-");
      const auto metres = words.size() > 1 ? metres_in(words.back()) : std::nullopt;
      if (metres) words.pop_back();
      const auto is_axis = [&](const std::string& word) {
        return word != "index" && word != "idx" && word != "energy" && word != "intensity" &&
               (word.size() == 1 || !must_be_alone) && (word.back() == axis || word[0] == axis);
      };
      if (std::ranges::any_of(words, is_axis)) return PositionColumn{index, metres};
    }
  }
  return std::nullopt;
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

std::vector<Pair> read_position_list(const std::string& source, const std::string& unit,
                                     bool is_growing) {
  const Location location = locate(source);
  NumberTable table;
  double stored_unit = 1;
  if (!location.path.empty()) {
    const Dataset dataset =
        Hdf5File(location.file, is_growing ? IfCut::follow : IfCut::refuse).dataset(location.path);
    table = table_of(dataset.read(), source);
    if (unit.empty()) stored_unit = metres_per_unit(dataset);
  } else if (image_format(InputFile(source)) == ImageFormat::unknown) {
    table = read_number_table(source, is_growing);
  } else {
    table = table_of(read_array_file(source).array, source);
  }
  if (table.rows.empty()) fail<DataError>("{}: holds no positions", source);
  const std::size_t width = table.rows[0].size();
  auto x = named_column(table.names, 'x');
  auto y = named_column(table.names, 'y');
  if (!x || !y || x->index == y->index) {
    const std::size_t first = width > 2 && counts_rows(table.rows) ? 1 : 0;
    if (width < 2 || width > first + 3)
      fail<DataError>("{}: has {} columns; expected x and y, or a header that names them", source,
                      width);
    x = {first};
    y = {first + 1};
  }
  const auto metres = [&](const PositionColumn& column, const Numbers& row) {
    return row[column.index] *
           (unit.empty() ? column.metres.value_or(stored_unit) : metres_in(unit).value_or(1));
  };
  std::vector<Pair> places;
  for (const Numbers& row : table.rows)
    places.push_back({metres(x.value(), row), metres(y.value(), row)});
  return places;
}

}  // namespace beamcl::ptycho
