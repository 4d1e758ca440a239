"""The C++ layer's errors, each also the built-in exception that Python code would expect."""


class Error(Exception):
    """Anything that beamcl raises."""


class UsageError(Error, TypeError, ValueError):
    """An unknown or impossible setting, or a missing or unknown input."""


class StateError(Error, RuntimeError):
    """A call out of order, or in a forked process."""


class DataError(Error, ValueError):
    """Arrays or file contents that cannot be used."""


class FileError(Error, OSError):
    """A file that cannot be opened, read or written."""


class DeviceError(Error, RuntimeError):
    """No suitable device, or a failure inside OpenCL."""


class DeviceMemoryError(DeviceError, MemoryError):
    """The work does not fit on the devices."""


class NumericalError(Error, ArithmeticError):
    """A computation that reached NaN or infinity."""
