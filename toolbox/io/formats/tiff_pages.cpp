#include "io/formats/tiff_pages.hpp"

#include <tiffio.h>

#include <cstdio>
#include <memory>

#include "base/text.hpp"

namespace beamcl {
namespace {

// libtiff's view of a string.
struct TiffInMemory {
  static TiffInMemory& of(thandle_t handle) { return *static_cast<TiffInMemory*>(handle); }

  static tmsize_t read(thandle_t handle, void* destination, tmsize_t size) {
    auto& [bytes, position] = of(handle);
    const std::size_t got =
        bytes.copy(static_cast<char*>(destination), size, std::min(position, bytes.size()));
    position += got;
    return static_cast<tmsize_t>(got);
  }
  static tmsize_t write(thandle_t handle, void* source, tmsize_t size) {
    auto& [bytes, position] = of(handle);
    bytes.resize(std::max(bytes.size(), position));
    bytes.replace(position, size, static_cast<const char*>(source), size);
    position += size;
    return size;
  }
  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    auto& [bytes, position] = of(handle);
    return position = offset + (origin == SEEK_CUR   ? position
                                : origin == SEEK_END ? bytes.size()
                                                     : 0);
  }
  static toff_t size(thandle_t handle) { return of(handle).bytes.size(); }

  std::string bytes;
  std::size_t position = 0;
};

}  // namespace

std::string encode_tiff(const std::vector<TiffPage>& pages, const std::array<double, 2>& pixel,
                        const std::string& note) {
  TiffInMemory file;
  const bool is_big = pages.size() * pages.at(0).image.bytes() > UINT32_MAX / 2;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(
      TIFFClientOpen(
          "TIFF", is_big ? "w8" : "w", &file, TiffInMemory::read, TiffInMemory::write,
          TiffInMemory::seek, [](thandle_t) { return 0; }, TiffInMemory::size, nullptr, nullptr),
      TIFFClose);
  if (!tiff) throw std::bad_alloc();
  for (auto [name, image] : pages) {
    const auto rows = static_cast<std::uint32_t>(image.shape()[0]);
    for (const auto& [tag, value] : std::initializer_list<std::pair<ttag_t, std::uint32_t>>{
             {TIFFTAG_IMAGEWIDTH, image.shape()[1]},
             {TIFFTAG_IMAGELENGTH, rows},
             {TIFFTAG_ROWSPERSTRIP, rows},
             {TIFFTAG_BITSPERSAMPLE, 32},
             {TIFFTAG_SAMPLESPERPIXEL, 1},
             {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
             {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
             {TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER}})
      TIFFSetField(tiff.get(), tag, value);
    TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, 0.01 / pixel[0]);
    TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, 0.01 / pixel[1]);
    TIFFSetField(tiff.get(), TIFFTAG_PAGENAME, name.c_str());
    if (!note.empty()) TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, note.c_str());
    if (TIFFWriteEncodedStrip(tiff.get(), 0, image.data(), static_cast<tmsize_t>(image.bytes())) <
            0 ||
        TIFFWriteDirectory(tiff.get()) == 0)
      fail<FileError>("cannot make a TIFF of the {}", name);
  }
  tiff.reset();
  return std::move(file.bytes);
}

}  // namespace beamcl
