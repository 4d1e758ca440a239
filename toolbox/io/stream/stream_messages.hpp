// The messages of Dectris's Stream V2.
#pragma once

#include <variant>

#include "base/frames/frame_source.hpp"
#include "io/stream/cbor.hpp"

namespace beamcl {

// An image as a message holds it. Errors start with `name`.
struct SentImage {
  enum class Packing { plain, bitshuffle_lz4, lz4 };

  std::size_t plain_bytes() const;
  void decode(const std::string& name, void* pixels) const;
  // Whether a GPU can unpack it.
  bool has_usual_blocks() const;

  Shape shape;
  DType dtype = DType::uint8;
  Packing packing = Packing::plain;
  std::span<const std::byte> bytes;
};

// Lengths are in metres, and pairs are a row and a column.
struct SeriesStart {
  std::size_t frames = 0;
  // Empty if they are not stated.
  Shape shape;
  std::optional<DType> dtype;
  std::optional<std::array<double, 2>> pixel, beam_centre;
  std::optional<double> distance, wavelength;
  // The first value that is no measurement.
  std::optional<double> saturation;
  // uint8, and 1 at a bad pixel.
  std::optional<Array> mask;
  // Why the mask that it has could not be read.
  std::string mask_fault;
  std::vector<std::string> channels;
};

struct SeriesImage {
  std::size_t number;
  SentImage image;
};

struct SeriesEnd {};

struct StreamMessage {
  // Its bytes must outlive it. Without a channel's name, the first is taken. Throws DataError.
  static StreamMessage parse(std::span<const std::byte> bytes, const std::string& channel);
  std::string encoded() const;

  std::uint64_t series = 0;
  std::variant<SeriesStart, SeriesImage, SeriesEnd> content;
};

}  // namespace beamcl
