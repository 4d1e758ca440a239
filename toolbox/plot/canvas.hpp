// Pixels, boxes and text, to PNG.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace beamcl {

using Rgb = std::array<std::uint8_t, 3>;

struct Box {
  int left;
  int top;
  int width;
  int height;

  int right() const { return left + width; }
  int bottom() const { return top + height; }
};

class Canvas {
 public:
  enum class Align { left, centre, right };
  static constexpr int text_height = 14;
  static constexpr Rgb black{0, 0, 0};
  static constexpr Rgb white{255, 255, 255};

  Canvas(int width, int height);

  // What falls outside the canvas is dropped.
  void fill(Box box, Rgb colour);
  void outline(Box box);
  void line(double x0, double y0, double x1, double y1, Rgb colour);
  static int width_of(const std::string& characters);
  // ASCII only.
  void text(int x, int top, const std::string& characters, Align align);

  std::string png() const;

 private:
  void darken(int x, int y, std::uint8_t coverage);

  int width_;
  int height_;
  std::vector<Rgb> pixels_;
};

}  // namespace beamcl
