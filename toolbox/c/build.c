#include <stdlib.h>
#include <string.h>

#include "cache.h"
#include "context.h"
#include "failure.h"
#include "log_lines.h"
#include "sources.h"

enum { most_builds = 4 };

static cl_program load_cached(const bcl_context* context, const bcl_text* key,
                              const char* options) {
  bcl_text binary = {0};
  cl_program program = NULL;
  if (bcl_cache_load(key, "bin", &binary)) {
    const unsigned char* bytes = (const unsigned char*)binary.data;
    program = clCreateProgramWithBinary(context->handle, 1, &context->device, &binary.size, &bytes,
                                        NULL, NULL);
  }
  if (program && clBuildProgram(program, 1, &context->device, options, NULL, NULL) != CL_SUCCESS) {
    clReleaseProgram(program);
    program = NULL;
  }
  bcl_text_free(&binary);
  return program;
}

static void store_in_cache(cl_program program, const bcl_text* key) {
  size_t bytes = 0;
  if (!bcl_cache_is_writable() ||
      clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL) || !bytes) {
    return;
  }
  unsigned char* binary = malloc(bytes);
  if (binary && !clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL)) {
    bcl_cache_store(key, "bin", binary, bytes);
  }
  free(binary);
}

static void append_log(cl_program program, cl_device_id device, const char* source, bcl_text* log) {
  size_t bytes = 0;
  if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes)) return;
  char* text = calloc(bytes + 1, 1);
  if (text && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, text, NULL)) {
    bcl_restore_lines(text, source, log);
  }
  free(text);
}

// PoCL may fail, naming no error, while another process puts the same program in its cache.
static bcl_status compile(const bcl_context* context, const char* source, const char* options,
                          cl_program* program, bcl_text* log) {
  for (int builds = 1;; ++builds) {
    cl_int code = CL_SUCCESS;
    cl_program made = clCreateProgramWithSource(context->handle, 1, &source, NULL, &code);
    if (code != CL_SUCCESS) return bcl_fail_opencl(code, "create a program");
    code = clBuildProgram(made, 1, &context->device, options, NULL, NULL);
    append_log(made, context->device, source, log);
    if (code == CL_SUCCESS) {
      *program = made;
      return BCL_OK;
    }
    clReleaseProgram(made);
    if (code != CL_BUILD_PROGRAM_FAILURE || builds == most_builds ||
        strstr(bcl_text_string(log), "error")) {
      return bcl_fail(BCL_BUILD_FAILED, "the OpenCL build failed with %s:\n%s",
                      bcl_error_name(code), bcl_text_string(log));
    }
    bcl_text_free(log);
  }
}

static bcl_status load_or_compile(bcl_context* context, const char* source, const char* options,
                                  bool cacheable, cl_program* program, bcl_text* log) {
  bcl_text key = {0};
  bcl_text_format(&key, "%s%s\n%s", context->identity.data, options, source);
  cacheable = cacheable && !key.failed;
  *program = cacheable ? load_cached(context, &key, options) : NULL;
  bcl_status status = BCL_OK;
  if (*program) {
    ++context->cache_hits;
  } else {
    status = compile(context, source, options, program, log);
    if (status == BCL_OK && cacheable) store_in_cache(*program, &key);
  }
  bcl_text_free(&key);
  return status == BCL_OK ? bcl_adopt(context, BCL_PROGRAM, *program, 0) : status;
}

bcl_status bcl_build(bcl_context* context, const bcl_source* sources, size_t source_count,
                     const char* options, cl_program* program, char** log) {
  if (log) *log = NULL;
  if (!context || !sources || !program) return bcl_fail_null(__func__);
  *program = NULL;
  if (source_count == 0) return bcl_fail(BCL_INVALID_ARGUMENT, "bcl_build: there is no source");
  if (!options) options = "";

  bcl_text joined = {0};
  bcl_text messages = {0};
  bool complete = false;
  bcl_status status = bcl_join_sources(sources, source_count, options, &joined, &complete);
  if (status == BCL_OK) {
    status = load_or_compile(context, joined.data, options, complete, program, &messages);
  }
  bcl_text_free(&joined);
  bcl_text_give(&messages, log);
  return status;
}
