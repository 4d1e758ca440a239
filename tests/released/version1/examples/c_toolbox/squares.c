/* Picks a device, builds a kernel and runs it, with the C toolbox alone.
 *   cc squares.c -lbcl -lOpenCL */
#include <beamcl/bcl.h>
#include <stdio.h>

enum { COUNT = 8 };

static const bcl_source source = {
    "squares.cl",
    "kernel void square(global int* x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"};

/* Returns NULL, or what went wrong. */
static const char* square(bcl_context* context, int values[COUNT]) {
  const size_t count = COUNT;
  const size_t bytes = count * sizeof(int);
  cl_command_queue queue = NULL;
  cl_program program = NULL;
  cl_kernel kernel = NULL;
  cl_mem buffer = NULL;
  if (bcl_create_queue(context, 0, &queue) ||
      bcl_build(context, &source, 1, "-cl-std=CL1.2", &program, NULL) ||
      bcl_create_kernel(context, program, "square", &kernel) ||
      bcl_create_buffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &buffer)) {
    return bcl_last_error();
  }
  cl_int code = clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  if (!code) code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
  if (!code) code = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL, NULL);
  return code ? bcl_error_name(code) : NULL;
}

int main(void) {
  bcl_device_list* devices = NULL;
  const bcl_device* device = NULL;
  char* passed_over = NULL;
  bcl_context* context = NULL;
  int values[COUNT] = {1, 2, 3, 4, 5, 6, 7, 8};

  const char* error = NULL;
  if (bcl_discover(&devices) || bcl_select_fp64_gpu_or_cpu(devices, &device, &passed_over) ||
      bcl_create_context(device, &context)) {
    error = bcl_last_error();
  } else {
    printf("Using %s (%s)\n%s", device->id, device->name, passed_over);
    error = square(context, values);
  }
  if (error) {
    fprintf(stderr, "%s\n", error);
  } else {
    for (int i = 0; i < COUNT; ++i) printf("%d%c", values[i], i + 1 < COUNT ? ' ' : '\n');
  }

  bcl_release_context(context);
  bcl_free_text(passed_over);
  bcl_free_devices(devices);
  return error ? 1 : 0;
}
