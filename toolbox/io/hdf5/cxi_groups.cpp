#include "io/hdf5/cxi_groups.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace beamcl {
namespace {

// 1 if it has none.
std::size_t number_of(std::string group) {
  group.pop_back();
  std::size_t number = 1;
  parse_number(group.substr(group.find_last_not_of("0123456789") + 1), number);
  return number;
}

// A link that leads nowhere is not the data in hand.
std::optional<Dataset> data_in(const Hdf5File& file, const std::string& group) {
  try {
    return file.find({group + "data"});
  } catch (const FileError&) {
    return std::nullopt;
  }
}

}  // namespace

std::string top_group_of(const std::string& path) {
  return path.substr(0, path.find('/', 1)) + "/";
}

std::vector<std::string> numbered_groups(const Hdf5File& file, const std::string& parent,
                                         const std::string& name) {
  std::vector<std::string> groups;
  if (parent != "/" && (!file.has(parent) || file.find({parent}))) return groups;
  for (const std::string& child : file.children(parent)) {
    if (child.starts_with(name) &&
        child.find_first_not_of("_0123456789", name.size()) == std::string::npos)
      groups.push_back(parent + child + "/");
  }
  std::ranges::stable_sort(groups, {}, number_of);
  return groups;
}

std::string group_of(const Dataset& data, const std::vector<std::string>& groups) {
  std::string own = data.path().substr(0, data.path().rfind('/') + 1);
  if (std::ranges::count(groups, own) > 0) return own;
  std::string alike;
  for (const std::string& group : groups) {
    const auto other = data_in(data.file(), group);
    if (other && other->is_same_as(data)) return group;
    if (number_of(group) == number_of(own) && (!other || other->shape() == data.shape()))
      alike = group;
  }
  return alike;
}

}  // namespace beamcl
