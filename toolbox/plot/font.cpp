#include "plot/font.hpp"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <memory>

#include "base/text.hpp"

asm(".pushsection .rodata\n"
    "beamcl_font: .incbin \"" BEAMCL_FONT_FILE
    "\"\n"
    "beamcl_font_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const FT_Byte beamcl_font[], beamcl_font_end[];

namespace beamcl {
namespace {

constexpr int font_pixels = 16;

void check_font(FT_Error error) {
  if (error != 0) fail<Error>("cannot draw text: FreeType gives error {}", error);
}

std::vector<Glyph> printable_glyphs() {
  FT_Library library = nullptr;
  check_font(FT_Init_FreeType(&library));
  const std::unique_ptr<FT_LibraryRec_, FT_Error (*)(FT_Library)> owner(library, FT_Done_FreeType);
  FT_Face face = nullptr;
  const auto bytes = reinterpret_cast<std::intptr_t>(beamcl_font_end) -
                     reinterpret_cast<std::intptr_t>(beamcl_font);
  check_font(FT_New_Memory_Face(library, beamcl_font, bytes, 0, &face));
  check_font(FT_Set_Pixel_Sizes(face, 0, font_pixels));
  std::vector<Glyph> glyphs;
  for (FT_ULong character = ' '; character <= '~'; ++character) {
    check_font(FT_Load_Char(face, character, FT_LOAD_RENDER));
    const FT_GlyphSlotRec& drawn = *face->glyph;
    const FT_Bitmap& bitmap = drawn.bitmap;
    Glyph glyph{drawn.bitmap_left, drawn.bitmap_top, static_cast<int>(bitmap.width),
                static_cast<int>(drawn.advance.x / 64)};
    for (std::ptrdiff_t row = 0; row < bitmap.rows; ++row) {
      const unsigned char* first = bitmap.buffer + row * bitmap.pitch;
      glyph.coverage.insert(glyph.coverage.end(), first, first + bitmap.width);
    }
    glyphs.push_back(std::move(glyph));
  }
  return glyphs;
}

}  // namespace

const Glyph& glyph_of(char character) {
  static const std::vector<Glyph> glyphs = printable_glyphs();
  return glyphs[(character >= ' ' && character <= '~' ? character : '?') - ' '];
}

}  // namespace beamcl
