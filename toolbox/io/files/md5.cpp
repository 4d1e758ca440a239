#include "io/files/md5.hpp"

#include <md5.h>
#include <resolv.h>

#include <array>

namespace beamcl {

std::string content_md5(std::string_view bytes) {
  MD5_CTX context;
  MD5Init(&context);
  MD5Update(&context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  std::array<std::uint8_t, MD5_DIGEST_LENGTH> digest{};
  MD5Final(digest.data(), &context);
  std::array<char, 2 * digest.size()> text{};
  b64_ntop(digest.data(), digest.size(), text.data(), text.size());
  return text.data();
}

}  // namespace beamcl
