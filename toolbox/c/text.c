#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "beamcl/bcl.h"

static bool make_room(bcl_text* text, size_t count) {
  if (text->failed) return false;
  if (text->size + count < text->capacity) return true;
  const size_t capacity = 2 * (text->size + count) + 64;
  char* data = realloc(text->data, capacity);
  if (!data) {
    text->failed = true;
    return false;
  }
  text->data = data;
  text->capacity = capacity;
  return true;
}

void bcl_text_append(bcl_text* text, const void* bytes, size_t count) {
  if (!make_room(text, count)) return;
  memcpy(text->data + text->size, bytes, count);
  text->size += count;
  text->data[text->size] = '\0';
}

void bcl_text_format(bcl_text* text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (length < 0 || !make_room(text, (size_t)length)) return;
  va_start(arguments, format);
  text->size += (size_t)vsnprintf(text->data + text->size, (size_t)length + 1, format, arguments);
  va_end(arguments);
}

bool bcl_text_append_file(bcl_text* text, const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) return false;
  char block[16384];
  size_t count = 0;
  do {
    count = fread(block, 1, sizeof block, file);
    bcl_text_append(text, block, count);
  } while (count == sizeof block && !text->failed);
  const bool whole = !ferror(file) && !text->failed;
  return fclose(file) == 0 && whole;
}

const char* bcl_text_string(const bcl_text* text) {
  return text->data ? text->data : "";
}

void bcl_text_give(bcl_text* text, char** receiver) {
  if (receiver) {
    bcl_text_append(text, "", 0);
    *receiver = text->data;
    text->data = NULL;
  }
  bcl_text_free(text);
}

void bcl_text_free(bcl_text* text) {
  free(text->data);
  *text = (bcl_text){0};
}

void bcl_free_text(char* text) {
  free(text);
}

uint64_t bcl_hash(const void* bytes, size_t count) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (size_t i = 0; i < count; ++i) {
    hash = (hash ^ ((const unsigned char*)bytes)[i]) * 0x100000001b3U;
  }
  return hash;
}
