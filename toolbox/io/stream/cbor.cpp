// libcbor's own tree would copy each frame, and allocate whatever a damaged length asks for. So its
// decoder of single items is used.
#include "io/stream/cbor.hpp"

#include <cbor.h>

#include <array>

#include "beamcl/error.hpp"

namespace beamcl {
namespace {

constexpr int deepest_nesting = 32;
constexpr std::size_t most_items = 1 << 20;
constexpr std::uint64_t self_description = 55799;

struct Token {
  Cbor item;
  // The items that it holds, unless a break ends them.
  std::uint64_t count = 0;
  bool is_open = false;
  bool is_break = false;
};

template <Cbor::Kind kind>
constexpr auto opening =
    [](void* token) { *static_cast<Token*>(token) = {.item = {kind}, .is_open = true}; };

cbor_callbacks make_callbacks() {
  using Kind = Cbor::Kind;
  const auto whole = [](void* token, auto number) {
    static_cast<Token*>(token)->item = Cbor::of(std::uint64_t{number});
  };
  const auto negative = [](void* token, auto number) {
    static_cast<Token*>(token)->item = Cbor::of(-1 - static_cast<double>(number));
  };
  const auto real = [](void* token, auto number) {
    static_cast<Token*>(token)->item = Cbor::of(double{number});
  };
  cbor_callbacks all = cbor_empty_callbacks;
  all.uint8 = whole, all.uint16 = whole, all.uint32 = whole, all.uint64 = whole;
  all.negint8 = negative, all.negint16 = negative, all.negint32 = negative, all.negint64 = negative;
  all.float2 = real, all.float4 = real, all.float8 = real;
  all.string = [](void* token, cbor_data text, auto size) {
    static_cast<Token*>(token)->item = Cbor::of({reinterpret_cast<const char*>(text), size});
  };
  all.byte_string = [](void* token, cbor_data bytes, auto size) {
    static_cast<Token*>(token)->item = {.kind = Kind::bytes,
                                        .bytes = {reinterpret_cast<const char*>(bytes), size}};
  };
  all.array_start = [](void* token, auto count) {
    *static_cast<Token*>(token) = {{Kind::list}, count};
  };
  all.map_start = [](void* token, auto count) {
    *static_cast<Token*>(token) = {{Kind::map}, 2 * std::min<std::uint64_t>(count, most_items)};
  };
  all.tag = [](void* token, std::uint64_t tag) {
    *static_cast<Token*>(token) = {{Kind::tag, tag}, 1};
  };
  all.indef_array_start = opening<Kind::list>;
  all.indef_map_start = opening<Kind::map>;
  all.string_start = all.byte_string_start = opening<Kind::other>;
  all.indef_break = [](void* token) { static_cast<Token*>(token)->is_break = true; };
  return all;
}

class CborParser {
 public:
  explicit CborParser(std::span<const std::byte> message) : rest_(message) {}

  // Empty at a break.
  std::optional<Cbor> item(int depth) {
    if (depth > deepest_nesting || ++count_ > most_items) throw DataError("it has too many parts");
    Token token = next_token();
    if (token.is_break) return std::nullopt;
    while (token.is_open || token.item.items.size() < token.count) {
      auto inner = item(depth + 1);
      if (!inner && token.is_open) break;
      if (!inner) throw DataError("it is not CBOR");
      token.item.items.push_back(std::move(*inner));
    }
    const bool is_label =
        token.item.kind == Cbor::Kind::tag && token.item.whole == self_description;
    return std::move(is_label ? token.item.items[0] : token.item);
  }

 private:
  Token next_token() {
    static const cbor_callbacks callbacks = make_callbacks();
    Token token;
    const auto result = rest_.empty()
                            ? cbor_decoder_result{.status = CBOR_DECODER_NEDATA}
                            : cbor_stream_decode(reinterpret_cast<cbor_data>(rest_.data()),
                                                 rest_.size(), &callbacks, &token);
    if (result.status == CBOR_DECODER_ERROR) throw DataError("it is not CBOR");
    if (result.status != CBOR_DECODER_FINISHED || result.read > rest_.size() ||
        token.item.bytes.size() >= result.read)
      throw DataError("it is cut short");
    rest_ = rest_.subspan(result.read);
    return token;
  }

  std::span<const std::byte> rest_;
  std::size_t count_ = 0;
};

void append_cbor(const Cbor& item, std::string& all) {
  using Kind = Cbor::Kind;
  std::array<unsigned char, 9> head{};
  const auto start = [&](const auto& encode, auto value) {
    all.append(reinterpret_cast<const char*>(head.data()), encode(value, head.data(), head.size()));
  };
  if (item.kind == Kind::whole) start(cbor_encode_uint, item.whole);
  if (item.kind == Kind::real) start(cbor_encode_double, item.real);
  if (item.kind == Kind::text) start(cbor_encode_string_start, item.bytes.size());
  if (item.kind == Kind::bytes) start(cbor_encode_bytestring_start, item.bytes.size());
  if (item.kind == Kind::list) start(cbor_encode_array_start, item.items.size());
  if (item.kind == Kind::map) start(cbor_encode_map_start, item.items.size() / 2);
  if (item.kind == Kind::tag) start(cbor_encode_tag, item.whole);
  all += item.bytes;
  for (const Cbor& inner : item.items) append_cbor(inner, all);
}

}  // namespace

Cbor Cbor::parse(std::span<const std::byte> message) {
  return CborParser(message).item(0).value_or(Cbor());
}

std::string Cbor::encoded() const {
  std::string all;
  append_cbor(*this, all);
  return all;
}

const Cbor* Cbor::find(std::string_view key) const {
  for (std::size_t i = 1; kind == Kind::map && i < items.size(); i += 2) {
    if (items[i - 1].kind == Kind::text && items[i - 1].bytes == key) return &items[i];
  }
  return nullptr;
}

std::optional<double> Cbor::number_at(std::string_view key) const {
  const Cbor* const own = find(key);
  return own && (own->kind == Kind::whole || own->kind == Kind::real) ? std::optional(own->real)
                                                                      : std::nullopt;
}

std::optional<std::uint64_t> Cbor::whole_at(std::string_view key) const {
  const Cbor* const own = find(key);
  return own && own->kind == Kind::whole ? std::optional(own->whole) : std::nullopt;
}

std::string Cbor::text_at(std::string_view key) const {
  const Cbor* const own = find(key);
  return std::string(own && own->kind == Kind::text ? own->bytes : "");
}

}  // namespace beamcl
