#include "beamline/named_files.hpp"

#include "base/elements.hpp"
#include "io/files/number_list.hpp"
#include "io/series/array_file.hpp"

namespace beamcl::beamline {

std::vector<std::filesystem::path> read_named_files(Table& file, const std::filesystem::path& path,
                                                    const Log& log) {
  std::vector<std::filesystem::path> files;
  const std::map<std::string, ListKind> lists{
      {"figure_error", {"the figure error", "error height thickness"}},
      {"heights", {"the heights", "error height heights"}}};
  for (Table& element : file.tables("element")) {
    for (const auto& list : lists) {
      element.replace_name(list.first, length, [&](const std::string& name) {
        return read_number_list(files.emplace_back(path.parent_path() / name), list.second, log)
            .values;
      });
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

Numbers listed_lengths(Table& table, const std::string& key, Limits limits) {
  table.replace_name(key, length, [](const std::string&) -> Numbers {
    throw DataError(
        "expected numbers; a beamline that names a file must be read by beamcl.io.read_fresnel1d "
        "or read_trace");
  });
  return table.numbers(key, length, limits);
}

}  // namespace beamcl::beamline
