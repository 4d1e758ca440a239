#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace beamcl {

// A file that appears whole under its name, or not at all.
class OutputFile {
 public:
  // Throws FileError now, before any work, if writing is bound to fail or is not allowed.
  OutputFile(std::filesystem::path path, bool may_replace);

  const std::filesystem::path& path() const { return path_; }
  // Throws FileError if this is one of `others` under any name.
  void require_distinct_from(const std::vector<std::filesystem::path>& others) const;
  void write(std::string_view content) const;

 private:
  std::filesystem::path path_;
  // The path behind any symbolic links.
  std::filesystem::path target_;
  bool may_replace_;
};

}  // namespace beamcl
