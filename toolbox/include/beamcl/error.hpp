#pragma once

#include <stdexcept>

namespace beamcl {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An unknown or impossible setting, or a missing or unknown input.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A call out of order.
class StateError : public Error {
 public:
  using Error::Error;
};

// Arrays or file contents that cannot be used.
class DataError : public Error {
 public:
  using Error::Error;
};

// A file that cannot be opened, read or written.
class FileError : public Error {
 public:
  using Error::Error;
};

// No suitable device, or a failure inside OpenCL.
class DeviceError : public Error {
 public:
  using Error::Error;
};

class DeviceMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

// A computation that reached NaN or infinity.
class NumericalError : public Error {
 public:
  using Error::Error;
};

}  // namespace beamcl
