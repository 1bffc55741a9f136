#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "causalgan/image/figures/fonts.h"

namespace causalgan {
namespace {

using FontPattern = std::unique_ptr<FcPattern, void (*)(FcPattern*)>;

/// The installed font that is nearest to DejaVu Sans among those that have the character.
FontPattern font_with(char32_t code) {
  const std::string name = "DejaVu Sans:scalable=true:color=false";
  const FontPattern wanted(FcNameParse(reinterpret_cast<const FcChar8*>(name.c_str())),
                           FcPatternDestroy);
  const std::unique_ptr<FcCharSet, void (*)(FcCharSet*)> needed(FcCharSetCreate(),
                                                                FcCharSetDestroy);
  FcCharSetAddChar(needed.get(), code);
  FcPatternAddCharSet(wanted.get(), FC_CHARSET, needed.get());
  FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
  FcDefaultSubstitute(wanted.get());
  FcResult result = FcResultNoMatch;
  return {FcFontMatch(nullptr, wanted.get(), &result), FcPatternDestroy};
}

std::optional<Glyph> render_glyph(char32_t code) {
  constexpr int kPixels = 16;
  const FontPattern font = font_with(code);
  FcChar8* file = nullptr;
  FT_Library library = nullptr;
  if (!font || FcPatternGetString(font.get(), FC_FILE, 0, &file) != FcResultMatch ||
      FT_Init_FreeType(&library) != 0)
    return std::nullopt;
  // Closing the library closes the face too.
  const std::unique_ptr<FT_LibraryRec_, FT_Error (*)(FT_Library)> owner(library, FT_Done_FreeType);
  int index = 0;
  FcPatternGetInteger(font.get(), FC_INDEX, 0, &index);
  FT_Face face = nullptr;
  if (FT_New_Face(library, reinterpret_cast<const char*>(file), index, &face) != 0 ||
      FT_Get_Char_Index(face, code) == 0 || FT_Set_Pixel_Sizes(face, 0, kPixels) != 0 ||
      FT_Load_Char(face, code, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP) != 0)
    return std::nullopt;
  const FT_Bitmap& bitmap = face->glyph->bitmap;
  Glyph glyph{face->glyph->bitmap_left,
              face->glyph->bitmap_top,
              static_cast<int>(bitmap.width),
              static_cast<int>(face->glyph->advance.x / 64),
              {}};
  for (std::ptrdiff_t y = 0; std::cmp_less(y, bitmap.rows); ++y) {
    const unsigned char* row = bitmap.buffer + y * bitmap.pitch;
    glyph.overlap.insert(glyph.overlap.end(), row, row + bitmap.width);
  }
  return glyph;
}

}  // namespace

const Glyph* find_glyph(char32_t code) {
  static std::mutex mutex;
  static std::map<char32_t, std::optional<Glyph>> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(code)) known[code] = render_glyph(code);
  const std::optional<Glyph>& glyph = known[code];
  return glyph ? &*glyph : nullptr;
}

}  // namespace causalgan
