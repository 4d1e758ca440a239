#include "io/stream/stream_messages.hpp"

#include <lz4.h>

#include <cstring>

#include "base/text.hpp"
#include "io/hdf5/bitshuffle.hpp"
#include "io/hdf5/mask_bits.hpp"
#include "physics/constants.hpp"

namespace beamcl {
namespace {

constexpr std::uint64_t image_tag = 40, compression_tag = 56500;
constexpr std::uint64_t longest_sent_side = 1 << 15, most_sent_pixels = 1 << 27;
constexpr std::string_view own_channel = "threshold_1";
// Of RFC 8746, in little-endian order.
constexpr std::array<std::pair<std::uint64_t, DType>, 7> typed_array_tags{{{64, DType::uint8},
                                                                           {69, DType::uint16},
                                                                           {70, DType::uint32},
                                                                           {72, DType::int8},
                                                                           {77, DType::int16},
                                                                           {78, DType::int32},
                                                                           {85, DType::float32}}};

const Cbor& tagged_list(const Cbor& item, std::uint64_t tag, std::size_t count) {
  if (item.kind != Cbor::Kind::tag || item.whole != tag || item.items[0].kind != Cbor::Kind::list ||
      item.items[0].items.size() != count)
    throw DataError("it holds no image");
  return item.items[0];
}

Shape checked_shape(std::uint64_t rows, std::uint64_t columns) {
  if (std::max(rows, columns) > longest_sent_side || rows * columns == 0 ||
      rows * columns > most_sent_pixels)
    fail<DataError>("no detector has {} x {} pixels", rows, columns);
  return {rows, columns};
}

SentImage sent_image_of(const Cbor& item) {
  const auto& parts = tagged_list(item, image_tag, 2).items;
  const auto* const type =
      std::ranges::find(typed_array_tags, parts[1].whole, &std::pair<std::uint64_t, DType>::first);
  if (parts[0].items.size() != 2 || parts[1].kind != Cbor::Kind::tag ||
      type == typed_array_tags.end())
    throw DataError("its image has an unknown type, or not two axes");
  SentImage made{checked_shape(parts[0].items[0].whole, parts[0].items[1].whole), type->second};
  const Cbor* data = parts[1].items.data();
  if (data->kind != Cbor::Kind::bytes) {
    const auto& packed = tagged_list(*data, compression_tag, 3).items;
    const bool is_shuffled =
        packed[0].bytes == "bslz4" && packed[1].whole == element_bytes(made.dtype);
    if (!is_shuffled && packed[0].bytes != "lz4")
      throw DataError("its compression is unknown; expected bslz4 or lz4");
    made.packing = is_shuffled ? SentImage::Packing::bitshuffle_lz4 : SentImage::Packing::lz4;
    data = &packed[2];
  }
  made.bytes = std::as_bytes(std::span(data->bytes));
  if (made.packing == SentImage::Packing::plain ? made.bytes.size() != made.plain_bytes()
                                                : made.bytes.size() < BitshuffleHeader::bytes)
    throw DataError("its image has the wrong number of bytes");
  return made;
}

Cbor cbor_of(const SentImage& image) {
  Cbor data{.kind = Cbor::Kind::bytes,
            .bytes = {reinterpret_cast<const char*>(image.bytes.data()), image.bytes.size()}};
  if (image.packing != SentImage::Packing::plain)
    data = Cbor::tagged(compression_tag,
                        {.kind = Cbor::Kind::list,
                         .items = {Cbor::of("bslz4"), Cbor::of(element_bytes(image.dtype)), data}});
  const auto* const type =
      std::ranges::find(typed_array_tags, image.dtype, &std::pair<std::uint64_t, DType>::second);
  if (type == typed_array_tags.end())
    fail<DataError>("a stream cannot carry {}", dtype_name(image.dtype));
  const Cbor shape{.kind = Cbor::Kind::list,
                   .items = {Cbor::of(image.shape[0]), Cbor::of(image.shape[1])}};
  return Cbor::tagged(
      image_tag, {.kind = Cbor::Kind::list, .items = {shape, Cbor::tagged(type->first, data)}});
}

// Null if there is none.
const Cbor* channel_in(const Cbor* channels, const std::string& name) {
  if (!channels || channels->kind != Cbor::Kind::map || channels->items.size() < 2) return nullptr;
  return name.empty() ? &channels->items[1] : channels->find(name);
}

std::optional<double> if_positive(std::optional<double> value) {
  return value > 0 && value < HUGE_VAL ? value : std::nullopt;
}

SeriesStart series_start_of(const Cbor& message, const std::string& channel) {
  SeriesStart made{.frames = message.whole_at("number_of_images").value_or(0)};
  if (const auto rows = message.whole_at("image_size_y"))
    made.shape = checked_shape(*rows, message.whole_at("image_size_x").value_or(0));
  for (const auto& [tag, dtype] : typed_array_tags) {
    if (message.text_at("image_dtype") == dtype_name(dtype)) made.dtype = dtype;
  }
  const auto pair_at = [&](const std::string& name) -> std::optional<std::array<double, 2>> {
    const auto row = message.number_at(name + "_y"), column = message.number_at(name + "_x");
    if (!row || !column || !std::isfinite(*row + *column)) return std::nullopt;
    return std::array{*row, *column};
  };
  made.pixel = pair_at("pixel_size");
  made.beam_centre = pair_at("beam_center");
  if (const Cbor* const moved = message.find("detector_translation");
      moved && moved->items.size() == 3)
    made.distance = if_positive(std::abs(moved->items[2].real));
  made.wavelength = if_positive(angstrom * message.number_at("incident_wavelength").value_or(0));
  if (!made.wavelength)
    made.wavelength =
        if_positive(1e3 * metre_kev / message.number_at("incident_energy").value_or(NAN));
  if (const auto top = if_positive(message.number_at("saturation_value")))
    made.saturation = std::floor(*top) + 1;
  if (const Cbor* const names = message.find("channels")) {
    for (const Cbor& name : names->items) made.channels.emplace_back(name.bytes);
  }
  try {
    if (const Cbor* const mask = channel_in(message.find("pixel_mask"), channel)) {
      const SentImage sent = sent_image_of(*mask);
      if (sent.shape != made.shape) throw DataError("it has another shape than the frames");
      Array bits(sent.dtype, sent.shape);
      sent.decode("it", bits.data());
      made.mask = bad_pixels_in(bits, MaskBits::nxmx);
    }
  } catch (const Error& error) {
    made.mask_fault = error.what();
  }
  return made;
}

void add_series_start(const SeriesStart& start, std::span<const std::byte> mask_bits,
                      Cbor& message) {
  message.add("channels", {.kind = Cbor::Kind::list, .items = {Cbor::of(own_channel)}});
  message.add("number_of_images", Cbor::of(start.frames));
  message.add("image_size_y", Cbor::of(start.shape[0]));
  message.add("image_size_x", Cbor::of(start.shape[1]));
  message.add("image_dtype", Cbor::of(dtype_name(start.dtype.value())));
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (start.pixel)
      message.add(axis == 0 ? "pixel_size_y" : "pixel_size_x", Cbor::of((*start.pixel)[axis]));
    if (start.beam_centre)
      message.add(axis == 0 ? "beam_center_y" : "beam_center_x",
                  Cbor::of((*start.beam_centre)[axis]));
  }
  if (start.distance)
    message.add("detector_translation",
                {.kind = Cbor::Kind::list,
                 .items = {Cbor::of(0.0), Cbor::of(0.0), Cbor::of(-*start.distance)}});
  if (start.wavelength) message.add("incident_wavelength", Cbor::of(*start.wavelength / angstrom));
  if (start.saturation)
    message.add("saturation_value", Cbor::of(static_cast<std::uint64_t>(*start.saturation - 1)));
  if (start.mask)
    message.add("pixel_mask", {.kind = Cbor::Kind::map,
                               .items = {Cbor::of(own_channel),
                                         cbor_of({start.shape, DType::uint32, {}, mask_bits})}});
}

// HDF5's framing has bitshuffle's header and blocks. A block that would not shrink is plain.
void decode_lz4(const std::string& name, std::span<const std::byte> chunk,
                std::span<std::byte> plain) {
  const BitshuffleHeader header(name, chunk);
  chunk = chunk.subspan(BitshuffleHeader::bytes);
  for (bool is_sound = header.plain_bytes == plain.size() && header.block_bytes > 0;
       !plain.empty();) {
    std::size_t length = 0;
    for (std::size_t i = 0; i < 4 && i < chunk.size(); ++i)
      length = length << 8 | std::to_integer<std::size_t>(chunk[i]);
    const std::size_t wanted = std::min(header.block_bytes, plain.size());
    is_sound = is_sound && length + 4 <= chunk.size() &&
               (length == wanted ||
                LZ4_decompress_safe(reinterpret_cast<const char*>(chunk.data()) + 4,
                                    reinterpret_cast<char*>(plain.data()), static_cast<int>(length),
                                    static_cast<int>(wanted)) == static_cast<int>(wanted));
    if (!is_sound) fail<FileError>("{}: the compressed data are corrupt", name);
    if (length == wanted) std::memcpy(plain.data(), chunk.data() + 4, wanted);
    chunk = chunk.subspan(4 + length);
    plain = plain.subspan(wanted);
  }
}

}  // namespace

std::size_t SentImage::plain_bytes() const {
  return element_count(shape) * element_bytes(dtype);
}

void SentImage::decode(const std::string& name, void* pixels) const {
  const std::span plain(static_cast<std::byte*>(pixels), plain_bytes());
  if (packing == Packing::plain) std::memcpy(pixels, bytes.data(), plain.size());
  if (packing == Packing::lz4) decode_lz4(name, bytes, plain);
  if (packing == Packing::bitshuffle_lz4)
    decode_bitshuffle(BlockCodec::lz4, name, bytes, element_bytes(dtype), plain);
}

bool SentImage::has_usual_blocks() const {
  return packing == Packing::bitshuffle_lz4 &&
         BitshuffleHeader("", bytes).block_bytes == FrameSource::packed_block_bytes;
}

StreamMessage StreamMessage::parse(std::span<const std::byte> bytes, const std::string& channel) {
  if (!bytes.empty() && bytes[0] == std::byte{'{'})
    throw DataError("it is of the older Stream V1; set the detector's stream format to cbor");
  const Cbor message = Cbor::parse(bytes);
  const std::string type = message.text_at("type");
  const std::uint64_t series = message.whole_at("series_id").value_or(0);
  if (type == "start") return {series, series_start_of(message, channel)};
  if (type == "end") return {series, SeriesEnd()};
  if (type != "image") throw DataError("its type is not start, image or end");
  const auto number = message.whole_at("image_id");
  const Cbor* const data = channel_in(message.find("data"), channel);
  if (!number || !data) throw DataError("it lacks its image_id or its data");
  return {series, SeriesImage{*number, sent_image_of(*data)}};
}

std::string StreamMessage::encoded() const {
  Cbor message{Cbor::Kind::map};
  message.add("type", Cbor::of(std::array{"start", "image", "end"}[content.index()]));
  message.add("series_id", Cbor::of(series));
  const std::string unique = fmt::format("beamcl-{}", series);
  message.add("series_unique_id", Cbor::of(unique));
  std::vector<std::uint32_t> mask;
  if (const auto* const start = std::get_if<SeriesStart>(&content)) {
    if (start->mask) mask = to_vector<std::uint32_t>(*start->mask);
    add_series_start(*start, std::as_bytes(std::span(mask)), message);
  } else if (const auto* const own = std::get_if<SeriesImage>(&content)) {
    message.add("image_id", Cbor::of(own->number));
    message.add("data",
                {.kind = Cbor::Kind::map, .items = {Cbor::of(own_channel), cbor_of(own->image)}});
  }
  return message.encoded();
}

}  // namespace beamcl
