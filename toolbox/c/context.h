#ifndef BCL_CONTEXT_H
#define BCL_CONTEXT_H

#include "beamcl/bcl.h"
#include "text.h"

typedef enum bcl_kind { BCL_QUEUE, BCL_BUFFER, BCL_PROGRAM, BCL_KERNEL } bcl_kind;

struct bcl_context {
  cl_context handle;
  cl_device_id device;
  uint64_t max_allocation;
  bcl_text identity; /* platform, device and driver: what a binary is valid for */
  struct bcl_owned* newest;
  uint64_t allocated_bytes;
  size_t cache_hits;
};

/* Gives the object to the context. On failure it is released. */
bcl_status bcl_adopt(bcl_context* context, bcl_kind kind, void* object, size_t bytes);

#endif
