#include "device/arrays/cuda_memory.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "base/text.hpp"

namespace beamcl {
namespace {

// From CUDA's driver API, whose header a build must not need.
constexpr int cuda_success = 0, cuda_out_of_memory = 2, cuda_not_found = 500;
constexpr int cuda_posix_descriptor = 1, cuda_pointer_ordinal = 9;
struct CudaLocation {
  int type_is_device = 1;
  int ordinal;
};
struct CudaAllocation {
  int type_is_pinned = 1;
  int handle_types = cuda_posix_descriptor;
  CudaLocation location;
  std::array<std::uint64_t, 2> unused{};
};
struct CudaAccess {
  CudaLocation location;
  int read_and_write = 3;
};

// From cl_khr_device_uuid and cl_khr_external_memory_opaque_fd.
constexpr cl_device_info device_uuid_query = 0x106A;
constexpr cl_ulong opaque_descriptor_property = 0x2060;
using Uuid = std::array<unsigned char, 16>;

// The arguments must have the types that the driver declares.
template <class... Arguments>
int call_cuda(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* const function = library ? dlsym(library, name) : nullptr;
  return function ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                  : cuda_not_found;
}

void check_cuda(int status, const char* action) {
  if (status == cuda_out_of_memory)
    fail<DeviceMemoryError>("cannot {}: the device is out of memory", action);
  if (status != cuda_success) fail<DeviceError>("cannot {}: CUDA error {}", action, status);
}

int cuda_ordinal_of(const Device& device) {
  const char* const choice = std::getenv("BEAMCL_CUDA_SHARING");
  Uuid own{};
  int count = 0;
  if ((choice && lower_case(choice) == "off") || !device.info().vendor.starts_with("NVIDIA") ||
      clGetDeviceInfo(device.handle(), device_uuid_query, sizeof own, own.data(), nullptr) !=
          CL_SUCCESS ||
      call_cuda("cuInit", 0U) != cuda_success ||
      call_cuda("cuDeviceGetCount", &count) != cuda_success)
    return -1;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Uuid theirs{};
    if (call_cuda("cuDeviceGetUuid_v2", &theirs, ordinal) == cuda_success && theirs == own)
      return ordinal;
  }
  return -1;
}

// Makes the context current that PyTorch and CuPy use. Once started, it stays, as theirs does.
class PrimaryContext {
 public:
  explicit PrimaryContext(int ordinal) {
    static std::mutex mutex;
    static std::map<int, void*> contexts;
    const std::lock_guard lock(mutex);
    void*& context = contexts[ordinal];
    if (!context) call_cuda("cuDevicePrimaryCtxRetain", &context, ordinal);
    is_current_ = context && call_cuda("cuCtxPushCurrent_v2", context) == cuda_success;
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() {
    void* popped = nullptr;
    if (is_current_) call_cuda("cuCtxPopCurrent_v2", &popped);
  }

 private:
  bool is_current_;
};

// A driver may accept the import, and still give OpenCL memory of its own.
bool is_truly_shared(Device& device, const CudaMemory& memory) {
  constexpr std::uint64_t mark = 0x0123456789ABCDEF;
  std::uint64_t seen = 0;
  device.write(memory.buffer(), std::vector{mark});
  device.finish();
  memory.copy_to(reinterpret_cast<CudaAddress>(&seen), sizeof seen);
  return seen == mark;
}

}  // namespace

std::unique_ptr<CudaMemory> CudaMemory::allocate(Device& device, std::size_t bytes) {
  const int ordinal = cuda_ordinal_of(device);
  if (ordinal < 0) return nullptr;
  std::unique_ptr<CudaMemory> memory(new CudaMemory(ordinal));
  if (!memory->map(bytes) || !memory->import_into(device) || !is_truly_shared(device, *memory))
    return nullptr;
  return memory;
}

bool CudaMemory::map(std::size_t bytes) {
  const PrimaryContext context(ordinal_);
  const CudaAllocation kind{.location = {.ordinal = ordinal_}};
  const CudaAccess access{kind.location};
  std::size_t page = 0;
  if (call_cuda("cuMemGetAllocationGranularity", &page, &kind, 0) != cuda_success) return false;
  bytes_ = round_up(bytes, page);
  const int created = call_cuda("cuMemCreate", &allocation_, bytes_, &kind, 0ULL);
  if (created == cuda_out_of_memory) check_cuda(created, "keep an array on the device");
  return created == cuda_success &&
         call_cuda("cuMemAddressReserve", &address_, bytes_, 0UL, 0ULL, 0ULL) == cuda_success &&
         call_cuda("cuMemMap", address_, bytes_, 0UL, allocation_, 0ULL) == cuda_success &&
         call_cuda("cuMemSetAccess", address_, bytes_, &access, 1UL) == cuda_success;
}

bool CudaMemory::import_into(const Device& device) {
  // It is of OpenCL 3.0, which older loaders lack.
  const auto create =
      reinterpret_cast<cl_mem (*)(cl_context, const cl_ulong*, cl_mem_flags, std::size_t, void*,
                                  cl_int*)>(dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties"));
  const PrimaryContext context(ordinal_);
  int descriptor = -1;
  if (!create || call_cuda("cuMemExportToShareableHandle", &descriptor, allocation_,
                           cuda_posix_descriptor, 0ULL) != cuda_success)
    return false;
  const std::array<cl_ulong, 3> properties{opaque_descriptor_property,
                                           static_cast<cl_ulong>(descriptor), 0};
  cl_mem made = create(bcl_context_handle(device.context()), properties.data(), CL_MEM_READ_WRITE,
                       bytes_, nullptr, nullptr);
  // An import takes over the descriptor.
  if (!made) close(descriptor);
  if (made) buffer_ = Buffer(Owned<cl_mem>(made), bytes_);
  return made != nullptr;
}

CudaMemory::~CudaMemory() {
  const PrimaryContext context(ordinal_);
  call_cuda("cuCtxSynchronize");
  buffer_ = {};
  if (address_ != 0) {
    call_cuda("cuMemUnmap", address_, bytes_);
    call_cuda("cuMemAddressFree", address_, bytes_);
  }
  if (allocation_ != 0) call_cuda("cuMemRelease", allocation_);
}

void CudaMemory::wait_for_cuda() const {
  const PrimaryContext context(ordinal_);
  check_cuda(call_cuda("cuCtxSynchronize"), "wait for CUDA");
}

void CudaMemory::copy(CudaAddress target, CudaAddress source, std::size_t bytes) const {
  const PrimaryContext context(ordinal_);
  wait_for_cuda();
  check_cuda(call_cuda("cuMemcpy", target, source, bytes), "copy a CUDA array");
  wait_for_cuda();
}

void CudaMemory::copy_from(CudaAddress source, std::size_t bytes) const {
  copy(address_, source, bytes);
}

void CudaMemory::copy_to(CudaAddress target, std::size_t bytes) const {
  copy(target, address_, bytes);
}

int cuda_ordinal_at(CudaAddress address) {
  int ordinal = -1;
  call_cuda("cuPointerGetAttribute", &ordinal, cuda_pointer_ordinal, address);
  return ordinal;
}

}  // namespace beamcl
