// One thread feeds every device: reading already takes all the cores, and nothing else waits.
#include "rebinner.hpp"

#include <thread>

#include "rebin_lane.hpp"

namespace beamcl {
namespace {

class DeviceRebinner : public Rebinner {
 public:
  explicit DeviceRebinner(KeptLanes lanes) : lanes_(std::move(lanes)) {}

  void run(const RebinInput& input, const Receiver& receive) override {
    try {
      stream(input, receive);
    } catch (...) {
      for (const auto& lane : lanes_) lane->abandon();
      throw;
    }
  }

 private:
  // A faster device has room sooner, and so takes more of the stack.
  void stream(const RebinInput& input, const Receiver& receive) {
    std::size_t next = 0;
    std::size_t end = input.frames.count();
    std::size_t under_way = 0;
    while (next < end || under_way > 0) {
      RebinLane& idlest = **std::min_element(lanes_.begin(), lanes_.end(), [](auto& a, auto& b) {
        return a->under_way() < b->under_way();
      });
      if (next < end && idlest.under_way() < RebinLane::slots) {
        const Range frames{next, std::min(idlest.batch(), end - next)};
        idlest.submit(input, frames);
        next = frames.end();
        ++under_way;
      } else {
        if (!receive(first_to_finish().collect(input))) end = next;
        --under_way;
      }
    }
  }

  RebinLane& first_to_finish() {
    while (lanes_.size() > 1) {
      for (const auto& lane : lanes_) {
        if (lane->has_finished_one()) return *lane;
      }
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    return *lanes_[0];
  }

  KeptLanes lanes_;
};

}  // namespace

std::unique_ptr<Rebinner> make_rebinner(const Devices& devices, const RebinPlan& plan,
                                        const RebinInput& example, KeptMatrix& matrix,
                                        KeptLanes& lanes) {
  if (devices.empty()) return make_gold_rebinner(plan);
  const auto& made = matrix.get({.parts = {plan.layout, plan.mask, plan.grid}},
                                [&] { return RebinMatrix(*plan.layout, *plan.mask, *plan.grid); });
  while (lanes.size() < devices.size()) {
    lanes.push_back(std::make_shared<RebinLane>(*devices[lanes.size()]));
  }
  const std::size_t share = ceil_div(example.frames.count(), devices.size());
  for (const auto& lane : lanes) lane->prepare(plan, made, example, share);
  return std::make_unique<DeviceRebinner>(lanes);
}

}  // namespace beamcl
