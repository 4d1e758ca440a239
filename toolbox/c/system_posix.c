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

/* Code is loaded from this folder, so nobody else may be able to write there. */
static bool is_private_folder(const char* path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/* PoCL offers no device when it cannot write its own cache, as under a read-only home. */
void bcl_prepare_drivers(void) {
  if (getenv("POCL_CACHE_DIR")) return;
  bcl_text usual = {0};
  bcl_text spare = {0};
  if (bcl_user_cache_folder(&usual)) {
    bcl_text_format(&usual, "/pocl");
    const bool exists = access(usual.data, F_OK) == 0;
    if (!exists) usual.data[usual.size - strlen("/pocl")] = '\0';
    if (!bcl_make_folder(usual.data)) {
      const char* temporary = non_empty_variable("TMPDIR");
      bcl_text_format(&spare, "%s/beamcl-pocl-%ld", temporary ? temporary : "/tmp",
                      (long)geteuid());
      if (!spare.failed && bcl_make_folder(spare.data) && is_private_folder(spare.data)) {
        setenv("POCL_CACHE_DIR", spare.data, 0);
      }
    }
  }
  bcl_text_free(&usual);
  bcl_text_free(&spare);
}

char* bcl_save_driver_list(void) {
  const char* list = getenv("OCL_ICD_FILENAMES");
  return list ? strdup(list) : NULL;
}

void bcl_restore_driver_list(char* saved) {
  const char* list = getenv("OCL_ICD_FILENAMES");
  if (saved && list && strcmp(saved, list) != 0) setenv("OCL_ICD_FILENAMES", saved, 1);
  free(saved);
}

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

void bcl_lock_discovery(void) {
  pthread_mutex_lock(&discovery_lock);
}

void bcl_unlock_discovery(void) {
  pthread_mutex_unlock(&discovery_lock);
}
