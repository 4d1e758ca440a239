#include "posix/pocl.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "system.h"

enum { LEAST_FREE_BYTES = 32 << 20, FIRST_MISCOMPILING_VERSION = 7 };

/* A quota shows only when something is written. */
static bool has_room(const char* folder) {
  static const char block[4096] = {1};
  struct statvfs disk;
  if (!bcl_make_folder(folder) || statvfs(folder, &disk) != 0) return false;
  if (disk.f_blocks > 0 && (uint64_t)disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES) return false;
  bcl_text path = {0};
  bcl_text_format(&path, "%s/beamcl-XXXXXX", folder);
  const int file = path.failed ? -1 : mkstemp(path.data);
  bool written = false;
  if (file >= 0) {
    written = write(file, block, sizeof block) == (ssize_t)sizeof block;
    written = close(file) == 0 && written;
    unlink(path.data);
  }
  bcl_text_free(&path);
  return written;
}

static bool usual_cache_has_room(void) {
  const char* chosen = getenv("POCL_CACHE_DIR");
  if (chosen) return has_room(chosen);
  bcl_text path = {0};
  bool result = true; /* Without a home, PoCL turns to /tmp. */
  if (bcl_user_cache_folder(&path)) {
    bcl_text_format(&path, "/pocl");
    if (!path.failed && access(path.data, F_OK) != 0) path.data[path.size - strlen("/pocl")] = '\0';
    result = path.failed || has_room(path.data);
  }
  bcl_text_free(&path);
  return result;
}

/* Code is loaded from this folder, so nobody else may be able to write there. */
static bool is_private_folder(const char* path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static bool move_cache_below(const char* parent) {
  if (!parent || !*parent) return false;
  bcl_text path = {0};
  bcl_text_format(&path, "%s/beamcl-pocl-%ld", parent, (long)geteuid());
  const bool moved = !path.failed && bcl_make_folder(path.data) && is_private_folder(path.data) &&
                     has_room(path.data) && setenv("POCL_CACHE_DIR", path.data, 1) == 0;
  bcl_text_free(&path);
  return moved;
}

void bcl_find_room_for_pocl(void) {
  if (usual_cache_has_room() || move_cache_below(getenv("TMPDIR"))) return;
  if (!move_cache_below("/tmp")) move_cache_below("/var/tmp");
}

/* PoCL 7's usual way of joining work-items miscompiles some of VkFFT's kernels. */
void bcl_choose_pocl_method(cl_platform_id platform) {
  char version[1024] = "";
  clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
  const char* name = strstr(version, "PoCL ");
  if (!name || strtol(name + strlen("PoCL "), NULL, 10) < FIRST_MISCOMPILING_VERSION) return;
  const char* variable = "POCL_WORK_GROUP_METHOD";
  if (getenv(variable)) return;
  setenv(variable, "cbs", 1);
  /* An older PoCL that loads first leaves this one no device, and warns of cbs at each kernel. */
  cl_uint devices = 0;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &devices);
  if (devices == 0) unsetenv(variable);
}
