#include "bindings/conversions.hpp"

#include "base/elements.hpp"
#include "bindings/buffers.hpp"

namespace beamcl::python {
namespace {

const char* exception_class(const std::exception& error) {
  if (dynamic_cast<const UsageError*>(&error)) return "UsageError";
  if (dynamic_cast<const StateError*>(&error)) return "StateError";
  if (dynamic_cast<const DataError*>(&error)) return "DataError";
  if (dynamic_cast<const FileError*>(&error)) return "FileError";
  if (dynamic_cast<const DeviceMemoryError*>(&error)) return "DeviceMemoryError";
  if (dynamic_cast<const DeviceError*>(&error)) return "DeviceError";
  if (dynamic_cast<const NumericalError*>(&error)) return "NumericalError";
  return "Error";
}

std::string type_name(PyObject* object) {
  std::string name;
  from_python(owned(PyType_GetName(Py_TYPE(object))).get(), name);
  return name;
}

Numbers numbers_in(PyObject* tuple, const std::string& name) {
  Numbers numbers;
  for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); ++i) {
    PyObject* item = PyTuple_GetItem(tuple, i);
    if (!PyFloat_Check(item) && !PyLong_Check(item)) {
      fail<UsageError>("{}: expected numbers, found {}", name, type_name(item));
    }
    numbers.push_back(PyFloat_AsDouble(item));
    if (PyErr_Occurred()) throw PythonError();
  }
  return numbers;
}

Value value_of(PyObject* object, const std::string& name) {
  if (PyBool_Check(object)) return object == Py_True;
  if (PyFloat_Check(object)) return PyFloat_AsDouble(object);
  if (PyLong_Check(object)) {
    int overflow = 0;
    const std::int64_t integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow != 0) fail<UsageError>("{}: the number is too large", name);
    return integer;
  }
  if (PyTuple_Check(object)) return numbers_in(object, name);
  if (!PyUnicode_Check(object)) {
    fail<UsageError>("{}: expected a number, a flag or text, found {}", name, type_name(object));
  }
  std::string text;
  from_python(object, text);
  return text;
}

template <class Action>
void for_each_item(PyObject* dictionary, const Action& action) {
  const Reference items = owned(PyMapping_Items(dictionary));
  for (Py_ssize_t i = 0; i < PyList_Size(items.get()); ++i) {
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    if (!PyArg_ParseTuple(PyList_GetItem(items.get(), i), "OO", &key, &value)) throw PythonError();
    std::string name;
    from_python(key, name);
    action(name, value);
  }
}

Reference to_python(const Reference& object) {
  return owned(Py_NewRef(object.get()));
}
using python::to_python;

// Structs cross as tuples, in the order of the package's named tuples.
template <class... Parts>
Reference tuple_of(const Parts&... parts) {
  return owned(PyTuple_Pack(sizeof...(parts), to_python(parts).get()...));
}

}  // namespace

// Messages hold file names, which need not be UTF-8.
Reference to_python(const std::string& text) {
  return owned(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

Reference to_python(const Value& value) {
  return std::visit([](const auto& held) { return to_python(held); }, value);
}

Reference to_python(const DeviceArray& array) {
  const CudaMemory* const cuda = array.cuda();
  return tuple_of(wrap_device_array(array), std::string(dtype_name(array.dtype())), array.shape(),
                  cuda ? cuda->address() : 0, cuda ? cuda->ordinal() : 0,
                  array.on_host() ? std::optional(*array.on_host()) : std::nullopt);
}

Reference to_python(const SharedTensor& tensor) {
  return export_tensor(tensor);
}

Reference to_python(const StoredResult& stored) {
  return tuple_of(stored.plugin, TimedResult{stored.result, 0, stored.origin.arrays},
                  stored.origin.settings);
}

Reference to_python(const Array& array) {
  return export_array(array);
}

Reference to_python(const DeviceInfo& device) {
  return tuple_of(device.id, device.name, device.type, device.vendor, device.platform,
                  device.driver, device.fp64, device.compute_units, device.max_group_size,
                  device.memory, device.max_allocation, device.local_memory);
}

Reference to_python(const Message& message) {
  return tuple_of(message.level == LogLevel::warning, message.text);
}

Reference to_python(const KernelTime& time) {
  return tuple_of(time.device, time.kernel, time.launches, time.seconds);
}

Reference to_python(const Field& field) {
  return tuple_of(field.name, field.help, field.unit, field.lowest, field.highest, field.choices,
                  field.count, static_cast<int>(field.type), field.default_value);
}

Reference to_python(const Input& input) {
  return tuple_of(input.name, input.help, input.is_data(), input.is_required());
}

Reference to_python(const Output& output) {
  return tuple_of(output.name, output.help, output.plotted, output.weights);
}

void raise_current_exception() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    const Reference module(PyImport_ImportModule("beamcl._errors"));
    const Reference type(module ? PyObject_GetAttrString(module.get(), exception_class(error))
                                : nullptr);
    if (type) PyErr_Format(type.get(), "%s", error.what());
  }
}

void from_python(PyObject* object, std::string& text) {
  PyObject* encoded = nullptr;
  if (!PyUnicode_FSConverter(object, &encoded)) throw PythonError();
  text = PyBytes_AsString(owned(encoded).get());
}

void from_python(PyObject* object, Settings& settings) {
  for_each_item(object, [&](const std::string& name, PyObject* value) {
    settings[name] = value_of(value, name);
  });
}

void from_python(PyObject* object, Arrays& arrays) {
  for_each_item(object, [&](const std::string& name, PyObject* value) {
    arrays[name] = borrow_array(value);
  });
}

void from_python(PyObject* object, std::vector<std::string>& texts) {
  const Reference list = owned(PySequence_List(object));
  for (Py_ssize_t i = 0; i < PyList_Size(list.get()); ++i)
    from_python(PyList_GetItem(list.get(), i), texts.emplace_back());
}

void from_python(PyObject* object, Array& array) {
  array = borrow_array(object);
}

void from_python(PyObject* object, Placement& placement) {
  PyObject *input = nullptr, *output = nullptr;
  int keeps_output = 0, is_adjoint = 0;
  if (!PyArg_ParseTuple(object, "OpOp", &input, &keeps_output, &output, &is_adjoint))
    throw PythonError();
  const auto array_in = [](PyObject* capsule) {
    return capsule == Py_None ? std::nullopt : std::optional(unwrap_device_array(capsule));
  };
  placement = {{array_in(input), keeps_output != 0, array_in(output)}, is_adjoint != 0};
}

void from_python(PyObject* object, Look& look) {
  PyObject* inputs = nullptr;
  if (!PyArg_ParseTuple(object, "Oi", &inputs, &look.growth)) throw PythonError();
  from_python(inputs, look.inputs);
}

void from_python(PyObject* object, NextLook& callback) {
  callback = [object](const TimedResult& latest) {
    const HoldGil gil;
    Look look{};
    from_python(owned(PyObject_CallObject(object, tuple_of(latest).get())).get(), look);
    return look;
  };
}

void from_python(PyObject* object, ProgressCallback& callback) {
  callback = [object](const Progress& progress) {
    const HoldGil gil;
    const Reference arguments = tuple_of(progress.done, progress.total, progress.figures);
    return owned(PyObject_CallObject(object, arguments.get())).get() != Py_False;
  };
}

Reference to_python(const Job& job) {
  return tuple_of(job.inputs, job.settings, job.metadata);
}

Reference to_python(const Definition& definition) {
  return tuple_of(definition.summary, definition.fields, definition.inputs, definition.outputs,
                  definition.files->input_help, definition.files->fields,
                  definition.files->settings_from_input, definition.files->common_names,
                  definition.renewable_inputs, definition.files->settings_for_reading,
                  definition.takes_device_arrays, definition.has_adjoint,
                  definition.inputs_by_position);
}

Reference to_python(const FileResult& run) {
  return tuple_of(run.timed, run.settings, run.recorded);
}

Reference to_python(const TimedResult& timed) {
  const Result& result = timed.result;
  return tuple_of(result.arrays, result.figures, result.cancelled, result.profile, timed.seconds,
                  timed.origin, timed.kept, timed.kept_name);
}

}  // namespace beamcl::python
