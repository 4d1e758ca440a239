// Grey TIFF images, through libtiff.
#include <tiffio.h>

#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/elements.hpp"
#include "base/partition.hpp"
#include "base/text.hpp"
#include "io/formats/image_formats.hpp"

namespace beamcl {
namespace {

// libtiff's view of a file, for one thread. It reports here, and not on the terminal.
class Tiff {
 public:
  explicit Tiff(InputFile file) : file_(std::move(file)) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), std::numeric_limits<int>::max());
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &reason_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
    tiff_ = TIFFClientOpenExt(
        "TIFF", "rm", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<Tiff*>(self)->file_.size(); }, nullptr,
        nullptr, options.get());
    require(tiff_ != nullptr);
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;
  ~Tiff() { TIFFClose(tiff_); }

  TIFF* get() const { return tiff_; }
  const std::string& name() const { return file_.name(); }

  template <class T>
  T field(ttag_t tag, T otherwise) const {
    TIFFGetField(tiff_, tag, &otherwise);
    return otherwise;
  }
  void require(bool success) const {
    if (!success) fail<FileError>("{}: the file is cut short or damaged ({})", name(), reason_);
  }

 private:
  static int keep_message(TIFF*, void* reason, const char*, const char* format, va_list values) {
    if (!reason) return 1;
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    *static_cast<std::string*>(reason) = joined(split(text.data(), "\n"), " ");
    return 1;
  }
  static tmsize_t read(thandle_t handle, void* destination, tmsize_t wanted) {
    Tiff& self = *static_cast<Tiff*>(handle);
    const std::size_t left = self.file_.size() - std::min(self.position_, self.file_.size());
    const std::size_t bytes = std::min(left, static_cast<std::size_t>(wanted));
    try {
      if (bytes > 0) self.file_.read(self.position_, bytes, destination);
    } catch (const std::exception&) {
      return 0;
    }
    self.position_ += bytes;
    return static_cast<tmsize_t>(bytes);
  }
  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    Tiff& self = *static_cast<Tiff*>(handle);
    if (origin == SEEK_CUR) offset += self.position_;
    if (origin == SEEK_END) offset += self.file_.size();
    return self.position_ = offset;
  }

  InputFile file_;
  std::size_t position_ = 0;
  std::string reason_ = "pixels are missing";
  TIFF* tiff_ = nullptr;
};

DType pixel_type(const Tiff& tiff) {
  const auto samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  if (samples != 1 || tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, 1) == PHOTOMETRIC_PALETTE) {
    fail<DataError>("{}: is a colour image, with {}; expected one number a pixel", tiff.name(),
                    samples == 1 ? "a palette" : fmt::format("{} channels", samples));
  }
  const auto bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  if (bits == 1) return DType::uint8;
  const char* kind = format == SAMPLEFORMAT_IEEEFP                                ? "float"
                     : format == SAMPLEFORMAT_INT                                 ? "int"
                     : format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID ? "uint"
                                                                                  : "complex ";
  const std::string type = kind + std::to_string(bits);
  for (int i = 0; i <= static_cast<int>(DType::float64); ++i) {
    if (type == dtype_name(static_cast<DType>(i))) return static_cast<DType>(i);
  }
  fail<DataError>(
      "{}: cannot read the type {}; expected integers of 1, 8, 16, 32 or 64 bits, or "
      "float32 or 64",
      tiff.name(), type);
}

ImageStack describe_page(const Tiff& tiff) {
  const auto method = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (!TIFFIsCODECConfigured(method)) {
    fail<FileError>("{}: libtiff cannot read the compression {}", tiff.name(), method);
  }
  return make_stack(tiff.name(), 1,
                    {tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH, 0),
                     tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH, 0)},
                    pixel_type(tiff));
}

// A strip is a tile as wide as the image.
void read_page(const Tiff& tiff, const ImageStack& page, std::uint8_t* pixels) {
  const std::size_t rows = page.shape[0];
  const std::size_t columns = page.shape[1];
  const std::size_t width = element_bytes(page.dtype);
  const bool tiled = TIFFIsTiled(tiff.get());
  const bool bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1) == 1;
  const std::size_t tile_columns = tiled ? tiff.field(TIFFTAG_TILEWIDTH, 0U) : columns;
  const std::size_t tile_rows =
      tiled ? tiff.field(TIFFTAG_TILELENGTH, 0U)
            : std::min<std::size_t>(tiff.field(TIFFTAG_ROWSPERSTRIP, ~0U), rows);
  constexpr std::size_t largest_spare_tile = 4096;
  tiff.require(tile_rows > 0 && tile_rows <= rows + largest_spare_tile && tile_columns > 0 &&
               tile_columns <= columns + largest_spare_tile);
  const std::size_t row_bytes = bits ? ceil_div(tile_columns, 8) : tile_columns * width;
  std::vector<std::uint8_t> tile(tiled || bits ? tile_rows * row_bytes : 0);
  std::uint32_t index = 0;
  for (std::size_t top = 0; top < rows; top += tile_rows) {
    const std::size_t height = std::min(tile_rows, rows - top);
    for (std::size_t left = 0; left < columns; left += tile_columns) {
      std::uint8_t* corner = pixels + (top * columns + left) * width;
      const auto bytes = static_cast<tmsize_t>((tiled ? tile_rows : height) * row_bytes);
      const auto decode = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      tiff.require(TIFFGetStrileOffset(tiff.get(), index) != 0);
      tiff.require(decode(tiff.get(), index++, tile.empty() ? corner : tile.data(), bytes) ==
                   bytes);
      const std::size_t length = std::min(tile_columns, columns - left);
      for (std::size_t row = 0; row < height && !tile.empty(); ++row) {
        const std::uint8_t* from = &tile[row * row_bytes];
        std::uint8_t* to = corner + row * columns * width;
        if (!bits) std::memcpy(to, from, length * width);
        for (std::size_t i = 0; bits && i < length; ++i) to[i] = from[i / 8] >> (7 - i % 8) & 1;
      }
    }
  }
}

// ImageJ with a large stack, and tifffile on request, give only the first frame a directory. The
// others follow that frame.
std::size_t frames_of_page(const Tiff& tiff, const ImageStack& page) {
  const std::string description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  if (description.starts_with("ImageJ=")) {
    const TextHeader header(tiff.name(), description, "\n", '=');
    const bool is_only = TIFFCurrentDirectory(tiff.get()) == 0 && TIFFLastDirectory(tiff.get());
    return is_only && header.has("images") ? header.number("images") : 1;
  }
  if (description.find("\"truncated\": true") == std::string::npos) return 1;
  try {
    return element_count(nlohmann::json::parse(description).at("shape").get<Shape>()) /
           element_count(page.shape);
  } catch (const nlohmann::json::exception&) {
    fail<FileError>("{}: says that it is a truncated stack, but not of what shape", tiff.name());
  }
}

// Whether an uncompressed page lies in the file as it does in memory.
bool is_in_one_piece(const Tiff& tiff, const ImageStack& page) {
  if (TIFFIsTiled(tiff.get()) || tiff.field<std::uint16_t>(TIFFTAG_FILLORDER, 1) != 1) return false;
  const std::uint64_t first = TIFFGetStrileOffset(tiff.get(), 0);
  std::uint64_t end = first;
  for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(tiff.get()); ++strip) {
    if (TIFFGetStrileOffset(tiff.get(), strip) != end) return false;
    end += TIFFGetStrileByteCount(tiff.get(), strip);
  }
  return first != 0 && end - first == page.frame_bytes();
}

void add_page(ImageStacks& stacks, const InputFile& file, const Tiff& tiff) {
  const ImageStack page = describe_page(tiff);
  const bool plain = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION, 1) == COMPRESSION_NONE &&
                     tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1) > 1;
  if (plain) file.require(0, page.frame_bytes());
  if (const std::size_t frames = plain ? frames_of_page(tiff, page) : 1; frames > 1) {
    add_plain_frames(stacks, make_stack(file.name(), frames, page.shape, page.dtype), file,
                     TIFFGetStrileOffset(tiff.get(), 0), TIFFIsByteSwapped(tiff.get()));
    return;
  }
  const toff_t directory = TIFFCurrentDirOffset(tiff.get());
  stacks.emplace_back(page).read = [file, directory, page](std::size_t, void* pixels) {
    const Tiff own(file);
    if (TIFFCurrentDirOffset(own.get()) != directory) {
      own.require(TIFFSetSubDirectory(own.get(), directory));
    }
    const ImageStack now = describe_page(own);
    own.require(now.shape == page.shape && now.dtype == page.dtype);
    read_page(own, page, static_cast<std::uint8_t*>(pixels));
  };
  if (!plain || !is_in_one_piece(tiff, page)) return;
  stacks.back().read_band =
      plain_bands(page, file, TIFFGetStrileOffset(tiff.get(), 0), TIFFIsByteSwapped(tiff.get()));
}

}  // namespace

void add_tiff_frames(ImageStacks& stacks, const InputFile& file) {
  const Tiff tiff(file);
  while (true) {
    const bool is_picture =
        !(tiff.field(TIFFTAG_SUBFILETYPE, 0U) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
    try {
      if (is_picture) add_page(stacks, file, tiff);
    } catch (const Error& error) {
      stacks.push_back(bad_stack(error.what()));
    }
    if (TIFFLastDirectory(tiff.get())) return;
    tiff.require(TIFFReadDirectory(tiff.get()));
  }
}

}  // namespace beamcl
