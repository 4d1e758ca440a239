#if BEAMCL_HAS_CLFFT

#include <mutex>

#include "base/elements.hpp"
#include "ops/fft/fft_libraries.hpp"

// After the toolbox, which sets the OpenCL version.
#include <clFFT.h>
#include <dlfcn.h>

namespace beamcl {
namespace {

// clFFT keeps plans and kernels in global tables.
std::mutex library_mutex;
std::size_t live_plans = 0;

// clFFT exports MD5_Init and its kin. Linked in, they would displace OpenSSL's for the whole
// process, so it is loaded privately, and only when it is asked for.
void* find_in_clfft(const char* function) {
  static void* const library = [] {
    void* const loaded = dlopen("libclFFT.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!loaded) fail<DeviceError>("cannot load clFFT: {}; install libclfft2", dlerror());
    return loaded;
  }();
  void* const found = dlsym(library, function);
  if (!found) fail<DeviceError>("this clFFT lacks {}", function);
  return found;
}

#define CLFFT_FUNCTION(name) reinterpret_cast<decltype(&(name))>(find_in_clfft(#name))

void check_clfft(clfftStatus status) {
  check(static_cast<cl_int>(status), "use clFFT");
}

// Tearing the library down with its last plan releases the contexts that its tables hold.
struct PlanHandle {
  PlanHandle() {
    const std::lock_guard lock(library_mutex);
    clfftSetupData setup{clfftVersionMajor, clfftVersionMinor, clfftVersionPatch, 0};
    if (live_plans == 0) check_clfft(CLFFT_FUNCTION(clfftSetup)(&setup));
    ++live_plans;
  }
  PlanHandle(const PlanHandle&) = delete;
  PlanHandle& operator=(const PlanHandle&) = delete;
  ~PlanHandle() {
    const std::lock_guard lock(library_mutex);
    if (value != 0) destroy(&value);
    if (--live_plans == 0) tear_down();
  }

  clfftPlanHandle value = 0;
  decltype(&clfftDestroyPlan) destroy = CLFFT_FUNCTION(clfftDestroyPlan);
  decltype(&clfftTeardown) tear_down = CLFFT_FUNCTION(clfftTeardown);
};

class ClfftPlan final : public FftPlan {
 public:
  ClfftPlan(Device& device, const FftLayout& layout) : queue_(device.queue()) {
    const std::lock_guard lock(library_mutex);
    const Shape lengths(layout.shape.rbegin(), layout.shape.rend());
    check_clfft(CLFFT_FUNCTION(clfftCreateDefaultPlan)(
        &plan_.value, bcl_context_handle(device.context()), static_cast<clfftDim>(lengths.size()),
        lengths.data()));
    const bool single = layout.dtype == DType::complex64;
    check_clfft(
        CLFFT_FUNCTION(clfftSetPlanPrecision)(plan_.value, single ? CLFFT_SINGLE : CLFFT_DOUBLE));
    check_clfft(CLFFT_FUNCTION(clfftSetPlanBatchSize)(plan_.value, layout.batch));
    check_clfft(CLFFT_FUNCTION(clfftSetPlanDistance)(plan_.value, element_count(lengths),
                                                     element_count(lengths)));
    check_clfft(CLFFT_FUNCTION(clfftSetPlanScale)(plan_.value, CLFFT_BACKWARD, 1));
    check_clfft(CLFFT_FUNCTION(clfftBakePlan)(plan_.value, 1, &queue_, nullptr, nullptr));
    std::size_t scratch_bytes = 0;
    check_clfft(CLFFT_FUNCTION(clfftGetTmpBufSize)(plan_.value, &scratch_bytes));
    if (scratch_bytes > 0) scratch_ = device.allocate(scratch_bytes);
  }

  ~ClfftPlan() override { clFinish(queue_); }

  void transform(const Buffer& data, Direction direction) override {
    const std::lock_guard lock(library_mutex);
    cl_mem handle = data.handle();
    const clfftDirection way = direction == Direction::forward ? CLFFT_FORWARD : CLFFT_BACKWARD;
    check_clfft(CLFFT_FUNCTION(clfftEnqueueTransform)(
        plan_.value, way, 1, &queue_, 0, nullptr, nullptr, &handle, nullptr, scratch_.handle()));
  }

 private:
  cl_command_queue queue_;
  PlanHandle plan_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<FftPlan> plan_clfft(Device& device, const FftLayout& layout) {
  return std::make_unique<ClfftPlan>(device, layout);
}

}  // namespace beamcl

#endif
