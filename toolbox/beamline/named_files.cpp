#include "beamline/named_files.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "io/files/number_list.hpp"
#include "io/files/text_file.hpp"
#include "io/series/array_file.hpp"

namespace beamcl::beamline {
namespace {

bool is_length_unit(const std::string& word) {
  return word == "m" || word == "mm" || word == "um" || word == "nm";
}

// `places` are the file's first column, in any unit. They count if they rise or fall throughout.
Numbers at_even_steps(Numbers heights, Numbers places, std::optional<double> mirror_length) {
  if (places.size() != heights.size() || places.size() < 2 || places == heights) return heights;
  const bool falls = places.back() < places[0];
  if (falls) std::ranges::reverse(places);
  if (std::ranges::adjacent_find(places, std::greater_equal()) != places.end()) return heights;
  if (falls) std::ranges::reverse(heights);
  const double span = places.back() - places[0], steps = static_cast<double>(places.size() - 1);
  const bool is_index = span == steps && (places[0] == 0 || places[0] == 1);
  const auto fits = [&](double unit) { return std::abs(span * unit / *mirror_length - 1) < 0.01; };
  if (mirror_length && !is_index && std::ranges::none_of(Numbers{1, 1e-2, 1e-3, 1e-6}, fits))
    fail<DataError>(
        "the file's positions span {:g}, but the mirror is {:g} m long; give it the length that "
        "was measured",
        span, *mirror_length);
  Numbers even;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double at = places[0] + span * static_cast<double>(i) / steps;
    const auto next = std::lower_bound(places.begin() + 1, places.end() - 1, at);
    const auto height = heights.begin() + (next - places.begin());
    even.push_back(std::lerp(height[-1], *height, (at - next[-1]) / (*next - next[-1])));
  }
  return even;
}

std::vector<std::filesystem::path> read_named_files(Table& file, const std::filesystem::path& path,
                                                    const Log& log) {
  std::vector<std::filesystem::path> files;
  for (Table& element : file.tables("element")) {
    element.replace_name("figure_error", length, [&](const std::string& name) {
      return read_number_list(files.emplace_back(path.parent_path() / name),
                              {"the figure error", "error height thickness"}, log)
          .values;
    });
    std::string heading;
    element.replace_name("heights", length, [&](const std::string& name) {
      const std::string source = files.emplace_back(path.parent_path() / name);
      const NumberList list =
          read_number_list(source, {"the heights", "error height heights"}, log);
      heading = list.heading;
      return at_even_steps(list.values,
                           read_number_list(locate(source).file.string() + "::1", {}).values,
                           element.number("length", length));
    });
    for (const std::string& word : split(heading, " _[]()/")) {
      if (is_length_unit(word) && element.numbers("heights_" + word, plain).empty())
        element.refuse(
            "",
            fmt::format("the file's heights are in {0}, so their key must be heights_{0}", word));
    }
    element.replace_name("thickness", length, [&](const std::string& name) {
      const ArrayFile map = read_array_file(path.parent_path() / name);
      files.insert(files.end(), map.files.begin(), map.files.end());
      if (map.array.shape().size() != 2)
        fail<DataError>("{}: is {}; expected an image", name, shape_text(map.array.shape()));
      element.add_count("columns", map.array.shape()[1]);
      return to_vector<double>(map.array);
    });
  }
  return files;
}

}  // namespace

BeamlineFile read_beamline_file(const std::filesystem::path& path, const Log& log) {
  return read_beamline_text(joined(read_lines(path), "\n"), path, log);
}

BeamlineFile read_beamline_text(const std::string& text, const std::filesystem::path& path,
                                const Log& log) {
  BeamlineFile read{Table(text, path)};
  read.files = read_named_files(read.table, path, log);
  read.text = read.files.empty() ? text : read.table.rewritten();
  read.files.push_back(path);
  return read;
}

Numbers listed_lengths(Table& table, const std::string& key, Limits limits) {
  table.replace_name(key, length, [](const std::string&) -> Numbers {
    throw DataError(
        "expected numbers; a beamline that names a file must be read by beamcl.io.read_fresnel1d, "
        "read_trace or read_waves");
  });
  return table.numbers(key, length, limits);
}

}  // namespace beamcl::beamline
