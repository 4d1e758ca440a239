#include "device/transfer/batch_pipeline.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <optional>
#include <thread>

namespace beamcl {
namespace {

class BatchSchedule {
 public:
  explicit BatchSchedule(const std::vector<BatchPipeline>& pipelines)
      : pipelines_(pipelines), submitted_(pipelines.size()), under_way_(pipelines.size()) {}

  void run(std::size_t end) {
    for (std::size_t next = 0; next < end || !in_order_.empty();) {
      if (const auto device = next < end ? idlest_with_room() : std::nullopt) {
        const BatchPipeline& pipeline = pipelines_[*device];
        const Batch batch{*device,
                          submitted_[*device]++ % pipeline.slots,
                          {next, std::min(pipeline.batch, end - next)}};
        pipeline.submit(batch.slot, batch.items);
        in_order_.push_back(batch);
        ++under_way_[*device];
        next = batch.items.end();
      } else {
        const Batch batch = take_first_done();
        --under_way_[batch.device];
        if (!pipelines_[batch.device].collect(batch.slot, batch.items)) end = next;
      }
    }
  }

 private:
  struct Batch {
    std::size_t device;
    std::size_t slot;
    Range items;
  };

  std::optional<std::size_t> idlest_with_room() const {
    std::optional<std::size_t> idlest;
    for (std::size_t device = 0; device < pipelines_.size(); ++device) {
      if (under_way_[device] == pipelines_[device].slots) continue;
      if (!idlest || under_way_[device] < under_way_[*idlest]) idlest = device;
    }
    return idlest;
  }

  // Asked from the newest back, so that batches which finish in order are also taken in order.
  Batch take_first_done() {
    auto found = pipelines_.size() == 1 ? in_order_.begin() : in_order_.end();
    while (found == in_order_.end()) {
      for (auto batch = in_order_.end(); batch != in_order_.begin();) {
        --batch;
        const bool is_devices_oldest =
            std::ranges::find(in_order_, batch->device, &Batch::device) == batch;
        if (is_devices_oldest && pipelines_[batch->device].is_done(batch->slot)) found = batch;
      }
      if (found == in_order_.end()) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    const Batch batch = *found;
    in_order_.erase(found);
    return batch;
  }

  const std::vector<BatchPipeline>& pipelines_;
  std::vector<std::size_t> submitted_;
  std::vector<std::size_t> under_way_;
  std::deque<Batch> in_order_;
};

}  // namespace

void run_batches(const std::vector<BatchPipeline>& pipelines, std::size_t items) {
  try {
    BatchSchedule(pipelines).run(items);
  } catch (...) {
    for (const BatchPipeline& pipeline : pipelines) pipeline.abandon();
    throw;
  }
}

}  // namespace beamcl
