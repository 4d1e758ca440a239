// beamcl._native: the C++ layer, for any plugin. The package beamcl is its only caller.
// Conversions hold the GIL; the wrapped calls do not.
%module _wrapped

%{
#include "bindings/conversions.hpp"
%}

%define CONVERT_IN(Type)
%typemap(in) const Type& (Type converted) {
  if (!beamcl::python::guarded([&] { beamcl::python::from_python($input, converted); })) SWIG_fail;
  $1 = &converted;
}
%enddef

%define CONVERT_OUT(Type)
%typemap(out) Type {
  const Type& value = $1;
  if (!beamcl::python::guarded([&] { $result = beamcl::python::to_python(value).release(); })) {
    SWIG_fail;
  }
}
%enddef

CONVERT_IN(std::string)
CONVERT_IN(beamcl::Settings)
CONVERT_IN(beamcl::Arrays)
CONVERT_IN(beamcl::ProgressCallback)
CONVERT_IN(std::vector<std::string>)
CONVERT_IN(beamcl::python::Look)
CONVERT_IN(beamcl::python::NextLook)
CONVERT_IN(beamcl::Array)
CONVERT_IN(beamcl::python::Placement)
%typemap(in) const beamcl::DeviceArray& {
  if (!beamcl::python::guarded([&] {
        $1 = const_cast<beamcl::DeviceArray*>(&beamcl::python::unwrap_device_array($input));
      })) {
    SWIG_fail;
  }
}
CONVERT_OUT(beamcl::Arrays)
CONVERT_OUT(beamcl::DeviceArray)
CONVERT_OUT(std::optional<beamcl::DeviceArray>)
CONVERT_OUT(std::optional<beamcl::python::FileResult>)
CONVERT_OUT(beamcl::StoredResult)
CONVERT_OUT(beamcl::python::SharedTensor)
CONVERT_OUT(beamcl::python::FileResult)
CONVERT_OUT(std::string)
CONVERT_OUT(std::vector<std::string>)
CONVERT_OUT(std::vector<beamcl::DeviceInfo>)
CONVERT_OUT(std::vector<beamcl::python::Message>)
CONVERT_OUT(beamcl::Array)
CONVERT_OUT(beamcl::Settings)
CONVERT_OUT(beamcl::Job)
CONVERT_OUT(beamcl::Definition)
CONVERT_OUT(beamcl::python::TimedResult)

%exception {
  if (!beamcl::python::guarded([&] { $action })) SWIG_fail;
}

// Too quick to be worth giving up the GIL; and a destructor may run while Python shuts down.
%nothread beamcl::python::take_messages;
%nothread beamcl::python::Handle::~Handle;
%ignore beamcl::python::Message;
%ignore beamcl::python::TimedResult;
%ignore beamcl::python::FileResult;
%ignore beamcl::python::Look;
%ignore beamcl::python::Placement;
// These have no default constructor.
%feature("valuewrapper") beamcl::DeviceArray;
%feature("valuewrapper") beamcl::python::SharedTensor;
namespace beamcl {
class DeviceArray;
namespace python {
struct SharedTensor;
}
}

%include "native.hpp"
