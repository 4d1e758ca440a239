#include "device/device.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "device/transfer/pinned_ring.hpp"
#include "device/verdicts.hpp"

namespace beamcl {
namespace {

// A driver copies ordinary memory on one core. Below this size, that is as quick as all cores are.
constexpr std::size_t least_ring_transfer_bytes = 2 << 20;
constexpr std::size_t ring_stage_bytes = 4 << 20;
constexpr std::size_t bytes_per_core_task = 64 << 10;
constexpr std::size_t most_kept_programs = 64;

PinnedRing::Step on_all_cores(std::size_t item_bytes, Device::Fill work) {
  return [item_bytes, work = std::move(work)](Range items, void* first) {
    parallel_pieces(items.count, ceil_div(bytes_per_core_task, item_bytes), [&](Range part) {
      work({items.first + part.first, part.count},
           static_cast<char*>(first) + part.first * item_bytes);
    });
  };
}

std::optional<KernelForm> chosen_form() {
  const char* variable = std::getenv("BEAMCL_KERNELS");
  const std::string name = variable ? lower_case(variable) : "";
  if (name.empty() || name == "auto") return std::nullopt;
  const auto* const found = std::ranges::find(kernel_form_names, name);
  if (found == kernel_form_names.end())
    fail<UsageError>("BEAMCL_KERNELS: found \"{}\"; expected auto, cpu, gpu or general", name);
  return static_cast<KernelForm>(found - kernel_form_names.begin());
}

}  // namespace

void check(bcl_status status) {
  if (status == BCL_OUT_OF_MEMORY) throw DeviceMemoryError(bcl_last_error());
  if (status != BCL_OK) throw DeviceError(bcl_last_error());
}

void check(cl_int code, std::string_view action) {
  // Drivers allocate on first use, so memory that another program holds shows up here.
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
    fail<DeviceMemoryError>("cannot {}: the device is out of memory; is another program using it?",
                            action);
  }
  if (code != CL_SUCCESS)
    fail<DeviceError>("cannot {}: {} ({})", action, bcl_error_name(code), code);
}

Device::Device(const bcl_device& device, DeviceInfo info, std::shared_ptr<const bcl_context> base,
               bool profile)
    : info_(std::move(info)),
      hardware_memory_(device.memory),
      form_(info_.type == "cpu" && compiles_wide_vectors(info_) ? KernelForm::cpu
                                                                : KernelForm::gpu),
      checks_driver_(checks_drivers()),
      source_mark_(std::make_shared<SourceMark>(info_)),
      handle_(device.handle),
      base_(std::move(base)),
      profiler_(profile ? std::make_unique<Profiler>() : nullptr) {
  if (const auto chosen = chosen_form()) {
    set_form(*chosen);
    is_form_chosen_ = true;
  }
  open_queue();
}

Device::Device(const Device& original, DeviceInfo info)
    : info_(std::move(info)),
      hardware_memory_(original.hardware_memory_),
      form_(original.form_),
      is_form_chosen_(original.is_form_chosen_),
      checks_driver_(original.checks_driver_),
      source_mark_(original.source_mark_),
      handle_(original.handle_),
      base_(original.base_) {
  open_queue();
}

void Device::open_queue() {
  bcl_context* made = nullptr;
  check(bcl_share_context(base_.get(), &made));
  context_.reset(made);
  queue_ = make_queue();
}

std::unique_ptr<Device> Device::twin() const {
  DeviceInfo info = info_;
  info.memory = hardware_memory_;
  return std::unique_ptr<Device>(new Device(*this, info));
}

std::unique_ptr<Device> Device::lane(std::size_t lanes) const {
  DeviceInfo info = info_;
  if (lanes > 1) info.memory = fillable_memory() / lanes;
  std::unique_ptr<Device> made(new Device(*this, info));
  made->spares_ = std::make_unique<Spares>();
  return made;
}

// A CPU's limits are far above any GPU's, and would give programs that no GPU meets.
void Device::set_form(KernelForm form) {
  form_ = form;
  if (is_cpu() || info_.type != "cpu") return;
  info_.local_memory = std::min<std::uint64_t>(info_.local_memory, 64 << 10);
  info_.max_group_size = std::min<std::size_t>(info_.max_group_size, 1024);
}

bool Device::take_simpler_form() {
  if (is_form_chosen_ || form_ == KernelForm::general) return false;
  set_form(is_cpu() ? KernelForm::gpu : KernelForm::general);
  return true;
}

std::set<std::size_t> Device::take_new_programs() {
  return std::exchange(new_programs_, {});
}

Device::SharedProgram Device::program(std::size_t hash,
                                      const std::function<Owned<cl_program>()>& build) {
  new_programs_.insert(hash);
  if (programs_.contains(hash)) return programs_.at(hash);
  if (programs_.size() >= most_kept_programs) programs_.clear();
  const SharedProgram built = build();
  return programs_[hash] = built;
}

Device::~Device() = default;

std::size_t Device::group_size(std::size_t wanted) const {
  return std::bit_floor(std::min(wanted, info_.max_group_size));
}

Owned<cl_command_queue> Device::make_queue() {
  cl_command_queue made = nullptr;
  check(bcl_create_queue(context(), profiler_ ? CL_QUEUE_PROFILING_ENABLE : 0, &made));
  return {made, {context()}};
}

void Device::require_memory(std::uint64_t bytes) const {
  if (bytes <= free_memory()) return;
  fail<DeviceMemoryError>("too little device memory: at least {} is needed, and device {} has {}",
                          size_text(used_memory() + bytes), info_.id, size_text(info_.memory));
}

Buffer Device::allocate(std::size_t bytes, cl_mem_flags flags, void* host_memory) {
  const std::size_t never_empty = std::max(bytes, sizeof(float));
  require_memory(never_empty);
  if (bytes > info_.max_allocation) {
    fail<DeviceMemoryError>(
        "too little device memory: one buffer needs {}, and device {} allows {}", size_text(bytes),
        info_.id, size_text(info_.max_allocation));
  }
  const auto make = [&](std::size_t size) -> Owned<cl_mem> {
    cl_mem made = nullptr;
    check(bcl_create_buffer(context(), flags, size, host_memory, &made));
    return {made, {context()}};
  };
  return host_memory ? Buffer(make(bytes), never_empty) : spare_or_new(flags, never_empty, make);
}

Buffer Device::spare_or_new(cl_mem_flags flags, std::size_t bytes,
                            const std::function<Owned<cl_mem>(std::size_t)>& make) {
  // Sizes come in steps of an eighth, since they differ a little from job to job.
  const std::size_t size = round_up(bytes, std::max<std::size_t>(std::bit_floor(bytes) / 8, 1));
  if (!spares_) return {make(bytes), bytes};
  const Spares::Kind kind{flags, size};
  if (auto spare = spares_->buffers.extract(kind)) {
    // Another queue may be the first to use it.
    finish();
    return {std::move(spare.mapped()), bytes, spares_.get(), kind};
  }
  const bool is_tight =
      size > info_.max_allocation || bcl_allocated_bytes(context()) + size > info_.memory / 2;
  if (!is_tight) return {make(size), bytes, spares_.get(), kind};
  spares_->buffers.clear();
  return {make(bytes), bytes};
}

std::uint64_t Device::fillable_memory() const {
  const std::uint64_t reserve = std::min<std::uint64_t>(hardware_memory_ / 6, 2ULL << 30);
  const std::uint64_t limit = std::min(info_.memory, hardware_memory_ - reserve);
  return limit - std::min(limit, used_memory());
}

Buffer Device::allocate_on_host(std::size_t bytes) {
  return spare_or_new(0, bytes, [&](std::size_t size) -> Owned<cl_mem> {
    cl_int code = CL_SUCCESS;
    cl_mem made = create_buffer_on_host(bcl_context_handle(context()), handle_, size, code);
    check(code, "pin host memory");
    return {made, {}};
  });
}

Buffer Device::allocate_copy(const Array& array) {
  Buffer buffer = allocate(array.bytes());
  write(buffer, array);
  return buffer;
}

Array Device::read(const Buffer& source, DType dtype, Shape shape) {
  Array array(dtype, std::move(shape));
  read_bytes(source, {static_cast<std::byte*>(array.data()), array.bytes()});
  return array;
}

void Device::write_bytes(const Buffer& target, std::span<const std::byte> bytes,
                         std::size_t offset) {
  if (bytes.empty()) return;
  if (PinnedRing* ring = ring_for(bytes.size())) {
    const auto copy = [&](Range some, void* place) {
      std::memcpy(place, &bytes[some.first], some.count);
    };
    ring->upload(target, bytes.size(), 1, on_all_cores(1, copy), offset);
    return ring->wait();
  }
  enqueue("write", [&](cl_event* event) {
    return clEnqueueWriteBuffer(queue(), target.handle(), CL_TRUE, offset, bytes.size(),
                                bytes.data(), 0, nullptr, event);
  });
}

void Device::read_bytes(const Buffer& source, std::span<std::byte> bytes, std::size_t offset) {
  if (bytes.empty()) return;
  if (PinnedRing* ring = ring_for(bytes.size())) {
    const auto copy = [&](Range some, const void* place) {
      std::memcpy(&bytes[some.first], place, some.count);
    };
    return ring->download(source, bytes.size(), 1, on_all_cores(1, copy), offset);
  }
  enqueue("read", [&](cl_event* event) {
    return clEnqueueReadBuffer(queue(), source.handle(), CL_TRUE, offset, bytes.size(),
                               bytes.data(), 0, nullptr, event);
  });
}

PinnedRing* Device::ring_for(std::size_t bytes) {
  if (is_cpu() || bytes < least_ring_transfer_bytes) return nullptr;
  if (!ring_)
    ring_ =
        std::make_unique<PinnedRing>(*this, ring_stage_bytes, TransferQueue::Order::with_kernels);
  return ring_.get();
}

void Device::write_items(const Buffer& target, std::size_t items, std::size_t item_bytes,
                         const Fill& fill, std::size_t offset) {
  const std::size_t bytes = items * item_bytes;
  const PinnedRing::Step fill_all = on_all_cores(item_bytes, fill);
  if (PinnedRing* ring = ring_for(bytes)) {
    ring->upload(target, items, item_bytes, fill_all, offset);
    return ring->wait();
  }
  if (is_cpu() && bytes > 0)
    return fill_all({0, items},
                    static_cast<char*>(Mapping(queue(), target, offset + bytes).data()) + offset);
  Array made(DType::uint8, {bytes});
  fill_all({0, items}, made.data());
  write(target, made, offset);
}

void Device::read_items(const Buffer& source, std::size_t items, std::size_t item_bytes,
                        const Drain& drain, std::size_t offset) {
  const std::size_t bytes = items * item_bytes;
  const PinnedRing::Step drain_all = on_all_cores(item_bytes, drain);
  if (PinnedRing* ring = ring_for(bytes))
    return ring->download(source, items, item_bytes, drain_all, offset);
  if (is_cpu() && bytes > 0)
    return drain_all({0, items},
                     static_cast<char*>(Mapping(queue(), source, offset + bytes).data()) + offset);
  Array taken(DType::uint8, {bytes});
  read_bytes(source, std::as_writable_bytes(taken.values<std::uint8_t>()), offset);
  drain_all({0, items}, taken.data());
}

void Device::zero(const Buffer& target) {
  const cl_uint pattern = 0;
  const std::size_t width = target.bytes() % sizeof pattern == 0 ? sizeof pattern : 1;
  enqueue("zero", [&](cl_event* event) {
    return clEnqueueFillBuffer(queue(), target.handle(), &pattern, width, 0, target.bytes(), 0,
                               nullptr, event);
  });
}

void Device::copy(const Buffer& source, const Buffer& target) {
  copy(source, 0, target, 0, source.bytes());
}

void Device::copy(const Buffer& source, std::size_t from, const Buffer& target, std::size_t to,
                  std::size_t bytes) {
  enqueue("copy", [&](cl_event* event) {
    return clEnqueueCopyBuffer(queue(), source.handle(), target.handle(), from, to, bytes, 0,
                               nullptr, event);
  });
}

void Device::keep_pace() {
  const Event earlier = std::exchange(pace_, mark());
  if (cl_event handle = earlier.get()) check(clWaitForEvents(1, &handle), "wait for the device");
}

void Device::finish() {
  check(clFinish(queue()), "wait for the device");
}

Event Device::mark() {
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &event), "wait for kernels");
  Event marker(event);
  check(clFlush(queue()), "start kernels");
  return marker;
}

void Device::wait_for(const Event& event) {
  if (cl_event handle = event.get())
    check(clEnqueueBarrierWithWaitList(queue(), 1, &handle, nullptr), "wait for a transfer");
}

void Device::enqueue(const std::string& name, const std::function<cl_int(cl_event*)>& command) {
  cl_event event = nullptr;
  const cl_int code = command(profiler_ ? &event : nullptr);
  if (code != CL_SUCCESS) check(code, fmt::format("run \"{}\" on device {}", name, info_.id));
  if (profiler_) profiler_->record(name, Event(event));
}

void Device::time_commands(const std::string& name, const std::function<void()>& commands) {
  const auto marker = [&] {
    cl_event event = nullptr;
    if (profiler_) check(clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &event), "start a timer");
    return Event(event);
  };
  Event before = marker();
  commands();
  if (profiler_) profiler_->record(name, marker(), std::move(before));
}

std::vector<DeviceInfo> infos_of(const Devices& devices) {
  std::vector<DeviceInfo> infos;
  for (const auto& device : devices) infos.push_back(device->info());
  return infos;
}

std::vector<KernelTime> take_profile(const Devices& devices) {
  std::vector<KernelTime> times;
  for (const auto& device : devices) {
    if (!device->profiler()) continue;
    for (KernelTime& time : device->profiler()->take()) {
      time.device = device->info().id;
      times.push_back(time);
    }
  }
  return times;
}

}  // namespace beamcl
