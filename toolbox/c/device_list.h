#ifndef BCL_DEVICE_LIST_H
#define BCL_DEVICE_LIST_H

#include "beamcl/bcl.h"

struct bcl_device_list {
  bcl_device* devices;
  size_t count;
};

#endif
