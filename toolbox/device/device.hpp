#pragma once

#include <array>
#include <functional>
#include <set>
#include <span>

#include "base/partition.hpp"
#include "device/profiler.hpp"
#include "device/quirks.hpp"
#include "device/spares.hpp"

namespace beamcl {

class PinnedRing;

class Buffer {
 public:
  Buffer() = default;
  // With `spares`, its memory goes there in the end.
  Buffer(Owned<cl_mem> memory, std::size_t bytes, Spares* spares = nullptr, Spares::Kind kind = {})
      : memory_(memory.get(), {memory.get_deleter(), spares, kind}), bytes_(bytes) {
    std::ignore = memory.release();
  }

  cl_mem handle() const { return memory_.get(); }
  std::size_t bytes() const { return bytes_; }

 private:
  struct Return {
    void operator()(cl_mem memory) const {
      Owned<cl_mem> owned(memory, release);
      if (spares) spares->buffers.emplace(kind, std::move(owned));
    }

    ReleaseFromContext release;
    Spares* spares;
    Spares::Kind kind;
  };

  std::unique_ptr<std::remove_pointer_t<cl_mem>, Return> memory_{nullptr, Return{}};
  std::size_t bytes_ = 0;
};

// The forms of the kernels, from the most tuned to the simplest. CPUs want whole rows or frames in
// each work-item, explicit vectors, and no barriers. The general form is that for GPUs, but with
// every FFT from a library.
enum class KernelForm { cpu, gpu, general };
inline constexpr std::array kernel_form_names{"cpu", "gpu", "general"};

// One context with its in-order queue. Use it from one thread at a time.
class Device {
 public:
  // `info` holds the limits to keep to, which may be below the hardware's. It shares the
  // cl_context of `base`.
  Device(const bcl_device& device, DeviceInfo info, std::shared_ptr<const bcl_context> base,
         bool profile);
  ~Device();

  const DeviceInfo& info() const { return info_; }
  KernelForm form() const { return form_; }
  // Whether it is used as a CPU is, in its kernels and its transfers.
  bool is_cpu() const { return form_ == KernelForm::cpu; }
  // False if there is none, or if the user has chosen the form.
  bool take_simpler_form();
  // The largest power of two that the device takes as a group size, up to `wanted`.
  std::size_t group_size(std::size_t wanted) const;

  // The same device and form, with a queue and memory of its own. It builds the very same programs,
  // so it must run only while this one is idle.
  std::unique_ptr<Device> twin() const;
  // A twin that keeps its freed buffers for later jobs, within a share of the memory.
  // Several of a GPU's may run at once.
  std::unique_ptr<Device> lane(std::size_t lanes) const;
  bool checks_driver() const { return checks_driver_; }
  // A hash for each program that was asked for since the last call.
  std::set<std::size_t> take_new_programs();
  // The program whose source has this hash. It is built unless the device still has it.
  using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;
  SharedProgram program(std::size_t hash, const std::function<Owned<cl_program>()>& build);

  const SourceMark& source_mark() const { return *source_mark_; }
  cl_device_id handle() const { return handle_; }
  bcl_context* context() const { return context_.get(); }
  cl_command_queue queue() const { return queue_.get(); }
  Owned<cl_command_queue> make_queue();

  // `host_memory` goes with CL_MEM_USE_HOST_PTR.
  Buffer allocate(std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
                  void* host_memory = nullptr);
  template <class T, class Allocator>
  Buffer allocate_copy(const std::vector<T, Allocator>& values) {
    Buffer buffer = allocate(values.size() * sizeof(T));
    write(buffer, values);
    return buffer;
  }
  Buffer allocate_copy(const Array& array);
  // Throws DeviceMemoryError if a further `bytes` would pass the limit.
  void require_memory(std::uint64_t bytes) const;
  std::uint64_t used_memory() const {
    return bcl_allocated_bytes(context()) - (spares_ ? spares_->bytes() : 0);
  }
  std::uint64_t free_memory() const { return info_.memory - used_memory(); }
  // What a plugin may fill: the driver and the FFT libraries need some for themselves.
  std::uint64_t fillable_memory() const;
  // Pinned host memory, which the limit does not count.
  Buffer allocate_on_host(std::size_t bytes);

  // Reads and writes wait. For uploads beside running kernels there is PinnedRing.
  template <class T, class Allocator>
  void write(const Buffer& target, const std::vector<T, Allocator>& values) {
    write_bytes(target, std::as_bytes(std::span(values)));
  }
  template <class T>
  void read(const Buffer& source, std::vector<T>& values) {
    read_bytes(source, std::as_writable_bytes(std::span(values)));
  }
  void write(const Buffer& target, const Array& array, std::size_t offset = 0) {
    write_bytes(target, {static_cast<const std::byte*>(array.data()), array.bytes()}, offset);
  }
  Array read(const Buffer& source, DType dtype, Shape shape);
  void write_bytes(const Buffer& target, std::span<const std::byte> bytes, std::size_t offset = 0);
  void read_bytes(const Buffer& source, std::span<std::byte> bytes, std::size_t offset = 0);
  // With no copy in between: all cores make or take some items each, at the place that they are
  // given.
  using Fill = std::function<void(Range, void*)>;
  using Drain = std::function<void(Range, const void*)>;
  void write_items(const Buffer& target, std::size_t items, std::size_t item_bytes,
                   const Fill& fill, std::size_t offset = 0);
  void read_items(const Buffer& source, std::size_t items, std::size_t item_bytes,
                  const Drain& drain, std::size_t offset = 0);
  // Element i is value_of(i).
  template <class T, class ValueOf>
  void write_each(const Buffer& target, std::size_t count, const ValueOf& value_of,
                  std::size_t offset = 0) {
    write_items(
        target, count, sizeof(T),
        [&](Range some, void* place) {
          for (std::size_t i = 0; i < some.count; ++i)
            static_cast<T*>(place)[i] = static_cast<T>(value_of(some.first + i));
        },
        offset);
  }
  void zero(const Buffer& target);
  void copy(const Buffer& source, const Buffer& target);
  void copy(const Buffer& source, std::size_t from, const Buffer& target, std::size_t to,
            std::size_t bytes);
  void finish();
  // Waits for what was enqueued before the last call: the device never idles, and the host does
  // not run far ahead of it.
  void keep_pace();
  // Done when all that has been enqueued is. It also starts that work.
  Event mark();
  // What is enqueued from now on waits for the event, if there is one.
  void wait_for(const Event& event);

  // `command` enqueues one command, passing on the event pointer that it is given.
  void enqueue(const std::string& name, const std::function<cl_int(cl_event*)>& command);
  // For libraries that enqueue commands of their own.
  void time_commands(const std::string& name, const std::function<void()>& commands);
  // Null unless profiling.
  Profiler* profiler() { return profiler_.get(); }

 private:
  struct ReleaseContext {
    void operator()(bcl_context* context) const { bcl_release_context(context); }
  };

  Device(const Device& original, DeviceInfo info);
  Buffer spare_or_new(cl_mem_flags flags, std::size_t bytes,
                      const std::function<Owned<cl_mem>(std::size_t)>& make);
  void open_queue();
  void set_form(KernelForm form);
  // Null where it gains nothing.
  PinnedRing* ring_for(std::size_t bytes);

  DeviceInfo info_;
  std::uint64_t hardware_memory_;
  KernelForm form_;
  bool is_form_chosen_ = false;
  bool checks_driver_;
  std::set<std::size_t> new_programs_;
  std::shared_ptr<const SourceMark> source_mark_;
  cl_device_id handle_;
  std::shared_ptr<const bcl_context> base_;
  std::unique_ptr<bcl_context, ReleaseContext> context_;
  std::map<std::size_t, SharedProgram> programs_;
  std::unique_ptr<Spares> spares_;
  std::unique_ptr<Profiler> profiler_;
  Owned<cl_command_queue> queue_;
  Event pace_;
  std::unique_ptr<PinnedRing> ring_;
};

using Devices = std::vector<std::unique_ptr<Device>>;

std::vector<DeviceInfo> infos_of(const Devices& devices);
// The times since the last call; none unless profiling.
std::vector<KernelTime> take_profile(const Devices& devices);

}  // namespace beamcl
