#include "drivers.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "posix/installed.h"
#include "posix/pocl.h"

/* Once a driver has started here, its threads are this process's own. */
static _Atomic pid_t process_that_started;

void bcl_prepare_drivers(void) {
  if (process_that_started == 0) bcl_find_room_for_pocl();
  process_that_started = getpid();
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

static cl_int ask_loader(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  char* saved = bcl_save_driver_list();
  const cl_int code = clGetPlatformIDs(room, platforms, count);
  bcl_restore_driver_list(saved);
  if (code != CL_SUCCESS) *count = 0;
  if (*count > room) *count = room;
  return code;
}

typedef struct {
  cl_platform_id* platforms;
  cl_uint room;
  cl_uint count;
} platform_list;

/* A driver's objects carry its table of functions, so any loader can serve them. */
static void add_platform_of(const char* path, const char* origin, void* data) {
  typedef void* find_function(const char*);
  typedef cl_int list_function(cl_uint, cl_platform_id*, cl_uint*);
  (void)origin;
  platform_list* known = data;
  void* library = dlopen(path, RTLD_LAZY);
  find_function* find =
      library ? (find_function*)dlsym(library, "clGetExtensionFunctionAddress") : NULL;
  list_function* list = find ? (list_function*)find("clIcdGetPlatformIDsKHR") : NULL;
  cl_platform_id platform = NULL;
  if (!list || list(1, &platform, NULL) != CL_SUCCESS || !platform) return;
  for (cl_uint i = 0; i < known->count; ++i) {
    if (known->platforms[i] == platform) return;
  }
  if (known->count < known->room) known->platforms[known->count++] = platform;
}

static void visit_packaged_driver(bcl_driver_visitor* visit, void* data) {
  bcl_text path = {0};
  if (bcl_find_packaged_driver(&path)) visit(path.data, "the package intel-opencl-rt", data);
  bcl_text_free(&path);
}

cl_int bcl_start_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  bcl_prepare_drivers();
  const cl_int code = ask_loader(room, platforms, count);
  platform_list known = {platforms, room, *count};
  /* The loader ocl-icd, which the wheel carries, does not read OCL_ICD_FILENAMES. */
  bcl_visit_listed_drivers(add_platform_of, &known);
  visit_packaged_driver(add_platform_of, &known);
  *count = known.count;
  for (cl_uint i = 0; i < *count; ++i) bcl_choose_pocl_method(platforms[i]);
  return *count > 0 ? CL_SUCCESS : code;
}

/* A driver that loads is left loaded: some crash when they are unloaded. */
static void name_if_broken(const char* library, const char* origin, void* lines) {
  void* loaded = dlopen(library, RTLD_LAZY);
  if (loaded && dlsym(loaded, "clGetExtensionFunctionAddress")) return;
  bcl_text_format(lines, "the OpenCL driver %s, named in %s, cannot be loaded: %s\n", library,
                  origin, loaded ? "it is no OpenCL driver" : dlerror());
}

static void visit_all_drivers(bcl_driver_visitor* visit, void* data) {
  bcl_visit_installed_drivers(visit, data);
  visit_packaged_driver(visit, data);
}

void bcl_name_broken_drivers(bcl_text* lines) {
  visit_all_drivers(name_if_broken, lines);
}

/* The ninth field of /proc/self/stat has Linux's flag PF_FORKNOEXEC. The second, the program's
   name, is in brackets and may hold anything. */
static bool was_forked(void) {
  enum { FORKED_WITHOUT_EXEC = 0x40 };
  bcl_text status = {0};
  const char* at = bcl_text_append_file(&status, "/proc/self/stat")
                       ? strrchr(bcl_text_string(&status), ')')
                       : NULL;
  for (int field = 2; at && field < 9; ++field) at = strchr(at + 1, ' ');
  const bool forked = at && (strtoul(at, NULL, 10) & FORKED_WITHOUT_EXEC) != 0;
  bcl_text_free(&status);
  return forked;
}

/* A library that this process has loaded for itself is not at the same place in its parent. */
static void note_if_inherited(const char* library, const char* origin, void* found) {
  (void)origin;
  void* loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (!loaded) return;
  struct link_map* map = NULL;
  char path[64] = "";
  char start[64] = "";
  bcl_text parents = {0};
  (void)snprintf(path, sizeof path, "/proc/%ld/maps", (long)getppid());
  if (dlinfo(loaded, RTLD_DI_LINKMAP, (void*)&map) == 0 && bcl_text_append_file(&parents, path)) {
    (void)snprintf(start, sizeof start, "\n%lx-", (unsigned long)map->l_addr);
    char* line = parents.data ? strstr(parents.data, start) : NULL;
    char* file = realpath(map->l_name, NULL);
    if (line) line[1 + strcspn(line + 1, "\n")] = '\0';
    if (line && file && strstr(line, file)) *(bool*)found = true;
    free(file);
  }
  bcl_text_free(&parents);
  dlclose(loaded);
}

bool bcl_has_inherited_driver(void) {
  if (process_that_started != 0) return process_that_started != getpid();
  bool found = false;
  if (was_forked()) visit_all_drivers(note_if_inherited, &found);
  return found;
}
