// Folders of images, where names tell flats and darks from projections.
#include <cmath>
#include <numeric>

#include "io/series/array_file.hpp"
#include "io/series/image_folder.hpp"
#include "tomo/files/files.hpp"

namespace beamcl::tomo {
namespace {

namespace fs = std::filesystem;

enum Kind { projection, flat, dark, other };
using Sorted = std::array<std::vector<std::string>, 3>;

std::vector<std::string> words_of(const fs::path& path) {
  std::string name;
  for (const unsigned char letter : path.filename().string()) {
    const bool starts_word = std::isupper(letter) && !name.empty() &&
                             std::islower(static_cast<unsigned char>(name.back()));
    name += (starts_word ? "_" : "") + std::string(1, static_cast<char>(letter));
  }
  return split(lower_case(name), "_-. 0123456789");
}

// By the words of a name, apart from those that all names share: they are the sample's.
Kind kind_of(const fs::path& path, const std::vector<std::string>& shared, Kind otherwise) {
  static const std::vector<std::pair<Kind, std::string>> signs{
      {dark, "dark* dc df dks *drk drks"},
      {flat,
       "flat* white* bright* ref refs refhst reference* ob open openbeam ff *bak baks bg bkg "
       "background*"},
      {projection, "proj* tomo radio* data raw"}};
  std::vector<std::string> words = words_of(path);
  for (const std::string& word : shared) words.erase(std::ranges::find(words, word));
  for (const auto& [kind, list] : signs) {
    for (const std::string& sign : split(list, " ")) {
      const auto matches = [&](const std::string& word) {
        if (sign.starts_with('*')) return word.ends_with(sign.substr(1));
        return sign.ends_with('*') ? word.starts_with(sign.substr(0, sign.size() - 1))
                                   : word == sign;
      };
      if (std::ranges::any_of(words, matches)) return kind;
    }
  }
  return otherwise;
}

void sort_by_name(const std::vector<std::string>& files, Sorted& sorted) {
  if (files.empty()) return;
  std::multiset<std::string> shared;
  for (const std::string& file : files) {
    const auto list = words_of(file);
    const std::multiset<std::string> own(list.begin(), list.end());
    std::multiset<std::string> both;
    std::ranges::set_intersection(&file == files.data() ? own : shared, own,
                                  std::inserter(both, both.end()));
    shared = both;
  }
  for (const std::string& file : files)
    sorted.at(kind_of(file, {shared.begin(), shared.end()}, projection)).push_back(file);
}

std::vector<std::string> images_in(const fs::path& folder,
                                   const std::vector<fs::path>& other_uses) {
  std::vector<std::string> files;
  for (const fs::path& file : list_possible_images(folder)) {
    const auto is_same = [&](const fs::path& used) {
      std::error_code ignored;
      return fs::equivalent(used, file, ignored);
    };
    const bool is_image = has_image_name(file) && !has_hdf5_name(file);
    if (is_image && std::ranges::none_of(other_uses, is_same)) files.push_back(file);
  }
  return files;
}

void sort_folder(const fs::path& folder, const std::vector<fs::path>& other_uses, Sorted& sorted) {
  sort_by_name(images_in(folder, other_uses), sorted);
  const bool has_own = !sorted[projection].empty();
  std::error_code ignored;
  std::vector<std::string> sources;
  for (const fs::path& inner : std::set<fs::path>(fs::directory_iterator(folder, ignored), {})) {
    const Kind kind = fs::is_directory(inner, ignored) ? kind_of(inner, {}, other) : other;
    if (kind == other || (kind == projection && has_own)) continue;
    const auto files = images_in(inner, other_uses);
    if (kind == projection && !files.empty()) sources.push_back(inner);
    if (kind == projection) sort_by_name(files, sorted);
    if (kind != projection)
      sorted.at(kind).insert(sorted.at(kind).end(), files.begin(), files.end());
  }
  if (sources.size() > 1)
    fail<DataError>("{}: the projections may be in {}; name one", folder.string(),
                    joined(sources, " or "));
}

// Where the number starts in which the names differ.
std::size_t start_of_number(const std::vector<std::string>& files) {
  const std::string& first = files[0];
  std::size_t start = first.size();
  for (const std::string& file : files)
    start = std::min<std::size_t>(start, std::ranges::mismatch(file, first).in1 - file.begin());
  while (start > 0 && std::isdigit(static_cast<unsigned char>(first[start - 1]))) --start;
  return start;
}

// The dash is a sign in p_-10.tif, and a separator in p-10.tif.
bool ends_in_minus(std::string_view text) {
  return text == "-" || (text.ends_with('-') && std::string_view("/_-= ").find(
                                                    text[text.size() - 2]) != std::string::npos);
}

// Names that differ only in an angle, such as p_-1.5.tif, go by its value. Gives the values, or
// none.
Numbers order_by_value(std::vector<std::string>& files, const Log& log) {
  std::size_t start = start_of_number(files);
  const bool all_negative = ends_in_minus(std::string_view(files[0]).substr(0, start));
  if (all_negative) --start;
  std::map<std::string, double> values;
  std::set<std::string> endings;
  for (const std::string& file : files) {
    const char* const first = file.c_str() + start + (file[start] == '+' ? 1 : 0);
    const auto [rest, error] =
        std::from_chars(first, file.c_str() + file.size(), values[file], std::chars_format::fixed);
    if (error != std::errc()) return {};
    // In p_0.tif the point belongs to the ending.
    endings.insert(rest[-1] == '.' ? rest - 1 : rest);
    if (endings.size() > 1) return {};
  }
  std::ranges::stable_sort(files, {}, [&](const std::string& file) { return values[file]; });
  if (all_negative)
    log.warn("the dash in every name is taken for a minus sign, so {} comes first", files[0]);
  Numbers in_order(files.size());
  std::ranges::transform(files, in_order.begin(),
                         [&](const std::string& file) { return values[file]; });
  return in_order;
}

// Of several numbers in the names, the one that mostly rises by 1 and skips the fewest.
Numbers counter_in_names(const std::vector<std::string>& files) {
  std::vector<Numbers> columns;
  for (const std::string& file : files) {
    std::string name = fs::path(file).stem();
    std::ranges::replace_if(
        name, [](unsigned char letter) { return !std::isdigit(letter); }, ' ');
    const auto numbers = split(name, " ");
    if (&file == files.data()) columns.resize(numbers.size());
    if (numbers.size() != columns.size()) return {};
    for (std::size_t i = 0; i < numbers.size(); ++i)
      parse_number(numbers[i], columns[i].emplace_back());
  }
  std::erase_if(columns, [](const Numbers& values) {
    std::size_t single_steps = 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i] <= values[i - 1]) return true;
      single_steps += values[i] == values[i - 1] + 1;
    }
    return 2 * single_steps < values.size();
  });
  if (columns.empty()) return {};
  return std::ranges::min(columns, {},
                          [](const Numbers& values) { return values.back() - values[0]; });
}

// The last number in each name.
std::multiset<double> numbers_of(const Sorted& sorted, std::initializer_list<Kind> kinds) {
  std::multiset<double> numbers;
  for (const Kind kind : kinds) {
    for (const std::string& file : sorted.at(kind)) {
      const std::string stem = fs::path(file).stem();
      if (double number = 0;
          parse_number(stem.substr(stem.find_last_not_of("0123456789") + 1), number))
        numbers.insert(number);
    }
  }
  return numbers;
}

// Each file's place in a series that steps evenly. Empty if none is missing, or if the numbers are
// no such series, as times and rounded angles are not.
std::vector<std::size_t> places_among_gaps(const Numbers& values, const Sorted& sorted) {
  if (values.size() < 3) return {};
  Numbers steps(values.size());
  std::adjacent_difference(values.begin(), values.end(), steps.begin());
  const double step = *std::min_element(steps.begin() + 1, steps.end());
  // Flats and darks may be numbered along with the projections.
  std::multiset<double> others = numbers_of(sorted, {flat, dark});
  if (std::ranges::any_of(values, [&](double value) { return others.contains(value); }))
    others.clear();
  const auto count = static_cast<double>(values.size());
  std::vector<std::size_t> places{0};
  for (std::size_t i = 1; i < values.size(); ++i) {
    const auto between =
        std::distance(others.upper_bound(values[i - 1]), others.lower_bound(values[i]));
    const double stride = steps[i] / step;
    if (!(stride < count && std::abs(stride - std::round(stride)) < 1e-3)) return {};
    places.push_back(places.back() + std::max(std::lround(stride) - between, 1L));
  }
  const std::size_t missing = places.back() + 1 - places.size();
  bool is_rounded = missing > 2;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double even = static_cast<double>(i * places.back()) / (count - 1);
    is_rounded &= std::abs(static_cast<double>(places[i]) - even) < 1;
  }
  return missing == 0 || missing > places.size() || is_rounded ? std::vector<std::size_t>()
                                                               : places;
}

// In ESRF's EDF scans, dark.edf is the mean that was made from darkend0000.edf, which may be a sum.
void pass_over_summed_dark(std::vector<std::string>& darks, const Log& log) {
  const auto name_of = [](const std::string& file) { return fs::path(file).filename().string(); };
  const auto raw = std::ranges::find(darks, "darkend0000.edf", name_of);
  if (raw == darks.end() || std::ranges::count(darks, "dark.edf", name_of) == 0) return;
  log.info("passing over {}, since there is a dark.edf", *raw);
  darks.erase(raw);
}

void warn_of_strangers(const std::vector<std::string>& projections, const Log& log) {
  std::map<std::vector<std::string>, std::vector<std::string>> series;
  for (const std::string& file : projections) series[words_of(file)].push_back(file);
  if (series.size() < 2) return;
  const auto& rarest = std::ranges::min_element(series, {}, [](const auto& each) {
                         return each.second.size();
                       })->second;
  log.warn("the projections have {} kinds of name; {} like {} may not belong", series.size(),
           rarest.size(), rarest[0]);
}

}  // namespace

bool is_one_of_a_series(const fs::path& file) {
  if (std::error_code ignored; !fs::exists(file, ignored)) return false;
  return std::ranges::any_of(
      images_in(fs::absolute(file).parent_path(), {file}),
      [own = words_of(file)](const std::string& other) { return words_of(other) == own; });
}

ScanFiles read_image_scan(const std::vector<std::string>& inputs, const Overrides& overrides,
                          const std::vector<fs::path>& other_uses, const Log& log) {
  ScanFiles scan;
  Sorted sorted;
  std::vector<std::string> files;
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (!fs::is_directory(input, ignored)) {
      files.push_back(input);
      continue;
    }
    sort_folder(input, other_uses, sorted);
    for (const char* name : {"angles.txt", "theta.txt"}) {
      const fs::path list = fs::path(input) / name;
      if (overrides.angles.empty() && scan.angles.empty() && fs::exists(list, ignored))
        scan.read_angles(list, log);
    }
  }
  sort_by_name(files, sorted);
  if (sorted[projection].empty()) {
    fail<FileError>(
        "{}: found no projections; by their names, {} images are flats and {} darks. "
        "Name the projections, with --flats and --darks",
        joined(inputs), sorted[flat].size(), sorted[dark].size());
  }
  warn_of_strangers(sorted[projection], log);
  pass_over_summed_dark(sorted[dark], log);
  Numbers values = order_by_value(sorted[projection], log);
  if (values.empty()) values = counter_in_names(sorted[projection]);
  scan.exposures.projections = scan.open(sorted[projection], log);
  if (scan.exposures.projections->count() == values.size())
    scan.places = places_among_gaps(values, sorted);
  if (overrides.flats.empty()) scan.exposures.flats = scan.open(sorted[flat], log);
  if (overrides.darks.empty()) scan.exposures.darks = scan.open(sorted[dark], log);
  return scan;
}

}  // namespace beamcl::tomo
