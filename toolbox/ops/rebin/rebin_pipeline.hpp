#pragma once

#include "device/transfer/batch_pipeline.hpp"
#include "device/transfer/frame_feed.hpp"
#include "ops/rebin/rebin_kernels.hpp"

namespace beamcl {

// Batches on their way through one device: while one is computed, the next is read and sent.
class RebinPipeline {
 public:
  static constexpr std::size_t slots = FrameFeed::slots;

  explicit RebinPipeline(Device& device) : device_(device), kernels_(device) {}

  // For up to `frames` of an input like `example`. Keeps what it can from the last call.
  void prepare(const RebinPlan& plan, const std::shared_ptr<const RebinMatrix>& matrix,
               const RebinInput& example, std::size_t frames);

  // For one run. The input and the receiver must outlive it.
  BatchPipeline for_run(const RebinInput& input, const Rebinner::Receiver& receive);

 private:
  struct Slot {
    // The sums, the scatter, then the status.
    std::unique_ptr<PinnedMemory> results;
    const cl_int* status = nullptr;
    RebinnedBatch batch;
    Event done;
  };
  // The queue is in order, so batches share the buffers that only kernels fill.
  struct Buffers {
    std::size_t batch = 0;
    std::size_t bins = 0;
    Buffer status;
    Buffer partials;
    Buffer sums;
    Buffer scatter;
    Buffer windows;
    std::unique_ptr<FrameFeed> frames;
    std::unique_ptr<FrameFeed> variances;
    std::array<Slot, RebinPipeline::slots> slots;
  };

  std::size_t choose_batch(const RebinPlan& plan, std::size_t segments, const RebinInput& example,
                           std::size_t frames) const;
  Buffers make_buffers(const RebinPlan& plan, std::size_t segments, const RebinInput& example,
                       std::size_t batch);
  void submit(std::size_t index, const RebinInput& input, Range frames);
  bool is_done(std::size_t index) const;
  // Waits for the batch, which stays valid until its slot's next submit().
  const RebinnedBatch& collect(std::size_t index, const RebinInput& input);
  void download(const Buffer& source, std::size_t bytes, const void* target);

  Device& device_;
  RebinKernels kernels_;
  Cached<Buffers> buffers_;
};

}  // namespace beamcl
