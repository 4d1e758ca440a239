/* An entry is the key with its closing NUL, the binary, and a hash of both. Drivers may crash on
 * a damaged or foreign binary, so all of it is checked before they see it. */
#include "cache.h"

#include <stdlib.h>
#include <string.h>

#include "system.h"

static bool cache_folder(bcl_text* path) {
  const char* chosen = getenv("BEAMCL_CACHE_DIR");
  if (chosen) {
    bcl_text_format(path, "%s", chosen);
  } else if (bcl_user_cache_folder(path)) {
    bcl_text_format(path, "/beamcl");
  }
  return path->size > 0 && !path->failed;
}

static bool entry_path(const bcl_text* key, const char* ending, bcl_text* path) {
  if (!cache_folder(path)) return false;
  bcl_text_format(path, "/%016llx.%s", (unsigned long long)bcl_hash(key->data, key->size), ending);
  return !path->failed;
}

bool bcl_cache_load(const bcl_text* key, const char* ending, bcl_text* binary) {
  bcl_text path = {0};
  bcl_text entry = {0};
  uint64_t hash = 0;
  const size_t key_bytes = key->size + 1;
  if (entry_path(key, ending, &path) && bcl_text_append_file(&entry, path.data) &&
      entry.size > key_bytes + sizeof hash) {
    const size_t hashed = entry.size - sizeof hash;
    memcpy(&hash, entry.data + hashed, sizeof hash);
    if (hash == bcl_hash(entry.data, hashed) && memcmp(entry.data, key->data, key_bytes) == 0) {
      bcl_text_append(binary, entry.data + key_bytes, hashed - key_bytes);
    }
  }
  bcl_text_free(&path);
  bcl_text_free(&entry);
  return binary->size > 0;
}

bool bcl_cache_is_writable(void) {
  bcl_text path = {0};
  const bool writable = cache_folder(&path) && bcl_make_folder(path.data);
  bcl_text_free(&path);
  return writable;
}

void bcl_cache_store(const bcl_text* key, const char* ending, const void* binary, size_t bytes) {
  bcl_text path = {0};
  bcl_text entry = {0};
  bcl_text_append(&entry, key->data, key->size + 1);
  bcl_text_append(&entry, binary, bytes);
  const uint64_t hash = bcl_hash(entry.data, entry.size);
  bcl_text_append(&entry, &hash, sizeof hash);
  if (!entry.failed && entry_path(key, ending, &path)) bcl_replace_file(path.data, &entry);
  bcl_text_free(&path);
  bcl_text_free(&entry);
}
