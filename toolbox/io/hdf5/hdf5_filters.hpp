// The compression filters that come with beamcl.
#pragma once

#include <hdf5.h>

namespace beamcl {

// Whether HDF5 can decode with this filter. The process's own filters come first. Only where it has
// none is one of beamcl's added: LZF, or a plugin from the folder hdf5-filters beside this library.
bool find_filter(H5Z_filter_t filter);

}  // namespace beamcl
