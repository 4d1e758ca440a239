#include "io/files/text_file.hpp"

#include <iconv.h>

#include <fstream>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/series/array_file.hpp"

namespace beamcl {
namespace {

constexpr std::size_t largest_text = std::size_t{64} << 20;

// As UTF-8; empty if it is not in that encoding. A file that is still growing may end inside a
// character.
std::optional<std::string> recoded(std::string bytes, const char* encoding) {
  std::string text(2 * bytes.size(), '\0');
  char* source = bytes.data();
  char* target = text.data();
  std::size_t source_left = bytes.size();
  std::size_t target_left = text.size();
  const iconv_t decoder = iconv_open("UTF-8", encoding);
  const bool is_decoded =
      iconv(decoder, &source, &source_left, &target, &target_left) == 0 || errno == EINVAL;
  iconv_close(decoder);
  text.resize(text.size() - target_left);
  return is_decoded ? std::optional(text) : std::nullopt;
}

std::string plain(std::string_view text) {
  static const std::vector<std::pair<std::string_view, std::string_view>> stand_ins{
      {"\r\n", "\n"},  {"\r", "\n"},    {"\uFEFF", ""},   {"\x1A", ""},    {"\u200B", ""},
      {"\u00A0", " "}, {"\u2212", "-"}, {"\u201C", "\""}, {"\u201D", "\""}};
  std::string result;
  while (!text.empty()) {
    const auto found = std::find_if(stand_ins.begin(), stand_ins.end(),
                                    [&](const auto& pair) { return text.starts_with(pair.first); });
    result += found == stand_ins.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == stand_ins.end() ? 1 : found->first.size());
  }
  return result;
}

}  // namespace

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  require_readable_file(path);
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char letter = 0; text.size() <= largest_text && file.get(letter);) text += letter;
  if (text.size() > largest_text) {
    fail<FileError>("{}: expected a text file of at most {}", path.string(),
                    size_text(largest_text));
  }
  const auto decoded =
      text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ? recoded(text, "UTF-16") : text;
  if (!decoded || decoded->find('\0') != std::string::npos)
    fail<FileError>("{}: expected a text file; if it is one, save it as UTF-8", path.string());
  std::vector<std::string> lines(1);
  for (const char letter : plain(*decoded)) {
    if (letter == '\n') {
      lines.emplace_back();
    } else {
      lines.back() += letter;
    }
  }
  return lines;
}

bool is_utf8(std::string text) {
  return recoded(std::move(text), "UTF-8").has_value();
}

}  // namespace beamcl
