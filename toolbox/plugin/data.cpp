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

}  // namespace beamcl
