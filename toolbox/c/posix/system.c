#include "system.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char* non_empty_variable(const char* name) {
  const char* value = getenv(name);
  return value && *value ? value : NULL;
}

bool bcl_is_absolute(const char* path) {
  return *path == '/';
}

const char* bcl_last_separator(const char* path) {
  return strrchr(path, '/');
}

bool bcl_user_cache_folder(bcl_text* path) {
  const char* cache = non_empty_variable("XDG_CACHE_HOME");
  const char* home = non_empty_variable("HOME");
  if (cache) {
    bcl_text_format(path, "%s", cache);
  } else if (home) {
    bcl_text_format(path, "%s/.cache", home);
  }
  return (cache || home) && !path->failed;
}

bool bcl_make_folder(const char* path) {
  char* parents = strdup(path);
  if (!parents) return false;
  for (char* slash = strchr(parents, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(parents, 0700);
    *slash = '/';
  }
  free(parents);
  mkdir(path, 0700);
  return access(path, W_OK | X_OK) == 0;
}

bool bcl_replace_file(const char* path, const bcl_text* content) {
  bcl_text draft = {0};
  bcl_text_format(&draft, "%s.XXXXXX", path);
  const int file = draft.failed ? -1 : mkstemp(draft.data);
  bool done = false;
  if (file >= 0) {
    done = write(file, content->data, content->size) == (ssize_t)content->size;
    done = close(file) == 0 && done && rename(draft.data, path) == 0;
    if (!done) unlink(draft.data);
  }
  bcl_text_free(&draft);
  return done;
}

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

void bcl_lock_discovery(void) {
  pthread_mutex_lock(&discovery_lock);
}

void bcl_unlock_discovery(void) {
  pthread_mutex_unlock(&discovery_lock);
}
