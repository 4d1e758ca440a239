#include "bindings/buffers.hpp"

#include <array>

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl::python {
namespace {

// In the order of DType.
constexpr std::array formats{"B", "b", "H", "h", "I", "i", "L", "l", "f", "d", "Zf", "Zd"};
static_assert(sizeof(long) == 8);

DType dtype_in(const Py_buffer& view) {
  std::string format = view.format ? view.format : "B";
  if (format == "q" || format == "Q") format = format == "q" ? "l" : "L";
  const auto* found = std::find(formats.begin(), formats.end(), format);
  if (found == formats.end()) fail<DataError>("cannot use an array of format \"{}\"", format);
  return static_cast<DType>(found - formats.begin());
}

struct Exported {
  Array array;
  std::vector<Py_ssize_t> shape;
  std::vector<Py_ssize_t> strides;
};

struct Exporter {
  PyObject header;
  Exported* exported;
};

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  Exported& exported = *reinterpret_cast<Exporter*>(self)->exported;
  Array& array = exported.array;
  const auto bytes = static_cast<Py_ssize_t>(array.bytes());
  if (PyBuffer_FillInfo(view, self, array.data(), bytes, 0, flags) < 0) return -1;
  if ((flags & PyBUF_RECORDS_RO) != PyBUF_RECORDS_RO) return 0;
  view->format = const_cast<char*>(formats.at(static_cast<std::size_t>(array.dtype())));
  view->itemsize = static_cast<Py_ssize_t>(element_bytes(array.dtype()));
  view->ndim = static_cast<int>(exported.shape.size());
  view->shape = exported.shape.data();
  view->strides = exported.strides.data();
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  delete reinterpret_cast<Exporter*>(self)->exported;
  PyObject_Free(self);
  Py_DECREF(reinterpret_cast<PyObject*>(type));
}

PyTypeObject* exporter_type() {
  static std::array<PyType_Slot, 3> slots{{{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                                           {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                           {0, nullptr}}};
  static PyType_Spec spec{"beamcl._native.Memory", sizeof(Exporter), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  // The GIL guards this. A static's own guard could deadlock with it.
  static PyObject* type = nullptr;
  if (!type) type = owned(PyType_FromSpec(&spec)).release();
  return reinterpret_cast<PyTypeObject*>(type);
}

}  // namespace

Array borrow_array(PyObject* exporter) {
  const std::shared_ptr<Py_buffer> view(new Py_buffer{}, [](Py_buffer* held) {
    const HoldGil gil;
    PyBuffer_Release(held);
    delete held;
  });
  if (PyObject_GetBuffer(exporter, view.get(), PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
    throw PythonError();
  }
  return Array::view(dtype_in(*view), {view->shape, view->shape + view->ndim}, view->buf, view);
}

Reference export_array(const Array& array) {
  auto exported = std::make_unique<Exported>();
  exported->array = array;
  exported->shape.assign(array.shape().begin(), array.shape().end());
  exported->strides.resize(array.shape().size());
  auto stride = static_cast<Py_ssize_t>(element_bytes(array.dtype()));
  for (std::size_t axis = array.shape().size(); axis-- > 0;) {
    exported->strides[axis] = stride;
    stride *= exported->shape[axis];
  }
  Reference exporter = owned(PyType_GenericAlloc(exporter_type(), 0));
  reinterpret_cast<Exporter*>(exporter.get())->exported = exported.release();
  return exporter;
}

}  // namespace beamcl::python
