// CBOR, as far as detectors use it. Byte strings are not copied.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace beamcl {

struct Cbor {
  enum class Kind { other, whole, real, text, bytes, list, map, tag };

  // The message must outlive it. Throws DataError.
  static Cbor parse(std::span<const std::byte> message);
  std::string encoded() const;

  static Cbor of(std::uint64_t number) {
    return {Kind::whole, number, static_cast<double>(number)};
  }
  static Cbor of(double number) { return {Kind::real, 0, number}; }
  // The text must outlive it.
  static Cbor of(std::string_view text) { return {.kind = Kind::text, .bytes = text}; }
  static Cbor tagged(std::uint64_t tag, const Cbor& item) {
    return {Kind::tag, tag, 0, {}, {item}};
  }

  // In a map; null if it is not there.
  const Cbor* find(std::string_view key) const;
  std::optional<double> number_at(std::string_view key) const;
  std::optional<std::uint64_t> whole_at(std::string_view key) const;
  std::string text_at(std::string_view key) const;
  void add(std::string_view key, const Cbor& value) { items.insert(items.end(), {of(key), value}); }

  Kind kind = Kind::other;
  // A whole number, or a tag's.
  std::uint64_t whole = 0;
  double real = 0;
  std::string_view bytes;
  // A map has keys and values in turn.
  std::vector<Cbor> items;
};

}  // namespace beamcl
