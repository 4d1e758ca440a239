// Owning Python objects, and the GIL, from C++.
#pragma once

#include <Python.h>

#include <memory>

namespace beamcl::python {

// Unwinds C++ while Python's own exception waits in the thread's state.
struct PythonError {};

struct Decrement {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Reference = std::unique_ptr<PyObject, Decrement>;

// For what Python's calls return: a new reference, or null on failure.
inline Reference owned(PyObject* object) {
  if (!object) throw PythonError();
  return Reference(object);
}

class HoldGil {
 public:
  HoldGil() : state_(PyGILState_Ensure()) {}
  HoldGil(const HoldGil&) = delete;
  HoldGil& operator=(const HoldGil&) = delete;
  ~HoldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace beamcl::python
