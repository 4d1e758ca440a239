#include "plugin/definition.hpp"

#include <list>
#include <mutex>

#include "base/elements.hpp"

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

class OnArrays final : public Computation {
 public:
  explicit OnArrays(std::unique_ptr<Algorithm> algorithm) : algorithm_(std::move(algorithm)) {}
  Result execute(const Data& data, const Execution& execution) override {
    return algorithm_->execute(data.as_arrays(), execution.progress);
  }

 private:
  std::unique_ptr<Algorithm> algorithm_;
};

}  // namespace

std::unique_ptr<Computation> as_computation(std::unique_ptr<Algorithm> algorithm) {
  return std::make_unique<OnArrays>(std::move(algorithm));
}

Configure on_arrays(std::function<std::unique_ptr<Algorithm>(const Runtime&, const Settings&,
                                                             const Arrays&, PluginCache&)>
                        configure) {
  return [configure = std::move(configure)](const Runtime& runtime, const Settings& settings,
                                            const Data& inputs, PluginCache& cache) {
    return as_computation(configure(runtime, settings, inputs.as_arrays(), cache));
  };
}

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

Data data_among(const Definition& definition, const Data& inputs) {
  std::vector<std::string> names;
  for (const Input& input : definition.inputs) {
    if (input.is_data()) names.push_back(input.name);
  }
  return {pick(inputs.arrays, names), pick(inputs.stacks, names), inputs.growing, inputs.series,
          inputs.arriving};
}

}  // namespace beamcl
