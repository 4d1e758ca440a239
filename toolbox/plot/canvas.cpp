#include "plot/canvas.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "plot/font.hpp"

namespace beamcl {

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, white) {}

void Canvas::fill(Box box, Rgb colour) {
  for (int y = std::max(box.top, 0); y < std::min(box.bottom(), height_); ++y) {
    for (int x = std::max(box.left, 0); x < std::min(box.right(), width_); ++x) {
      pixels_[static_cast<std::size_t>(y) * width_ + x] = colour;
    }
  }
}

void Canvas::outline(Box box) {
  fill({box.left - 1, box.top - 1, box.width + 2, 1}, black);
  fill({box.left - 1, box.bottom(), box.width + 2, 1}, black);
  fill({box.left - 1, box.top, 1, box.height}, black);
  fill({box.right(), box.top, 1, box.height}, black);
}

void Canvas::line(double x0, double y0, double x1, double y1, Rgb colour) {
  const int steps = 1 + static_cast<int>(std::hypot(x1 - x0, y1 - y0));
  for (int step = 0; step <= steps; ++step) {
    const double along = static_cast<double>(step) / steps;
    fill({static_cast<int>(std::lerp(x0, x1, along)) - 1,
          static_cast<int>(std::lerp(y0, y1, along)) - 1, 2, 2},
         colour);
  }
}

int Canvas::width_of(const std::string& characters) {
  int width = 0;
  for (const char character : characters) width += glyph_of(character).advance;
  return width;
}

void Canvas::text(int x, int top, const std::string& characters, Align align) {
  int pen = x - width_of(characters) * static_cast<int>(align) / 2;
  for (const char character : characters) {
    const Glyph& glyph = glyph_of(character);
    for (int i = 0; i < static_cast<int>(glyph.coverage.size()); ++i) {
      darken(pen + glyph.left + i % glyph.width,
             top + text_height - 1 - glyph.top + i / glyph.width, glyph.coverage[i]);
    }
    pen += glyph.advance;
  }
}

void Canvas::darken(int x, int y, std::uint8_t coverage) {
  if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
  for (std::uint8_t& part : pixels_[static_cast<std::size_t>(y) * width_ + x])
    part = static_cast<std::uint8_t>(part * (255 - coverage) / 255);
}

std::string Canvas::png() const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width_);
  image.height = static_cast<png_uint_32>(height_);
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = 2 * pixels_.size() * sizeof(Rgb) + 1024;
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    fail<FileError>("cannot encode a PNG: {}", image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace beamcl
