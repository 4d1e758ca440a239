/* Preloaded, it makes any driver one that compiles wrongly. In each source, the text in
 * MISCOMPILE_FROM becomes that in MISCOMPILE_TO, which is as long. If MISCOMPILE_ONLY is set, that
 * happens only in sources that hold its text. A hash of each source goes to the file SOURCE_LOG. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void log_source(const char* source) {
  const char* path = getenv("SOURCE_LOG");
  FILE* log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  unsigned long hash = 0;
  for (const char* at = source; *at; ++at) hash = 31 * hash + (unsigned char)*at;
  (void)fprintf(log, "%lx\n", hash);
  (void)fclose(log);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* errcode_ret) {
  typedef cl_program create(cl_context, cl_uint, const char**, const size_t*, cl_int*);
  const char* from = getenv("MISCOMPILE_FROM");
  const char* to = getenv("MISCOMPILE_TO");
  const char* only = getenv("MISCOMPILE_ONLY");
  char* source = lengths ? strndup(strings[0], lengths[0]) : strdup(strings[0]);
  if (!source || count != 1) abort();
  log_source(source);
  if (from && to && (!only || strstr(source, only))) {
    for (char* at = strstr(source, from); at; at = strstr(at + 1, from))
      memcpy(at, to, strlen(from));
  }
  const char* changed = source;
  cl_program program =
      ((create*)dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), "clCreateProgramWithSource"))(
          context, 1, &changed, NULL, errcode_ret);
  free(source);
  return program;
}
