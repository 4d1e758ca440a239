// Preloaded, it fails the Nth call that writes to a hidden draft, where N is $FAILING_WRITE.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool fails_at(const char* path) {
  static atomic_int calls;
  if (!strstr(path, ".part") || ++calls != atoi(getenv("FAILING_WRITE"))) return false;
  fputs("a write fails\n", stderr);
  errno = EIO;
  return true;
}

static bool fails_on(int descriptor) {
  char link[32];
  char path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 && fails_at(path);
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

ssize_t write(int descriptor, const void* bytes, size_t count) {
  return fails_on(descriptor) ? -1 : REAL(write)(descriptor, bytes, count);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  return fails_on(descriptor) ? -1 : REAL(pwrite)(descriptor, bytes, count, offset);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off_t offset) {
  return pwrite(descriptor, bytes, count, offset);
}

int posix_fallocate(int descriptor, off_t offset, off_t count) {
  return fails_on(descriptor) ? EIO : REAL(posix_fallocate)(descriptor, offset, count);
}

int ftruncate(int descriptor, off_t length) {
  return fails_on(descriptor) ? -1 : REAL(ftruncate)(descriptor, length);
}

int ftruncate64(int descriptor, off_t length) {
  return ftruncate(descriptor, length);
}

int fsync(int descriptor) {
  return fails_on(descriptor) ? -1 : REAL(fsync)(descriptor);
}

int rename(const char* from, const char* to) {
  return fails_at(from) ? -1 : REAL(rename)(from, to);
}
