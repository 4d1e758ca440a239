#if BEAMCL_HAS_VKFFT

#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "ops/fft/fft_libraries.hpp"
#include "ops/fft/vkfft_calls.hpp"

// VkFFT would switch the whole process's locale, and switch back through a freed name.
#define setlocale(category, name) nullptr
// Standard output is for JSON.
#define printf(...) 0
#define clBuildProgram(program, count, devices, ...) \
  beamcl::VkfftCalls::build(program, count, devices)
#define clCreateBuffer(...) \
  beamcl::VkfftCalls::made(clCreateBuffer(__VA_ARGS__), clReleaseMemObject)
#define clCreateCommandQueue(...) \
  beamcl::VkfftCalls::made(clCreateCommandQueue(__VA_ARGS__), clReleaseCommandQueue)
#define clCreateKernel(...) beamcl::VkfftCalls::made(clCreateKernel(__VA_ARGS__), clReleaseKernel)
#define clCreateProgramWithSource(...) \
  beamcl::VkfftCalls::made(clCreateProgramWithSource(__VA_ARGS__), clReleaseProgram)
#define clReleaseMemObject(object) clReleaseMemObject(beamcl::VkfftCalls::gone(object))
#define clReleaseCommandQueue(object) clReleaseCommandQueue(beamcl::VkfftCalls::gone(object))
#define clReleaseKernel(object) clReleaseKernel(beamcl::VkfftCalls::gone(object))
#define clReleaseProgram(object) clReleaseProgram(beamcl::VkfftCalls::gone(object))
#define malloc(bytes) beamcl::VkfftCalls::made(malloc(bytes), free)
#define calloc(count, bytes) beamcl::VkfftCalls::made(calloc(count, bytes), free)
#define free(memory) free(beamcl::VkfftCalls::gone(memory))
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef setlocale
#undef printf
#undef malloc
#undef calloc
#undef free
#undef clBuildProgram
#undef clCreateBuffer
#undef clCreateCommandQueue
#undef clCreateKernel
#undef clCreateProgramWithSource
#undef clReleaseMemObject
#undef clReleaseCommandQueue
#undef clReleaseKernel
#undef clReleaseProgram

namespace beamcl {
namespace {

void check_vkfft(VkFFTResult result, const char* action, const std::string& log = "") {
  if (result == VKFFT_ERROR_FAILED_TO_ALLOCATE) {
    fail<DeviceMemoryError>("too little device memory for VkFFT to {}", action);
  }
  if (result != VKFFT_SUCCESS) {
    fail<DeviceError>("VkFFT cannot {}: error {}{}{}", action, static_cast<int>(result),
                      log.empty() ? "" : "\n", log);
  }
}

// VkFFT prints numbers into its kernels, so they need decimal points.
VkFFTResult plan_in_c_locale(VkFFTApplication& application,
                             const VkFFTConfiguration& configuration) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const locale_t own = uselocale(plain);
  const VkFFTResult result = initializeVkFFT(&application, configuration);
  uselocale(own);
  return result;
}

class VkfftPlan final : public FftPlan {
 public:
  VkfftPlan(Device& device, const FftLayout& layout)
      : device_(device.handle()),
        context_(bcl_context_handle(device.context())),
        queue_(device.queue()),
        bytes_(layout.bytes()) {
    VkFFTConfiguration configuration{};
    configuration.FFTdim = layout.shape.size();
    std::copy(layout.shape.rbegin(), layout.shape.rend(), configuration.size);
    configuration.numberBatches = layout.batch;
    configuration.doublePrecision = layout.dtype == DType::complex128 ? 1 : 0;
    // Without tables it calls native_sin, whose error has no bound.
    configuration.useLUT = 1;
    configuration.device = &device_;
    configuration.context = &context_;
    configuration.bufferSize = &bytes_;
    VkfftCalls calls;
    const VkFFTResult result = plan_in_c_locale(application_, configuration);
    if (result != VKFFT_SUCCESS) calls.release_leftovers();
    check_vkfft(result, "plan a transform", calls.build_log());
  }

  ~VkfftPlan() override {
    clFinish(queue_);
    deleteVkFFT(&application_);
  }

  void transform(const Buffer& data, Direction direction) override {
    // VkFFT binds a buffer anew only when the address of its handle changes.
    if (data.handle() != handles_.at(current_)) {
      current_ = 1 - current_;
      handles_.at(current_) = data.handle();
    }
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue_;
    launch.buffer = &handles_.at(current_);
    check_vkfft(VkFFTAppend(&application_, direction == Direction::forward ? -1 : 1, &launch),
                "run a transform");
  }

 private:
  // VkFFT keeps pointers to these.
  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
  std::uint64_t bytes_;
  std::array<cl_mem, 2> handles_{};
  std::size_t current_ = 0;
  VkFFTApplication application_{};
};

}  // namespace

std::unique_ptr<FftPlan> plan_vkfft(Device& device, const FftLayout& layout) {
  return std::make_unique<VkfftPlan>(device, layout);
}

}  // namespace beamcl

#endif
