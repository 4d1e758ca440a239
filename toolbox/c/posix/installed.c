#include "posix/installed.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "beamcl/bcl.h"

static const char* chosen_vendors(void) {
  const char* chosen = getenv("OCL_ICD_VENDORS");
  if (!chosen || !*chosen) chosen = getenv("OPENCL_VENDOR_PATH");
  return chosen && *chosen ? chosen : NULL;
}

/* The path of `relative`, from the folder of the library that holds `address`. */
static bool exists_beside(const void* address, const char* relative, bcl_text* path) {
  Dl_info library;
  const char* slash = dladdr(address, &library) ? strrchr(library.dli_fname, '/') : NULL;
  if (!slash) return false;
  path->size = 0;
  bcl_text_format(path, "%.*s/%s", (int)(slash - library.dli_fname), library.dli_fname, relative);
  return !path->failed && access(path->data, F_OK) == 0;
}

static bool is_icd_file(const char* name) {
  const char* ending = strrchr(name, '.');
  return ending && strcmp(ending, ".icd") == 0;
}

static void visit_file(const char* path, bcl_driver_visitor* visit, void* data) {
  bcl_text library = {0};
  if (bcl_text_append_file(&library, path) && library.size > 0) {
    library.data[strcspn(library.data, "\r\n")] = '\0';
    visit(library.data, path, data);
  }
  bcl_text_free(&library);
}

static bool visit_folder(const char* path, bcl_driver_visitor* visit, void* data) {
  DIR* folder = opendir(path);
  if (!folder) return false;
  for (const struct dirent* entry = readdir(folder); entry; entry = readdir(folder)) {
    if (!is_icd_file(entry->d_name)) continue;
    bcl_text file = {0};
    bcl_text_format(&file, "%s/%s", path, entry->d_name);
    visit_file(bcl_text_string(&file), visit, data);
    bcl_text_free(&file);
  }
  closedir(folder);
  return true;
}

void bcl_visit_listed_drivers(bcl_driver_visitor* visit, void* data) {
  const char* list = getenv("OCL_ICD_FILENAMES");
  while (list && *list) {
    const size_t length = strcspn(list, ":");
    bcl_text library = {0};
    bcl_text_append(&library, list, length);
    if (library.size > 0) visit(library.data, "OCL_ICD_FILENAMES", data);
    bcl_text_free(&library);
    list += length + (list[length] == ':');
  }
}

void bcl_visit_installed_drivers(bcl_driver_visitor* visit, void* data) {
  bcl_visit_listed_drivers(visit, data);
  const char* chosen = chosen_vendors();
  bcl_text path = {0};
  if (!chosen) {
    /* conda's loader looks in its own environment. */
    const bool has_own =
        exists_beside((const void*)clGetPlatformIDs, "../etc/OpenCL/vendors", &path);
    visit_folder(has_own ? path.data : "/etc/OpenCL/vendors", visit, data);
  } else if (is_icd_file(chosen)) {
    bcl_text_format(&path, "%s%s", strchr(chosen, '/') ? "" : "/etc/OpenCL/vendors/", chosen);
    visit_file(bcl_text_string(&path), visit, data);
  } else if (!visit_folder(chosen, visit, data)) {
    visit(chosen, "OCL_ICD_VENDORS", data);
  }
  bcl_text_free(&path);
}

/* pip puts this library in PREFIX/lib/python3.N/site-packages/beamcl/lib, and the driver in
   PREFIX/lib. With --target they are in TARGET/beamcl/lib and TARGET/lib. */
bool bcl_find_packaged_driver(bcl_text* path) {
  const void* own = (const void*)bcl_find_packaged_driver;
  return !chosen_vendors() && exists_beside(own, "../py.typed", path) &&
         (exists_beside(own, "../../../../../lib/libintelocl.so", path) ||
          exists_beside(own, "../../lib/libintelocl.so", path));
}
