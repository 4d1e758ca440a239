// Between the C++ layer's values and Python's plain ones. All of it needs the GIL.
#pragma once

#include "bindings/reference.hpp"

#include "bindings/native.hpp"

namespace beamcl::python {

// Turns the C++ exception in flight into a Python one.
void raise_current_exception();

// False, with a Python exception set, if the action threw.
template <class Action>
bool guarded(const Action& action) {
  try {
    action();
    return true;
  } catch (const std::exception&) {
    raise_current_exception();
  } catch (const PythonError&) {
    return false;
  }
  return false;
}

void from_python(PyObject* object, std::string& text);
void from_python(PyObject* object, Settings& settings);
void from_python(PyObject* object, Arrays& arrays);
void from_python(PyObject* object, std::vector<std::string>& texts);
void from_python(PyObject* object, Array& array);
void from_python(PyObject* object, Placement& placement);
void from_python(PyObject* object, Look& look);
// The caller must keep these two callables alive.
void from_python(PyObject* object, NextLook& callback);
void from_python(PyObject* object, ProgressCallback& callback);

Reference to_python(const std::string& text);
Reference to_python(const Value& value);
Reference to_python(const DeviceArray& array);
Reference to_python(const SharedTensor& tensor);
Reference to_python(const StoredResult& stored);
Reference to_python(const Array& array);
Reference to_python(const DeviceInfo& device);
Reference to_python(const Message& message);
Reference to_python(const KernelTime& time);
Reference to_python(const Field& field);
Reference to_python(const Input& input);
Reference to_python(const Output& output);
Reference to_python(const Job& job);
Reference to_python(const Definition& definition);
Reference to_python(const TimedResult& timed);
Reference to_python(const FileResult& run);

template <class T>
requires std::is_arithmetic_v<T> Reference to_python(T number) {
  if constexpr (std::is_same_v<T, bool>) {
    return owned(PyBool_FromLong(number));
  } else if constexpr (std::is_integral_v<T>) {
    return owned(PyLong_FromLongLong(static_cast<long long>(number)));
  } else {
    return owned(PyFloat_FromDouble(number));
  }
}

template <class T>
Reference to_python(const std::optional<T>& value) {
  return value ? to_python(*value) : owned(Py_NewRef(Py_None));
}

template <class T>
Reference to_python(const std::vector<T>& values) {
  Reference list = owned(PyList_New(0));
  for (const T& value : values) {
    if (PyList_Append(list.get(), to_python(value).get()) < 0) throw PythonError();
  }
  return list;
}

template <class T>
Reference to_python(const std::map<std::string, T>& values) {
  Reference dictionary = owned(PyDict_New());
  for (const auto& [name, value] : values) {
    if (PyDict_SetItem(dictionary.get(), to_python(name).get(), to_python(value).get()) < 0) {
      throw PythonError();
    }
  }
  return dictionary;
}

}  // namespace beamcl::python
