#include "base/memory/streaming_copy.hpp"

#include <cstring>
#include <memory>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace beamcl {

void streaming_copy(void* target, const void* source, std::size_t bytes) {
#ifdef __SSE2__
  void* aligned = target;
  std::size_t rest = bytes;
  if (std::align(sizeof(__m128i), sizeof(__m128i), aligned, rest)) {
    std::memcpy(target, source, bytes - rest);
    auto* to = static_cast<__m128i*>(aligned);
    const char* from = static_cast<const char*>(source) + (bytes - rest);
    for (; rest >= sizeof(__m128i); rest -= sizeof(__m128i), from += sizeof(__m128i)) {
      _mm_stream_si128(to++, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    }
    std::memcpy(to, from, rest);
    _mm_sfence();
    return;
  }
#endif
  std::memcpy(target, source, bytes);
}

}  // namespace beamcl
