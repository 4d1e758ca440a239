#include "plugin/data.hpp"

namespace beamcl {

FrameStack Data::frames(const std::string& name) const {
  if (stacks.contains(name)) return stacks.at(name);
  const Array& array = arrays.at(name);
  return {{std::make_shared<ArrayFrames>(array, name)}, array.shape().size() == 2};
}

Arrays Data::as_arrays() const {
  Arrays all = arrays;
  for (const auto& [name, stack] : stacks) all[name] = read_stack(stack);
  return all;
}

bool report_with_current(const Execution& execution, const Progress& progress,
                         std::function<Result()> current) {
  const auto withdraw = [](std::function<Result()>* offered) { *offered = nullptr; };
  const std::unique_ptr<std::function<Result()>, decltype(withdraw)> offer(
      execution.checkpoints.current, withdraw);
  if (offer) *offer = std::move(current);
  return execution.progress(progress);
}

}  // namespace beamcl
