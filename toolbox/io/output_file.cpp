#include "output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "text.hpp"

namespace beamcl {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code failure;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), failure);
  return failure ? fs::absolute(path) : target;
}

// Returns 0, or the system's error.
int write_new_file(const fs::path& path, std::string_view content) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  int error = 0;
  while (!content.empty() && error == 0) {
    const ssize_t written = ::write(file, content.data(), content.size());
    if (written >= 0) content.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (error == 0 && fsync(file) != 0 && errno != EINVAL) error = errno;
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

}  // namespace

OutputFile::OutputFile(fs::path path, bool may_replace)
    : path_(std::move(path)), target_(resolved(path_)), may_replace_(may_replace) {
  std::error_code ignored;
  const fs::file_status status = fs::status(target_, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    fail<FileError>("{}: is a folder or a device; name a file", path_.string());
  }
  if (fs::exists(status) && !may_replace) {
    fail<FileError>("{}: already exists; --force replaces it", path_.string());
  }
  if (access((target_.parent_path() / ".").c_str(), W_OK | X_OK) != 0) {
    fail<FileError>("{}: cannot write in {}: {}", path_.string(), target_.parent_path().string(),
                    std::strerror(errno));
  }
}

void OutputFile::require_distinct_from(const std::vector<fs::path>& others) const {
  for (const fs::path& other : others) {
    std::error_code ignored;
    if (resolved(other) != target_ && !fs::equivalent(other, target_, ignored)) continue;
    fail<FileError>("{}: is also an input or another output; choose another name", path_.string());
  }
}

void OutputFile::write(std::string_view content) const {
  const auto unique = std::random_device()();
  const fs::path draft = target_.parent_path() / fmt::format(".beamcl-{:08x}.part", unique);
  int error = write_new_file(draft, content);
  std::error_code ignored;
  if (error == 0 && !may_replace_ && fs::exists(target_, ignored)) {
    // Another program wrote it meanwhile: keep both.
    const fs::path spare = fmt::format("{}.{:08x}", target_.string(), unique);
    fs::rename(draft, spare);
    fail<FileError>("{}: appeared during the run, so the result is in {}", path_.string(),
                    spare.string());
  }
  if (error == 0 && std::rename(draft.c_str(), target_.c_str()) != 0) error = errno;
  if (error == 0) return;
  fs::remove(draft, ignored);
  fail<FileError>("{}: cannot write: {}", path_.string(), std::strerror(error));
}

}  // namespace beamcl
