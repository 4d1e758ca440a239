#include "md5.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace beamcl {
namespace {

using Digest = std::array<std::uint32_t, 4>;

void add_block(Digest& digest, const char* block) {
  static const auto sines = [] {
    std::array<std::uint32_t, 64> table{};
    for (int i = 0; i < 64; ++i) {
      table[i] = static_cast<std::uint32_t>(std::ldexp(std::abs(std::sin(i + 1.0)), 32));
    }
    return table;
  }();
  constexpr std::array turns{7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
  std::array<std::uint32_t, 16> words{};
#pragma GCC unroll 64
  for (int i = 0; i < 64; ++i) {
    words[i / 4] |= std::uint32_t{static_cast<unsigned char>(block[i])} << (i % 4 * 8);
  }
  auto [a, b, c, d] = digest;
#pragma GCC unroll 64
  for (int i = 0; i < 64; ++i) {
    const int round = i / 16;
    if (round == 0) a += ((b & c) | (~b & d)) + words[i];
    if (round == 1) a += ((d & b) | (~d & c)) + words[(5 * i + 1) % 16];
    if (round == 2) a += (b ^ c ^ d) + words[(3 * i + 5) % 16];
    if (round == 3) a += (c ^ (b | ~d)) + words[7 * i % 16];
    const std::uint32_t mixed = b + std::rotl(a + sines[i], turns[4 * round + i % 4]);
    a = d;
    d = c;
    c = b;
    b = mixed;
  }
  digest = {digest[0] + a, digest[1] + b, digest[2] + c, digest[3] + d};
}

}  // namespace

std::string content_md5(std::string_view bytes) {
  Digest digest{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
  const std::size_t whole = bytes.size() / 64 * 64;
  for (std::size_t i = 0; i < whole; i += 64) add_block(digest, &bytes[i]);
  std::string last = std::string(bytes.substr(whole)) + '\x80';
  last.resize(last.size() <= 56 ? 56 : 120);
  for (int i = 0; i < 8; ++i) last += static_cast<char>(std::uint64_t{bytes.size()} * 8 >> 8 * i);
  for (std::size_t i = 0; i < last.size(); i += 64) add_block(digest, &last[i]);

  constexpr const char* digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const auto byte = [&](int i) { return i < 16 ? digest[i / 4] >> (i % 4 * 8) & 255 : 0; };
  std::string text;
  for (int bit = 0; bit < 128; bit += 6) {
    text += digits[(byte(bit / 8) << 8 | byte(bit / 8 + 1)) >> (10 - bit % 8) & 63];
  }
  return text + "==";
}

}  // namespace beamcl
