#include "system.h"

#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

bool bcl_is_absolute(const char* path) {
  return *path == '/' || *path == '\\' || (*path && path[1] == ':');
}

const char* bcl_last_separator(const char* path) {
  const char* last = NULL;
  for (const char* at = strpbrk(path, "/\\"); at; at = strpbrk(at + 1, "/\\")) last = at;
  return last;
}

bool bcl_user_cache_folder(bcl_text* path) {
  const char* folder = getenv("LOCALAPPDATA");
  if (!folder || !*folder) return false;
  bcl_text_format(path, "%s", folder);
  return !path->failed;
}

bool bcl_make_folder(const char* path) {
  enum { WRITABLE = 2 };
  char* parents = _strdup(path);
  if (!parents) return false;
  for (char* at = strpbrk(parents, "/\\"); at; at = strpbrk(at + 1, "/\\")) {
    *at = '\0';
    CreateDirectoryA(parents, NULL);
    *at = '\\';
  }
  free(parents);
  CreateDirectoryA(path, NULL);
  return _access(path, WRITABLE) == 0;
}

bool bcl_replace_file(const char* path, const bcl_text* content) {
  bcl_text draft = {0};
  bcl_text_format(&draft, "%s.%lu.%lu", path, GetCurrentProcessId(), GetCurrentThreadId());
  FILE* file = draft.failed ? NULL : fopen(draft.data, "wb");
  bool done = false;
  if (file) {
    done = fwrite(content->data, 1, content->size, file) == content->size;
    done = fclose(file) == 0 && done && MoveFileExA(draft.data, path, MOVEFILE_REPLACE_EXISTING);
    if (!done) DeleteFileA(draft.data);
  }
  bcl_text_free(&draft);
  return done;
}

static SRWLOCK discovery_lock = SRWLOCK_INIT;

void bcl_lock_discovery(void) {
  AcquireSRWLockExclusive(&discovery_lock);
}

void bcl_unlock_discovery(void) {
  ReleaseSRWLockExclusive(&discovery_lock);
}
