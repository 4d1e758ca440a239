// Grey PNG images, as masks are drawn, through libpng. The values are those stored, with no gamma.
#include <png.h>

#include <cstring>

#include "base/elements.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/stored_bytes.hpp"

namespace beamcl {
namespace {

// libpng is built with unwind tables, so an exception may leave its handlers.
class PngReader {
 public:
  explicit PngReader(const InputFile& file)
      : file_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, refuse,
                                    [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  // Palettes become colours, and narrow samples bytes.
  template <class T>
  void read_grey(const Shape& shape, T* pixels) {
    if (!info_) throw std::bad_alloc();
    png_set_read_fn(png_, this, read);
    png_read_png(png_, info_, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, nullptr);
    const std::size_t channels = png_get_channels(png_, info_);
    if (png_get_image_height(png_, info_) != shape[0] ||
        png_get_rowbytes(png_, info_) != shape[1] * channels * sizeof(T))
      fail<FileError>("{}: has changed", file_.name());
    std::optional<T> alpha;
    for (std::size_t i = 0; i < element_count(shape); ++i) {
      std::array<T, 4> own{};
      std::memcpy(own.data(),
                  png_get_rows(png_, info_)[i / shape[1]] + i % shape[1] * channels * sizeof(T),
                  channels * sizeof(T));
      if (channels > 2 && (own[1] != own[0] || own[2] != own[0]))
        fail<DataError>("{}: is a colour image; save it in shades of grey", file_.name());
      if (channels % 2 == 0 && alpha.value_or(own[channels - 1]) != own[channels - 1])
        fail<DataError>("{}: is partly transparent; save it without transparency", file_.name());
      alpha = own[channels - 1];
      pixels[i] = own[0];
    }
  }

 private:
  [[noreturn]] static void refuse(png_structp png, const char* reason) {
    fail<FileError>("{}: the file is cut short or damaged ({})",
                    static_cast<PngReader*>(png_get_error_ptr(png))->file_.name(), reason);
  }
  static void read(png_structp png, png_bytep target, std::size_t bytes) {
    PngReader& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    self.file_.read(std::exchange(self.position_, self.position_ + bytes), bytes, target);
  }

  InputFile file_;
  std::size_t position_ = 0;
  png_structp png_;
  png_infop info_;
};

}  // namespace

void add_png_frame(ImageStacks& stacks, const InputFile& file) {
  constexpr std::size_t best_pixels_in_a_byte = 8 * std::size_t{1032};
  const Shape shape{number_at<std::uint32_t>(file, 20, true),
                    number_at<std::uint32_t>(file, 16, true)};
  const bool is_wide = number_at<std::uint8_t>(file, 24) == 16;
  ImageStack stack = make_stack(file.name(), 1, shape, is_wide ? DType::uint16 : DType::uint8);
  file.require(0, element_count(shape) / best_pixels_in_a_byte);
  stack.read = [=](std::size_t, void* pixels) {
    is_wide ? PngReader(file).read_grey(shape, static_cast<std::uint16_t*>(pixels))
            : PngReader(file).read_grey(shape, static_cast<std::uint8_t*>(pixels));
  };
  stacks.push_back(stack);
}

}  // namespace beamcl
