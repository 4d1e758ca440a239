#include "definition.hpp"

#include <iomanip>
#include <list>
#include <mutex>
#include <sstream>

#include "communicator.hpp"
#include "elements.hpp"

namespace beamcl {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::list<Definition> all;
};

// Never destroyed: a plugin may outlive this file's statics.
Registry& registry() {
  static Registry* const instance = [] {
    const std::vector<Definition> built_in = built_in_definitions();
    return new Registry{{}, {built_in.begin(), built_in.end()}};
  }();
  return *instance;
}

template <class T>
decltype(auto) quoted_if_text(T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return (value);
  } else {
    return std::quoted(value);
  }
}

}  // namespace

void register_definition(Definition definition) {
  const std::lock_guard lock(registry().mutex);
  for (const Definition& other : registry().all) {
    if (other.name == definition.name)
      fail<UsageError>("there is already a plugin \"{}\"", other.name);
  }
  registry().all.push_back(std::move(definition));
}

std::vector<std::string> plugin_names() {
  const std::lock_guard lock(registry().mutex);
  std::vector<std::string> names;
  for (const Definition& definition : registry().all) names.push_back(definition.name);
  return names;
}

const Definition& find_definition(const std::string& name) {
  const std::lock_guard lock(registry().mutex);
  for (const Definition& definition : registry().all) {
    if (definition.name == name) return definition;
  }
  fail<UsageError>("unknown plugin \"{}\"; {}", name, suggestion(name, plugin_names()));
}

std::vector<DeviceInfo> devices_of_job(const std::vector<DeviceInfo>& own) {
  const auto members = [](auto& info) {
    return std::tie(info.id, info.name, info.type, info.vendor, info.platform, info.driver,
                    info.fp64, info.compute_units, info.max_group_size, info.memory,
                    info.max_allocation, info.local_memory);
  };
  std::ostringstream text;
  for (const DeviceInfo& info : own)
    std::apply([&](const auto&... each) { ((text << quoted_if_text(each) << ' '), ...); },
               members(info));
  std::vector<DeviceInfo> all;
  for (const Array& bytes : processes().all_gather(bytes_of(text.str()))) {
    for (std::istringstream words(text_of(bytes)); !(words >> std::ws).eof() && words;) {
      std::apply([&](auto&... each) { ((words >> quoted_if_text(each)), ...); },
                 members(all.emplace_back()));
    }
  }
  return all;
}

Provenance provenance_of(const Stream& request, Settings settings) {
  settings.merge(Settings(request.file_options));
  const std::size_t more = request.inputs.size() - 1;
  settings["input"] = request.inputs[0] + (more > 0 ? fmt::format(" and {} more", more) : "");
  return {settings, devices_of_job(infos_of(request.devices()))};
}

double relative_difference(const Array& values, const Array& gold, std::span<const float> weights) {
  if (values.shape() != gold.shape()) return std::numeric_limits<double>::infinity();
  const auto found = to_vector<std::complex<double>>(values);
  const auto expected = to_vector<std::complex<double>>(gold);
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double weight = weights.empty() ? 1 : weights[i];
    if (weight == 0) continue;
    difference += weight * std::norm(found[i] - expected[i]);
    norm += weight * std::norm(expected[i]);
  }
  return difference == 0 ? 0 : std::sqrt(difference / norm);
}

Arrays data_among(const Definition& definition, const Arrays& inputs) {
  Arrays data;
  for (const Input& input : definition.inputs) {
    if (input.is_data() && inputs.contains(input.name)) data[input.name] = inputs.at(input.name);
  }
  return data;
}

}  // namespace beamcl
