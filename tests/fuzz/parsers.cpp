// libFuzzer's entry for the parser that $BEAMCL_FUZZ names. Any Error is a proper answer.
#include <fstream>

#include "base/elements.hpp"
#include "io/files/number_list.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/mat.hpp"
#include "io/formats/npy.hpp"
#include "io/formats/poni.hpp"
#include "io/formats/ray_file.hpp"
#include "io/formats/spline_file.hpp"
#include "io/hdf5/bitshuffle.hpp"
#include "io/series/array_file.hpp"
#include "io/stream/stream_messages.hpp"
#include "physics/detector/distortion.hpp"

namespace beamcl::fuzz {
namespace {

// Compressed data may rightly unpack to more. That only slows the search.
constexpr std::size_t most_unpacked = 1 << 22;

// In the current folder, which is this process's own.
std::string saved(std::string_view bytes, const std::string& name = "input") {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

void read_frames(const InputFile& file, ImageFormat format) {
  for (const ImageStack& stack : open_image_file(file, format)) {
    if (stack.shape.empty() || stack.count == 0 || stack.frame_bytes() > most_unpacked) continue;
    std::vector<std::byte> pixels(stack.frame_bytes());
    stack.read(stack.count - 1, pixels.data());
    if (stack.read_band) stack.read_band({0, 1}, {stack.shape[0] - 1, 1}, pixels.data());
  }
}

void parse_npy(std::string_view bytes) {
  const InputFile file(saved(bytes));
  read_npy(file);
  map_npy(file.name());
  read_frames(file, ImageFormat::npy);
}

void parse_shadow(std::string_view bytes) {
  // HDF5 is parsed by its own library.
  if (bytes.find("\x89HDF") == std::string_view::npos) read_ray_files({saved(bytes)});
}

void parse_spline(std::string_view bytes) {
  Distortion::from({{"spline", read_spline_file(saved(bytes))}}, {9, 12})
      .value()
      .area_factors({true, false});
}

// The header, a zero byte, and the values.
void parse_cfl(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  saved(bytes.substr(0, end), "input.hdr");
  read_array_file(saved(bytes.substr(std::min(end + 1, bytes.size())), "input.cfl"));
}

// A byte for the element's size, and the chunk.
void parse_bitshuffle(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::size_t width = std::size_t{1} << (static_cast<unsigned char>(bytes[0]) % 5U);
  const auto chunk = std::as_bytes(std::span(bytes).subspan(1));
  const BitshuffleHeader header("chunk", chunk);
  if (header.plain_bytes > most_unpacked) return;
  std::vector<std::byte> plain(header.plain_bytes);
  decode_bitshuffle(BlockCodec::lz4, "chunk", chunk, width, plain);
  std::vector<std::uint32_t> offsets(
      ceil_div(plain.size() / width / 8 * 8 * width, header.block_bytes) + 1);
  find_bitshuffle_blocks("chunk", chunk, width, plain.size(), offsets);
}

void parse_stream(std::string_view bytes) {
  const StreamMessage message = StreamMessage::parse(std::as_bytes(std::span(bytes)), "");
  const auto* const sent = std::get_if<SeriesImage>(&message.content);
  if (!sent || sent->image.plain_bytes() > most_unpacked) return;
  std::vector<std::byte> pixels(sent->image.plain_bytes());
  sent->image.has_usual_blocks();
  sent->image.decode("frame", pixels.data());
}

using Parser = std::function<void(std::string_view)>;

Parser image_parser(ImageFormat format) {
  return [format](std::string_view bytes) { read_frames(InputFile(saved(bytes)), format); };
}

Parser chosen_parser() {
  const std::map<std::string, Parser> parsers{
      {"bitshuffle", parse_bitshuffle},
      {"bruker", image_parser(ImageFormat::bruker)},
      {"cbf", image_parser(ImageFormat::cbf)},
      {"cfl", parse_cfl},
      {"edf", image_parser(ImageFormat::edf)},
      {"ge", image_parser(ImageFormat::ge)},
      {"list", [](std::string_view bytes) { read_number_list(saved(bytes), {}); }},
      {"mar345", image_parser(ImageFormat::mar345)},
      {"mat",
       [](std::string_view bytes) {
         if (bytes.find("\x89HDF") == std::string_view::npos)
           read_mat(saved(bytes), {"probe", "p/lambda"});
       }},
      {"merlin", image_parser(ImageFormat::merlin)},
      {"msk", image_parser(ImageFormat::fit2d_mask)},
      {"npy", parse_npy},
      {"npz", image_parser(ImageFormat::npz)},
      {"oxford", image_parser(ImageFormat::oxford)},
      {"png", image_parser(ImageFormat::png)},
      {"poni", [](std::string_view bytes) { read_poni(saved(bytes)); }},
      {"shadow", parse_shadow},
      {"smv", image_parser(ImageFormat::smv)},
      {"spe", image_parser(ImageFormat::spe)},
      {"spline", parse_spline},
      {"stream", parse_stream}};
  const char* name = std::getenv("BEAMCL_FUZZ");
  return parsers.at(name ? name : "");
}

}  // namespace
}  // namespace beamcl::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  static const auto parse = beamcl::fuzz::chosen_parser();
  try {
    parse({bytes, count});
  } catch (const beamcl::Error&) {
    return 0;
  }
  return 0;
}
