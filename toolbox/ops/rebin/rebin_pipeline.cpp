#include "ops/rebin/rebin_pipeline.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

constexpr std::size_t status_bytes = 2 * sizeof(cl_int);
constexpr std::size_t largest_batch = 64;
// Batches smaller than this spend their time on launches; larger than that, only memory.
constexpr std::size_t small_batch_bytes = std::size_t{64} << 20;
constexpr std::size_t large_batch_bytes = std::size_t{512} << 20;

std::string form_of(const FrameSource* source) {
  if (!source) return "";
  return fmt::format("{} {} {}", dtype_name(source->dtype()), shape_text(source->shape()),
                     source->array() ? "in memory" : "in files");
}

}  // namespace

void RebinPipeline::prepare(const RebinPlan& plan, const std::shared_ptr<const RebinMatrix>& matrix,
                            const RebinInput& example, std::size_t frames) {
  const auto prepare_kernels = [&] {
    kernels_.prepare(plan, matrix, device_type_for(example.frames.dtype()));
  };
  const CacheKey key{.settings = {{"frames", form_of(&example.frames)},
                                  {"variances", form_of(example.variances)},
                                  {"scatter", plan.has_scatter()},
                                  {"dark", plan.dark != nullptr},
                                  {"count", macro(std::min(frames, largest_batch))}},
                     .parts = {matrix}};
  // The batch takes the memory that the matrix and the corrections leave.
  buffers_.get(key, [&] {
    prepare_kernels();
    const std::size_t batch = choose_batch(plan, matrix->segments(), example, frames);
    return make_buffers(plan, matrix->segments(), example, batch);
  });
  prepare_kernels();
}

std::size_t RebinPipeline::choose_batch(const RebinPlan& plan, std::size_t segments,
                                        const RebinInput& example, std::size_t frames) const {
  const DType dtype = device_type_for(example.frames.dtype());
  const std::size_t results = plan.grid->count() * sizeof(BinSums);
  const std::size_t partials = segments * sizeof(BinSums);
  std::size_t bytes = FrameFeed::bytes_per_frame(device_, example.frames, dtype) + partials +
                      (plan.has_scatter() ? 3 + 2 * slots : 1 + slots) * results +
                      (1 + slots) * status_bytes;
  if (example.variances) {
    bytes += FrameFeed::bytes_per_frame(device_, *example.variances, DType::float32);
  }
  const std::size_t pixel_bytes =
      std::max(element_bytes(dtype), example.variances ? sizeof(float) : 0);
  const std::size_t largest = std::max({plan.mask->size() * pixel_bytes, partials,
                                        (plan.has_scatter() ? 2 : 1) * results + status_bytes});

  // From files, each core reads a frame of the batch.
  const std::size_t wanted =
      std::max(ceil_div(small_batch_bytes, largest), example.frames.array() ? 1 : core_count());
  const std::size_t allowed = std::min<std::size_t>(
      device_.free_memory() / bytes,
      std::min<std::size_t>(device_.info().max_allocation, large_batch_bytes) / largest);
  return std::max<std::size_t>(1, std::min({wanted, allowed, frames, largest_batch}));
}

RebinPipeline::Buffers RebinPipeline::make_buffers(const RebinPlan& plan, std::size_t segments,
                                                   const RebinInput& example, std::size_t batch) {
  const std::size_t sums = batch * plan.grid->count();
  const std::size_t sums_bytes = sums * sizeof(BinSums);
  Buffers made{batch, plan.grid->count(), device_.allocate(batch * status_bytes),
               device_.allocate(batch * segments * sizeof(BinSums)), device_.allocate(sums_bytes)};
  if (plan.has_scatter()) {
    made.scatter = device_.allocate(sums_bytes);
    made.windows = device_.allocate(sums_bytes);
  }
  made.frames = std::make_unique<FrameFeed>(device_, example.frames,
                                            device_type_for(example.frames.dtype()), batch);
  if (example.variances) {
    made.variances =
        std::make_unique<FrameFeed>(device_, *example.variances, DType::float32, batch);
  }
  const std::size_t status_start = sums_bytes + made.scatter.bytes();
  for (Slot& slot : made.slots) {
    slot.results = std::make_unique<PinnedMemory>(device_, device_.queue(),
                                                  status_start + batch * status_bytes);
    const auto* memory = static_cast<const std::byte*>(slot.results->data());
    slot.batch.sums = reinterpret_cast<const BinSums*>(memory);
    if (plan.has_scatter()) {
      slot.batch.scatter = reinterpret_cast<const BinScatter*>(memory + sums_bytes);
    }
    slot.status = reinterpret_cast<const cl_int*>(memory + status_start);
  }
  return made;
}

BatchPipeline RebinPipeline::for_run(const RebinInput& input, const Rebinner::Receiver& receive) {
  return {.batch = buffers_->batch,
          .slots = slots,
          .submit = [&](std::size_t slot, Range frames) { submit(slot, input, frames); },
          .is_done = [&](std::size_t slot) { return is_done(slot); },
          .collect = [&](std::size_t slot, Range) { return receive(collect(slot, input)); },
          .abandon = [&] { clFinish(device_.queue()); }};
}

void RebinPipeline::submit(std::size_t index, const RebinInput& input, Range frames) {
  Buffers& buffers = *buffers_;
  Slot& slot = buffers.slots.at(index);
  RebinnedBatch& batch = slot.batch;
  batch.frames = frames;
  batch.faults.assign(frames.count, "");

  device_.zero(buffers.status);
  const Buffer& pixels =
      buffers.frames->send(index, input.frames, frames, batch.faults, buffers.status);
  const Buffer none;
  const bool shares_variance = input.variances && input.variances->count() == 1;
  const Buffer& variances =
      input.variances ? buffers.variances->send(index, *input.variances, input.variances_of(frames),
                                                batch.faults, buffers.status)
                      : none;
  kernels_.enqueue({frames.count, pixels, variances, shares_variance, buffers.status,
                    buffers.partials, buffers.sums, buffers.scatter, buffers.windows});

  const std::size_t sums_bytes = frames.count * buffers.bins * sizeof(BinSums);
  download(buffers.sums, sums_bytes, batch.sums);
  if (batch.scatter) download(buffers.scatter, sums_bytes, batch.scatter);
  download(buffers.status, frames.count * status_bytes, slot.status);
  slot.done = device_.mark();
}

void RebinPipeline::download(const Buffer& source, std::size_t bytes, const void* target) {
  device_.enqueue("read", [&](cl_event* event) {
    return clEnqueueReadBuffer(device_.queue(), source.handle(), CL_FALSE, 0, bytes,
                               const_cast<void*>(target), 0, nullptr, event);
  });
}

bool RebinPipeline::is_done(std::size_t index) const {
  cl_int state = CL_QUEUED;
  check(clGetEventInfo(buffers_->slots.at(index).done.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                       sizeof state, &state, nullptr),
        "look at a batch");
  return state <= CL_COMPLETE;
}

const RebinnedBatch& RebinPipeline::collect(std::size_t index, const RebinInput& input) {
  Slot& slot = buffers_->slots.at(index);
  cl_event done = slot.done.get();
  check(clWaitForEvents(1, &done), "wait for a batch");
  RebinnedBatch& batch = slot.batch;
  batch.invalid_pixels = 0;
  for (std::size_t i = 0; i < batch.frames.count; ++i) {
    if (slot.status[2 * i + 1] != 0 && batch.faults[i].empty()) {
      batch.faults[i] =
          input.frames.name(batch.frames.first + i) + ": the compressed data are corrupt";
    }
    if (batch.faults[i].empty())
      batch.invalid_pixels += static_cast<std::size_t>(slot.status[2 * i]);
  }
  return batch;
}

}  // namespace beamcl
