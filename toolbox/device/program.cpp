#include "device/program.hpp"

#include "base/text.hpp"

namespace beamcl {
namespace {

std::string macro_text(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("({:.9e}f)", *real);
  return value_text(value);
}

}  // namespace

Program::Program(Device& device, const Defines& defines, std::vector<bcl_source> sources)
    : device_(&device) {
  std::string macros = driver_macros(device.info());
  for (const auto& [name, value] : defines) {
    macros += fmt::format("#define {} {}\n", name, macro_text(value));
  }
  std::size_t hash = std::hash<std::string>()(macros);
  for (const bcl_source& source : sources)
    hash = 31 * hash + std::hash<std::string_view>()(source.text);
  macros.insert(0, device.source_mark().text());
  sources.insert(sources.begin(), {"defines", macros.c_str()});
  // Without -w, some drivers print a count of their warnings.
  const char* options = "-cl-std=CL1.2 -cl-mad-enable -cl-denorms-are-zero -w";
  program_ = device.program(hash, [&]() -> Owned<cl_program> {
    cl_program made = nullptr;
    check(bcl_build(device.context(), sources.data(), sources.size(), options, &made, nullptr));
    return {made, {device.context()}};
  });
}

Kernel::Kernel(Device& device, cl_program program, std::string name)
    : device_(&device), name_(std::move(name)) {
  cl_kernel made = nullptr;
  check(bcl_create_kernel(device.context(), program, name_.c_str(), &made));
  kernel_ = {made, {device.context()}};
}

std::size_t Kernel::max_group_size() const {
  std::size_t size = 0;
  check(clGetKernelWorkGroupInfo(kernel_.get(), device_->handle(), CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof size, &size, nullptr),
        "query a kernel");
  return std::min(size, device_->info().max_group_size);
}

void Kernel::set_bytes(cl_uint index, std::size_t bytes, const void* value) {
  const cl_int code = clSetKernelArg(kernel_.get(), index, bytes, value);
  if (code != CL_SUCCESS) check(code, fmt::format("set argument {} of \"{}\"", index, name_));
}

void Kernel::require_argument_count(std::size_t count) const {
  cl_uint expected = 0;
  check(clGetKernelInfo(kernel_.get(), CL_KERNEL_NUM_ARGS, sizeof expected, &expected, nullptr),
        "query a kernel");
  if (count != expected)
    fail<DeviceError>("\"{}\" takes {} arguments, not {}", name_, expected, count);
}

void Kernel::launch(const Grid& grid) {
  if (grid.groups[0] == 0 || grid.groups[1] == 0) return;
  const std::array<std::size_t, 2> global{grid.groups[0] * grid.group_size, grid.groups[1]};
  const std::array<std::size_t, 2> local{grid.group_size, 1};
  device_->enqueue(name_, [&](cl_event* event) {
    if (grid.group_size > device_->info().max_group_size) return CL_INVALID_WORK_GROUP_SIZE;
    return clEnqueueNDRangeKernel(device_->queue(), kernel_.get(), 2, nullptr, global.data(),
                                  local.data(), 0, nullptr, event);
  });
}

}  // namespace beamcl
