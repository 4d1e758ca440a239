#include "io/formats/image_formats.hpp"

#include "base/text.hpp"

namespace beamcl {
namespace {

using namespace std::string_view_literals;

// The signature may follow a user block, whose size is a power of two.
bool is_hdf5(const InputFile& file) {
  for (std::size_t at = 0; at < file.size(); at = std::max<std::size_t>(512, 2 * at)) {
    if (file.text(at, 8) == "\x89HDF\r\n\x1a\n") return true;
    if (file.is_gzip()) break;
  }
  return false;
}

// JSON starts with a brace too.
bool is_edf(const std::string& start) {
  const std::size_t brace = start.find_first_not_of(" \t\r\n");
  if (brace == std::string::npos || start[brace] != '{') return false;
  const std::size_t mark = start.find_first_of("=\"}", brace);
  return mark != std::string::npos && start[mark] == '=';
}

ImageFormat vendor_format(const std::string& start) {
  if (start.starts_with("{") && start.substr(0, 20).find("HEADER_BYTES") != std::string::npos)
    return ImageFormat::smv;
  if (start.starts_with("FORMAT :")) return ImageFormat::bruker;
  if (start.starts_with("MQ1,")) return ImageFormat::merlin;
  if (start.starts_with("ADEPT")) return ImageFormat::ge;
  if (start.starts_with("OD ") && start.find("NHEADER=") != std::string::npos)
    return ImageFormat::oxford;
  const bool is_mar = start.starts_with("\xD2\4\0\0"sv) || start.starts_with("\0\0\4\xD2"sv);
  return is_mar ? ImageFormat::mar345 : ImageFormat::unknown;
}

void add_frames(ImageStacks& stacks, const InputFile& file, ImageFormat format) {
  using Reader = void (*)(ImageStacks&, const InputFile&);
  static const std::map<ImageFormat, Reader> readers{
      {ImageFormat::bruker, add_bruker_frame}, {ImageFormat::cbf, add_cbf_frames},
      {ImageFormat::edf, add_edf_frames},      {ImageFormat::fit2d_mask, add_fit2d_mask},
      {ImageFormat::ge, add_ge_frames},        {ImageFormat::mar345, add_mar345_frame},
      {ImageFormat::npy, add_npy_frames},      {ImageFormat::oxford, add_oxford_frame},
      {ImageFormat::png, add_png_frame},       {ImageFormat::smv, add_smv_frame},
      {ImageFormat::spe, add_spe_frames},      {ImageFormat::tiff, add_tiff_frames},
      {ImageFormat::empad, add_empad_frames},  {ImageFormat::merlin, add_merlin_frames}};
  if (format == ImageFormat::npz) add_npz_frames(stacks, file);
  if (readers.contains(format)) readers.at(format)(stacks, file);
}

}  // namespace

ImageFormat image_format(const InputFile& file) {
  const std::string start = file.text(0, 4096);
  if (start.starts_with("\x93NUMPY")) return ImageFormat::npy;
  if (start.starts_with("PK\3\4")) return ImageFormat::npz;
  if (start.starts_with("M\0\0\0A\0\0\0S\0\0\0K\0\0\0"sv)) return ImageFormat::fit2d_mask;
  for (const std::string_view magic : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(magic)) return ImageFormat::tiff;
  }
  if (lower_case(start.substr(0, 6)) == "###cbf") return ImageFormat::cbf;
  if (start.starts_with("\x89PNG")) return ImageFormat::png;
  if (const ImageFormat format = vendor_format(start); format != ImageFormat::unknown)
    return format;
  if (is_edf(start)) return ImageFormat::edf;
  if (is_hdf5(file)) return ImageFormat::hdf5;
  if (is_empad(file)) return ImageFormat::empad;
  if (is_spe(file)) return ImageFormat::spe;
  if (has_blank_ge_header(file)) return ImageFormat::ge;
  const bool has_section = start.find("--CIF-BINARY-FORMAT-SECTION--") != std::string::npos;
  return has_section ? ImageFormat::cbf : ImageFormat::unknown;
}

ImageStacks open_image_file(const InputFile& file, ImageFormat format) {
  ImageStacks stacks;
  try {
    add_frames(stacks, file, format);
  } catch (const Error& error) {
    if (stacks.empty()) throw;
    stacks.push_back(bad_stack(error.what()));
  }
  if (file.is_cut() && (stacks.empty() || !stacks.back().shape.empty())) {
    stacks.push_back(bad_stack(file.name() + ": the gzip data are cut short"));
  }
  if (!stacks.empty()) return stacks;
  if (file.size() == 0) fail<FileError>("{}: the file is empty", file.name());
  if (format == ImageFormat::hdf5) {
    fail<FileError>("{}: cannot read gzip'd HDF5; unpack it first", file.name());
  }
  if (format != ImageFormat::unknown) fail<DataError>("{}: the file holds no image", file.name());
  fail<FileError>(
      "{}: unknown format; expected HDF5, EDF, TIFF, CBF, .npy, .npz, PNG, a Fit2D mask, or the "
      "format of ADSC, Bruker, EMPAD, GE, mar345, Merlin, Oxford or SPE",
      file.name());
}

}  // namespace beamcl
