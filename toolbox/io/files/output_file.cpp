#include "io/files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <utility>

#include "base/text.hpp"

namespace beamcl {
namespace {

namespace fs = std::filesystem;

// The last link is followed even if its file is yet to be made.
fs::path resolved(fs::path path) {
  constexpr int most_links = 40;
  std::error_code failure;
  for (int link = 0; link < most_links && fs::is_symlink(path, failure); ++link)
    path = path.parent_path() / fs::read_symlink(path, failure);
  const fs::path target = fs::weakly_canonical(fs::absolute(path), failure);
  return failure ? fs::absolute(path) : target;
}

std::string random_digits() {
  return fmt::format("{:08x}", std::random_device()());
}

// Stands for the machine, or container, in which this process's number means this process.
std::string process_space() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::error_code ignored;
  return fmt::format(
      "{:x}", std::hash<std::string>()(host.data() +
                                       fs::read_symlink("/proc/self/ns/pid", ignored).string()));
}

// .beamcl-SPACE-PROCESS-RANDOM.part
std::string new_draft_name() {
  static const std::string space = process_space();
  return fmt::format(".beamcl-{}-{}-{}.part", space, getpid(), random_digits());
}

bool has_dead_writer(const std::string& draft_name) {
  const auto words = split(draft_name, "-");
  pid_t process = 0;
  return words.size() == 4 && words[1] == process_space() && parse_number(words[2], process) &&
         process > 0 && kill(process, 0) != 0 && errno == ESRCH;
}

// Not every file system has modes, or lets a user choose the group.
void copy_mode(const fs::path& from, int descriptor, mode_t more) {
  struct stat earlier {};
  if (stat(from.c_str(), &earlier) != 0) return;
  std::ignore = fchown(descriptor, static_cast<uid_t>(-1), earlier.st_gid);
  fchmod(descriptor, (earlier.st_mode & ACCESSPERMS) | more);
}

std::mutex drafts_mutex;
// Never destroyed: another thread may end the program.
std::set<fs::path>& open_drafts = *new std::set<fs::path>;

}  // namespace

OutputFile::OutputFile(fs::path path, bool may_replace)
    : path_(std::move(path)), target_(resolved(path_)), may_replace_(may_replace) {
  std::error_code ignored;
  const fs::file_status status = fs::status(target_, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    fail<FileError>("{}: is a folder or a device; name a file", path_.string());
  }
  if (fs::is_symlink(target_, ignored))
    fail<FileError>("{}: is a loop of symbolic links", path_.string());
  if (fs::exists(status) && !may_replace) {
    fail<FileError>("{}: already exists; --force replaces it", path_.string());
  }
  if (access((target_.parent_path() / ".").c_str(), W_OK | X_OK) != 0) {
    fail<FileError>("{}: cannot write in {}: {}", path_.string(), target_.parent_path().string(),
                    std::strerror(errno));
  }
}

void require_all_distinct(const std::vector<OutputFile>& outputs,
                          const std::vector<fs::path>& inputs) {
  // A file that exists is known by its number, whatever links lead to it.
  const auto identity = [](const fs::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return resolved(path).string();
    return fmt::format("{} {}", status.st_dev, status.st_ino);
  };
  std::set<std::string> taken;
  for (const fs::path& input : inputs) taken.insert(identity(input));
  for (const OutputFile& output : outputs) {
    if (taken.insert(identity(output.path())).second) continue;
    fail<FileError>("{}: is also an input or another output; choose another name",
                    output.path().string());
  }
}

bool is_hdf5_name(const fs::path& path) {
  static const std::set<std::string> endings{".h5", ".hdf5", ".hdf", ".nxs", ".nx"};
  return endings.contains(lower_case(path.extension()));
}

OutputFile OutputFile::placed(Placing placing) const {
  if (placing == Placing::under_its_name) return *this;
  std::error_code ignored;
  // A draft lies beside the target, and cannot move to another disk.
  fs::path beside = fs::is_symlink(path_, ignored) ? target_ : path_;
  return {beside.replace_extension(".partial" + path_.extension().string()), true};
}

void OutputFile::clear_old_drafts(const Log& log) const {
  using namespace std::chrono_literals;
  std::error_code failure;
  for (fs::directory_iterator entry(target_.parent_path(), failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(".beamcl-") || !name.ends_with(".part")) continue;
    std::error_code gone;
    const auto age = fs::file_time_type::clock::now() - entry->last_write_time(gone);
    if (gone) continue;
    if (has_dead_writer(name) && fs::remove(entry->path(), gone)) {
      log.info("removed {}, which a killed run had left", entry->path().string());
    } else if (age > 10min || split(name, "-").size() != 4) {
      log.warn("{} is the draft of another run; remove it if that run was killed",
               entry->path().string());
    }
  }
}

void OutputFile::write(std::string_view content) const {
  Draft draft(*this);
  draft.append(content);
  draft.publish();
}

void OutputFile::take_from_beside() const {
  const fs::path beside = placed(Placing::beside_the_earlier).target_;
  std::error_code failure;
  if (const auto earlier = fs::status(target_, failure); !failure)
    fs::permissions(beside, earlier.permissions(), failure);
  fs::rename(beside, target_, failure);
  if (failure) fail<FileError>("{}: cannot write: {}", path_.string(), failure.message());
}

void publish_together(Draft& draft, const std::vector<std::pair<OutputFile, std::string>>& others) {
  std::vector<std::pair<fs::path, std::optional<std::string>>> replaced;
  try {
    for (const auto& [file, content] : others) {
      std::optional<std::string> earlier;
      if (std::ifstream stream{file.path(), std::ios::binary})
        earlier.emplace(std::istreambuf_iterator<char>(stream), std::istreambuf_iterator<char>());
      file.write(content);
      replaced.emplace_back(file.path(), earlier);
    }
    draft.publish();
  } catch (const FileError&) {
    for (const auto& [path, earlier] : replaced) {
      if (earlier) OutputFile(path, true).write(*earlier);
      if (!earlier) unlink(path.c_str());
    }
    throw;
  }
}

void OutputFile::remove_if_replacing() const {
  std::error_code failure;
  if (may_replace_) fs::remove(target_, failure);
  if (failure) fail<FileError>("{}: cannot remove: {}", path_.string(), failure.message());
}

Draft::Draft(const OutputFile& output)
    : output_(output),
      path_(output.target_.parent_path() / new_draft_name()),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) check(errno);
  copy_mode(output.target_, descriptor_, S_IRUSR | S_IWUSR);
  const std::lock_guard lock(drafts_mutex);
  open_drafts.insert(path_);
}

void Draft::remove_all() {
  const std::lock_guard lock(drafts_mutex);
  for (const fs::path& path : open_drafts) unlink(path.c_str());
}

Draft::~Draft() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!published_) unlink(path_.c_str());
  const std::lock_guard lock(drafts_mutex);
  open_drafts.erase(path_);
}

std::string Draft::failure() const {
  return output_.path_.string() + ": cannot write";
}

void Draft::check(int error) const {
  if (error != 0) fail<FileError>("{}: {}", failure(), std::strerror(error));
}

void Draft::append(std::string_view bytes) {
  overwrite(appended_, bytes);
  appended_ += bytes.size();
}

void Draft::overwrite(std::size_t offset, std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (written >= 0) done += static_cast<std::size_t>(written);
    if (written < 0 && errno != EINTR) check(errno);
  }
}

void Draft::reserve(std::size_t offset, std::size_t bytes) const {
  int error = EINTR;
  while (error == EINTR) {
    error = posix_fallocate(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes));
  }
  // Some file systems cannot promise space.
  if (error != EINVAL && error != EOPNOTSUPP) check(error);
}

void Draft::require_room(std::uint64_t bytes) const {
  std::error_code unknown;
  const fs::space_info space = fs::space(path_, unknown);
  if (unknown || space.capacity == 0 || space.free >= bytes) return;
  fail<FileError>("{}: it takes {}, and the disk has {} free", failure(), size_text(bytes),
                  size_text(space.free));
}

void Draft::start_flush() const {
#ifdef SYNC_FILE_RANGE_WRITE
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

std::string Draft::publish(Placing placing) {
  copy_mode(output_.target_, descriptor_, 0);
  output_ = output_.placed(placing);
  if (fsync(descriptor_) != 0 && errno != EINVAL) check(errno);
  if (close(std::exchange(descriptor_, -1)) != 0) check(errno);
  std::error_code ignored;
  // If another program wrote the output meanwhile, both are kept.
  const bool is_taken = !output_.may_replace_ && fs::exists(output_.target_, ignored);
  const std::string name = output_.target_.string() + (is_taken ? "." + random_digits() : "");
  if (std::rename(path_.c_str(), name.c_str()) != 0) check(errno);
  published_ = true;
  if (!is_taken) return output_.path_;
  fail<FileError>("{}: appeared during the run, so the result is in {}", output_.path_.string(),
                  name);
}

}  // namespace beamcl
