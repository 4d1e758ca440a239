// Arrays cross by the buffer protocol, without a copy either way.
#pragma once

#include "bindings/reference.hpp"

#include "beamcl/array.hpp"

namespace beamcl::python {

// The exporter's buffer stays held while any copy of the array lives.
Array borrow_array(PyObject* exporter);
// An object that exports the array's memory, and keeps it alive.
Reference export_array(const Array& array);

}  // namespace beamcl::python
