#include "io/formats/ray_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "io/formats/image_formats.hpp"
#include "io/series/array_file.hpp"

namespace beamcl {
namespace {

constexpr std::size_t rays_per_read = 8192;

struct Beam {
  std::size_t count;
  bool in_metres;
  std::function<void(double* rays)> read;
};

// Fortran's sequential records: each lies between two copies of its length.
struct RecordForm {
  std::size_t marker_bytes;
  bool is_swapped;

  template <class T>
  T number(const char* place) const {
    std::array<char, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), place, sizeof(T));
    if (is_swapped) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }
  std::size_t marker(const char* place) const {
    return marker_bytes == 4 ? number<std::uint32_t>(place) : number<std::uint64_t>(place);
  }
  std::size_t record_bytes(std::size_t content) const { return content + 2 * marker_bytes; }
};

// The first record holds the columns, the rays and a zero.
constexpr std::size_t shadow_header_bytes = 12;

RecordForm record_form(const InputFile& file, const std::string& start) {
  for (const RecordForm form : {RecordForm{4, false}, {4, true}, {8, false}, {8, true}}) {
    if (start.size() >= form.record_bytes(shadow_header_bytes) &&
        form.marker(start.data()) == shadow_header_bytes &&
        form.marker(&start[form.marker_bytes + shadow_header_bytes]) == shadow_header_bytes) {
      return form;
    }
  }
  if (start.size() < 20) {
    fail<DataError>("{}: is cut short, with {} bytes; expected SHADOW rays", file.name(),
                    start.size());
  }
  fail<DataError>("{}: unknown format; expected a binary SHADOW file or shadow4's HDF5",
                  file.name());
}

Beam open_shadow(const InputFile& file) {
  const std::string start = file.text(0, 28);
  const RecordForm form = record_form(file, start);
  const std::size_t columns = form.number<std::uint32_t>(&start[form.marker_bytes]);
  const std::size_t count = form.number<std::uint32_t>(&start[form.marker_bytes + 4]);
  if (columns != 12 && columns != 13 && columns != ray_columns) {
    fail<DataError>("{}: has {} columns; expected 12, 13 or 18", file.name(), columns);
  }
  const std::size_t first = form.record_bytes(shadow_header_bytes);
  const std::size_t pitch = form.record_bytes(8 * columns);
  const std::size_t whole = (file.size() - first) / pitch;
  if (whole != count) {
    fail<DataError>("{}: {}: it holds {} rays, and its header says {}", file.name(),
                    whole < count ? "is cut short" : "is too long for one beam", whole, count);
  }
  const auto read = [=](double* rays) {
    parallel_pieces(count, rays_per_read, [&](Range part) {
      const std::string records = file.text(first + part.first * pitch, part.count * pitch);
      for (std::size_t ray = part.first; ray < part.end(); ++ray) {
        const char* record = &records.at((ray - part.first + 1) * pitch - 1) + 1 - pitch;
        if (form.marker(record) != 8 * columns) {
          fail<DataError>("{}: is damaged at ray {}", file.name(), ray + 1);
        }
        for (std::size_t column = 0; column < columns; ++column) {
          rays[ray * ray_columns + column] =
              form.number<double>(record + form.marker_bytes + 8 * column);
        }
      }
    });
  };
  return {count, false, read};
}

// " 1: X" or "col01 x" is column 1. The labels are not to be trusted.
std::size_t column_number(const std::string& path) {
  const auto words = split(path.substr(path.rfind('/') + 1), ": _");
  std::size_t number = 0;
  const bool has_number =
      !words.empty() && parse_number(words[0].substr(words[0].starts_with("col") ? 3 : 0), number);
  return has_number ? number : 0;
}

std::string beam_group(const Hdf5File& file, const std::string& named) {
  std::vector<std::string> groups;
  for (const std::string& path : file.all_datasets()) {
    const std::string group = path.substr(0, path.rfind('/'));
    if (column_number(path) == 1 && path.starts_with(named + "/")) groups.push_back(group);
  }
  if (groups.size() == 1) return groups[0];
  if (groups.empty()) fail<DataError>("{}: holds no shadow4 beam in {}/", file.name(), named);
  fail<DataError>("{}: holds the beams {}; choose one, as in {}::{}", file.name(), joined(groups),
                  file.name(), groups[0]);
}

Beam open_shadow4(const Location& location) {
  const Hdf5File file(location.file);
  std::string named = location.path;
  if (named.ends_with('/')) named.pop_back();
  const std::string group = beam_group(file, named) + "/";
  std::map<std::size_t, Dataset> columns;
  for (const std::string& name : file.children(group)) {
    const std::size_t number = column_number(name);
    if (number >= 1 && number <= ray_columns)
      columns.emplace(number - 1, file.dataset(group + name));
  }
  const Shape shape = columns.at(0).shape();
  for (std::size_t column = 0; column < ray_columns; ++column) {
    if (columns.contains(column) && columns.at(column).shape() == shape && shape.size() == 1)
      continue;
    fail<DataError>("{}::{}: column {} is missing or of another length; expected 18 equal lists",
                    file.name(), group, column + 1);
  }
  const auto read = [=](double* rays) {
    std::vector<double> values(shape[0]);
    for (const auto& column : columns) {
      if (!values.empty())
        column.second.read_rows({0, values.size()}, DType::float64, values.data());
      parallel_for(values.size(), [&](Range part) {
        for (std::size_t i = part.first; i < part.end(); ++i)
          rays[i * ray_columns + column.first] = values[i];
      });
    }
  };
  return {shape[0], true, read};
}

}  // namespace

std::string encode_shadow_rays(const Array& rays) {
  std::string file;
  const auto add_record = [&](const void* content, std::uint32_t bytes) {
    const auto marker = std::bit_cast<std::array<char, 4>>(bytes);
    file.append(marker.data(), 4)
        .append(static_cast<const char*>(content), bytes)
        .append(marker.data(), 4);
  };
  const std::array<std::uint32_t, 3> header{ray_columns,
                                            static_cast<std::uint32_t>(rays.shape()[0]), 0};
  add_record(header.data(), shadow_header_bytes);
  for (std::size_t i = 0; i < rays.size(); i += ray_columns)
    add_record(&rays.values<double>()[i], 8 * ray_columns);
  return file;
}

RayFiles read_ray_files(const std::vector<std::string>& sources) {
  RayFiles all;
  std::vector<Beam> beams;
  std::size_t total = 0;
  for (const std::string& source : sources) {
    const Location location = locate(source);
    const InputFile file(location.file);
    const bool is_hdf5 = image_format(file) == ImageFormat::hdf5 || !location.path.empty();
    const Beam& beam = beams.emplace_back(is_hdf5 ? open_shadow4(location) : open_shadow(file));
    if (beam.in_metres != beams[0].in_metres) {
      fail<DataError>(
          "{} and {} are of different programs, whose units may differ; expected one kind",
          sources[0], source);
    }
    all.in_metres = beam.in_metres;
    all.counts.push_back(beam.count);
    all.files.push_back(location.file);
    total += beam.count;
  }
  all.rays = Array(DType::float64, {total, ray_columns});
  double* next = all.rays.values<double>().data();
  for (const Beam& beam : beams) {
    beam.read(next);
    next += beam.count * ray_columns;
  }
  return all;
}

}  // namespace beamcl
