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

%include "native.hpp"
