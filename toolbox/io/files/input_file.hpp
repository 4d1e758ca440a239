#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace beamcl {

// The bytes of a file, unpacked if it is gzip'd, for any number of threads. It is reopened as
// needed. Copies share it. Failures throw FileError.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::string& name() const;
  std::size_t size() const;
  bool is_gzip() const;
  // Whether its gzip stream stops before its end.
  bool is_cut() const;

  void require(std::size_t offset, std::size_t bytes) const;
  void read(std::size_t offset, std::size_t bytes, void* destination) const;
  // Fewer where the file ends.
  std::string text(std::size_t offset, std::size_t most_bytes) const;
  // The text from `offset` to the end of the first `mark`, or "" if none comes in 16 MiB.
  std::string text_through(std::size_t offset, std::string_view mark) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Whether a zlib or gzip stream is sound and fills `plain` exactly.
bool inflate_exactly(std::span<const std::byte> packed, std::span<std::byte> plain);

}  // namespace beamcl
