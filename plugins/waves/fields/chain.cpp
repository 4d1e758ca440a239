#include "waves/fields/chain.hpp"

namespace beamcl::waves {
namespace {

// A mask that follows another joins it, which saves a pass over the fields.
bool join(Step& first, const Step& second, const Counts& counts) {
  auto* const into = std::get_if<Mask>(&first);
  const auto* const mask = std::get_if<Mask>(&second);
  if (!into || !mask || !mask->origins.empty()) return false;
  if (into->axis == 0 && mask->axis == 1 && into->origins.empty()) {
    into->of_rows.resize(counts[1], 1);
    std::ranges::transform(into->of_rows, mask->factors, into->of_rows.begin(), std::multiplies());
    return true;
  }
  if (into->axis != mask->axis && into->axis != both_axes) return false;
  for (std::size_t i = 0; i < into->factors.size(); ++i)
    into->factors[i] *= mask->factors[into->axis == mask->axis ? i
                                      : mask->axis == 0        ? i % counts[0]
                                                               : i / counts[0]];
  return true;
}

}  // namespace

Chain::Chain(const Plan& plan, Range stages, std::size_t axis,
             std::span<const std::unique_ptr<Fields>> fields) {
  std::optional<Step> last;
  const auto hand_over = [&] {
    if (!last) return;
    if (axis != both_axes) std::visit([](auto& own) { own.axis = 0; }, *last);
    for (const auto& own : fields.subspan(1)) own->add_step(*last);
    fields[0]->add_step(std::move(*last));
  };
  for (std::size_t i = stages.first; i < stages.end(); ++i) {
    const Stage& stage = plan.stages[i];
    if (axis != both_axes && stage.axis != axis) continue;
    Step step = stage.make(plan.counts);
    if (last && !stage.is_lossless && !stages_.back()->is_lossless &&
        join(*last, step, plan.counts))
      continue;
    hand_over();
    last = std::move(step);
    stages_.push_back(&stage);
    if (i < plan.last_drifts) last_drifts_ = stages_.size();
  }
  hand_over();
}

void Chain::run(Range steps, Fields& fields, Loss* loss) const {
  for (std::size_t i = steps.first; i < steps.end(); ++i) {
    const double before = loss && stages_[i]->is_lossless ? fields.power() : 0;
    fields.apply(i);
    if (loss && before > 0) loss->add(std::abs(1 - fields.power() / before), stages_[i]->line);
  }
}

}  // namespace beamcl::waves
