#include "io/files/input_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <atomic>
#include <climits>
#include <cstring>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "io/files/kept_open.hpp"

namespace beamcl {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b\x08";
constexpr std::size_t window_bytes = std::size_t{16} << 20;
// A bookmark takes 40 KB, too much to keep for each of very many single images.
constexpr std::size_t first_bookmark = 6 * window_bytes;
// Past both it is taken for a bomb. Frames with photons in them pack far less well.
constexpr std::size_t most_unpacked_freely = std::size_t{2} << 30;
constexpr std::size_t most_gzip_ratio = 500;

class Descriptor {
 public:
  explicit Descriptor(const std::string& name)
      : name_(name), number_(open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ < 0) fail<FileError>("{}: {}", name, std::strerror(errno));
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  // Gives fewer bytes where the file ends.
  std::size_t read(std::size_t offset, std::size_t bytes, void* destination) const {
    std::size_t done = 0;
    while (done < bytes) {
      const ssize_t got = pread(number_, static_cast<char*>(destination) + done, bytes - done,
                                static_cast<off_t>(offset + done));
      if (got == 0) break;
      if (got > 0) done += static_cast<std::size_t>(got);
      if (got < 0 && errno != EINTR) {
        fail<FileError>("{}: cannot read: {}", name_, std::strerror(errno));
      }
    }
    return done;
  }
  std::string text(std::size_t offset, std::size_t most_bytes) const {
    std::string bytes(most_bytes, '\0');
    bytes.resize(read(offset, most_bytes, bytes.data()));
    return bytes;
  }

 private:
  std::string name_;
  int number_;
};

// A place in a compressed stream.
struct Inflater {
  Inflater() {
    constexpr int zlib_or_gzip = 32 + MAX_WBITS;
    if (inflateInit2(&stream, zlib_or_gzip) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater& other) : packed_offset(other.packed_offset), ended(other.ended) {
    if (inflateCopy(&stream, const_cast<z_stream*>(&other.stream)) != Z_OK) throw std::bad_alloc();
  }
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream); }

  z_stream stream{};
  std::size_t packed_offset = 0;
  bool ended = false;
};

// The part of a gzip file that a thread unpacked last.
struct Window {
  std::uint64_t file = 0;
  std::size_t start = 0;
  std::size_t size = 0;
  std::unique_ptr<Inflater> inflater;
  std::unique_ptr<Bytef[]> bytes{new Bytef[window_bytes]};

  std::size_t end() const { return start + size; }

  void advance(const Descriptor& packed, const std::string& name) {
    const std::uint64_t own_file = std::exchange(file, 0);
    z_stream& stream = inflater->stream;
    stream.next_out = bytes.get();
    stream.avail_out = window_bytes;
    while (stream.avail_out > 0 && !inflater->ended) {
      const std::string input = packed.text(inflater->packed_offset, 1 << 16);
      stream.next_in = reinterpret_cast<const Bytef*>(input.data());
      stream.avail_in = static_cast<uInt>(input.size());
      const int status = inflate(&stream, Z_NO_FLUSH);
      inflater->packed_offset += input.size() - stream.avail_in;
      if (status == Z_BUF_ERROR) break;
      if (status == Z_STREAM_END) {
        // Joined gzip files make one.
        inflater->ended = packed.text(inflater->packed_offset, gzip_magic.size()) != gzip_magic;
        inflateReset(&stream);
      } else if (status != Z_OK) {
        fail<FileError>("{}: the gzip data are damaged ({})", name, stream.msg ? stream.msg : "");
      }
    }
    start = end();
    size = window_bytes - stream.avail_out;
    file = own_file;
  }
};

std::atomic<std::uint64_t> files_made = 0;

}  // namespace

struct InputFile::State {
  std::string name;
  std::uint64_t number = ++files_made;
  std::size_t size = 0;
  bool is_gzip = false;
  bool is_cut = false;
  // By unpacked offset.
  std::map<std::size_t, Inflater> bookmarks;
  KeptOpen<Descriptor, 64> kept;

  std::shared_ptr<Descriptor> descriptor() const {
    return kept.get([&] { return std::make_shared<Descriptor>(name); });
  }

  // This thread's window, moved to hold `offset` or else the end of the stream.
  const Window& window_at(std::size_t offset) const {
    thread_local Window window;
    const auto after = bookmarks.upper_bound(offset);
    const auto* bookmark = after == bookmarks.begin() ? nullptr : &*std::prev(after);
    const std::size_t restart = bookmark ? bookmark->first : 0;
    if (window.file != number || window.start > offset || window.end() < restart) {
      window.inflater =
          bookmark ? std::make_unique<Inflater>(bookmark->second) : std::make_unique<Inflater>();
      window.file = number;
      window.start = restart;
      window.size = 0;
    }
    while (window.end() <= offset) {
      window.advance(*descriptor(), name);
      if (window.size < window_bytes) break;
    }
    return window;
  }

  // Only unpacking all of a stream gives its size and tests its checksum.
  void measure_gzip() {
    for (size = 0;;) {
      const Window& window = window_at(size);
      size = window.end();
      is_cut = !window.inflater->ended;
      if (window.size < window_bytes) return;
      if (size > most_unpacked_freely && size / most_gzip_ratio > window.inflater->packed_offset) {
        fail<FileError>(
            "{}: unpacks to more than {} times its size, and to more than {}; if that is right, "
            "unpack it first",
            name, most_gzip_ratio, size_text(most_unpacked_freely));
      }
      if (size >= first_bookmark) bookmarks.emplace(size, *window.inflater);
    }
  }

  std::size_t read_gzip(std::size_t offset, std::size_t bytes, char* destination) const {
    std::size_t done = 0;
    while (done < bytes) {
      const std::size_t next = offset + done;
      const Window& window = window_at(next);
      if (window.end() <= next) break;
      const std::size_t part = std::min(bytes - done, window.end() - next);
      std::memcpy(destination + done, window.bytes.get() + (next - window.start), part);
      done += part;
    }
    return done;
  }
};

InputFile::InputFile(const std::filesystem::path& path) : state_(new State{path.string()}) {
  const auto descriptor = state_->descriptor();
  if (std::filesystem::is_directory(path)) fail<FileError>("{}: is a folder", name());
  std::error_code failure;
  state_->size = std::filesystem::file_size(path, failure);
  if (failure) fail<FileError>("{}: is not an ordinary file", name());
  state_->is_gzip = descriptor->text(0, gzip_magic.size()) == gzip_magic;
  if (state_->is_gzip) state_->measure_gzip();
}

const std::string& InputFile::name() const {
  return state_->name;
}

std::size_t InputFile::size() const {
  return state_->size;
}

bool InputFile::is_gzip() const {
  return state_->is_gzip;
}

bool InputFile::is_cut() const {
  return state_->is_cut;
}

void InputFile::require(std::size_t offset, std::size_t bytes) const {
  if (offset <= size() && bytes <= size() - offset) return;
  fail<FileError>("{}: the file is cut short: {} of {} bytes", name(), size(), offset + bytes);
}

void InputFile::read(std::size_t offset, std::size_t bytes, void* destination) const {
  require(offset, bytes);
  const std::size_t got = is_gzip()
                              ? state_->read_gzip(offset, bytes, static_cast<char*>(destination))
                              : state_->descriptor()->read(offset, bytes, destination);
  if (got < bytes) fail<FileError>("{}: the file has shrunk since it was opened", name());
}

std::string InputFile::text(std::size_t offset, std::size_t most_bytes) const {
  if (offset >= size()) return "";
  std::string bytes(std::min(most_bytes, size() - offset), '\0');
  read(offset, bytes.size(), bytes.data());
  return bytes;
}

std::string InputFile::text_through(std::size_t offset, std::string_view mark) const {
  for (std::size_t length = 4096; length <= std::size_t{16} << 20; length *= 4) {
    const std::string bytes = text(offset, length);
    const std::size_t found = bytes.find(mark);
    if (found != std::string::npos) return bytes.substr(0, found + mark.size());
    if (bytes.size() < length) break;
  }
  return "";
}

bool inflate_exactly(std::span<const std::byte> packed, std::span<std::byte> plain) {
  if (packed.size() > UINT_MAX || plain.size() > UINT_MAX) return false;
  Inflater inflater;
  z_stream& stream = inflater.stream;
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_out = static_cast<uInt>(plain.size());
  return inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
}

}  // namespace beamcl
