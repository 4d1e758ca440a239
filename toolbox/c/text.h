/* A growing string. After a failed allocation it ignores appends and `failed` stays set. */
#ifndef BCL_TEXT_H
#define BCL_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct bcl_text {
  char* data;
  size_t size;
  size_t capacity;
  bool failed;
} bcl_text;

void bcl_text_append(bcl_text* text, const void* bytes, size_t count);
void bcl_text_format(bcl_text* text, const char* format, ...);
/* False if the file cannot be read to its end. */
bool bcl_text_append_file(bcl_text* text, const char* path);
/* Never NULL. */
const char* bcl_text_string(const bcl_text* text);
/* Hands the string to `receiver`, or frees it if that is NULL. */
void bcl_text_give(bcl_text* text, char** receiver);
void bcl_text_free(bcl_text* text);

/* 64-bit FNV-1a. */
uint64_t bcl_hash(const void* bytes, size_t count);

#endif
