#pragma once

#include <array>

#include "device/device.hpp"

namespace beamcl {

// The macros of a build.
using Defines = std::map<std::string, Value>;

inline Value macro(std::size_t number) {
  return static_cast<std::int64_t>(number);
}

// Groups along up to two axes, each of `group_size` work-items along the first.
struct Grid {
  std::array<std::size_t, 2> groups;
  std::size_t group_size;

  static Grid covering(std::size_t items, std::size_t group_size, std::size_t layers = 1) {
    return {{(items + group_size - 1) / group_size, layers}, group_size};
  }
};

class Kernel {
 public:
  Kernel(Device& device, cl_program program, std::string name);

  // Arguments go in the kernel's order. Integers and flags cross as int, reals as float, and
  // structs as they are.
  template <class... Arguments>
  void operator()(const Grid& grid, const Arguments&... arguments) {
    cl_uint index = 0;
    (set(index++, arguments), ...);
    launch(grid);
  }

  // For argument lists that are known only at run time.
  template <class Variant>
  void run(const Grid& grid, const std::vector<Variant>& arguments) {
    require_argument_count(arguments.size());
    for (cl_uint index = 0; index < arguments.size(); ++index) {
      std::visit([&](const auto& argument) { set(index, argument); }, arguments[index]);
    }
    launch(grid);
  }

  // Registers can hold this below the device's limit.
  std::size_t max_group_size() const;

 private:
  template <class T>
  void set(cl_uint index, const T& argument) {
    if constexpr (std::is_same_v<T, Buffer>) {
      cl_mem handle = argument.handle();
      set_bytes(index, sizeof(cl_mem), &handle);
    } else if constexpr (std::is_same_v<T, std::shared_ptr<Buffer>>) {
      argument ? set(index, *argument) : set(index, Buffer());
    } else if constexpr (std::is_class_v<T>) {
      set_bytes(index, sizeof argument, &argument);
    } else {
      const auto number =
          static_cast<std::conditional_t<std::is_integral_v<T>, cl_int, cl_float>>(argument);
      set_bytes(index, sizeof number, &number);
    }
  }
  void set_bytes(cl_uint index, std::size_t bytes, const void* value);
  void require_argument_count(std::size_t count) const;
  void launch(const Grid& grid);

  Device* device_;
  std::string name_;
  Owned<cl_kernel> kernel_;
};

class Program {
 public:
  Program(Device& device, const Defines& defines, std::vector<bcl_source> sources);

  Kernel kernel(const std::string& name) const { return {*device_, program_.get(), name}; }

 private:
  Device* device_;
  Device::SharedProgram program_;
};

}  // namespace beamcl
