// What must hold for every plugin.
#include "tests/support/plugin_cases.hpp"

#include "plugin/definition.hpp"
#include "tests/support/opencl_faults.hpp"

namespace beamcl::test {

Result run(const std::string& plugin, const Sample& sample, const InitOptions& options) {
  Plugin handle(plugin);
  handle.init(options);
  handle.configure(sample.settings, sample.inputs);
  return handle.execute(data_among(find_definition(plugin), {sample.inputs}).arrays);
}

double difference(const std::string& plugin, const Result& result, const Result& gold) {
  return find_definition(plugin).verification.difference(result, gold);
}

std::string same_device(std::size_t count) {
  return joined(std::vector(count, open_device()->info().id), ",");
}

namespace {

struct Fixture {
  explicit Fixture(const PluginCase& given)
      : name(given.name), plugin(name), sample(given.first()), data(data_of(sample)) {}

  Arrays data_of(const Sample& other) const {
    return data_among(find_definition(name), {other.inputs}).arrays;
  }
  void prepare(const InitOptions& options = {}) {
    plugin.init(options);
    plugin.configure(sample.settings, sample.inputs);
  }
  void expect_close(const Result& result, const Result& expected) const {
    EXPECT_LT(difference(name, result, expected),
              find_definition(name).verification.tolerance_for(sample.settings, result));
  }
  void expect_same(const Result& result, const Result& expected) const {
    EXPECT_EQ(difference(name, result, expected), 0);
  }

  std::string name;
  Plugin plugin;
  Sample sample;
  Arrays data;
};

}  // namespace

TEST_P(EveryPlugin, MatchesGoldAndChangesDeviceBetweenRuns) {
  Fixture f(GetParam());
  f.prepare({.device = "reference"});
  EXPECT_TRUE(f.plugin.devices().empty());
  const Result gold = f.plugin.execute(f.data);
  for (const char* device : {"", "cpu"}) {
    f.plugin.init({.device = device});
    EXPECT_ERROR(f.plugin.execute(f.data), StateError, "call configure() before execute()");
    f.plugin.configure(f.sample.settings, f.sample.inputs);
    f.expect_close(f.plugin.execute(f.data), gold);
  }
}

TEST_P(EveryPlugin, SeveralDevicesMatchOne) {
  const Fixture f(GetParam());
  const Result one = run(f.name, f.sample);
  f.expect_close(run(f.name, f.sample, {.device = same_device(2)}), one);
  f.expect_close(run(f.name, f.sample, {.device = same_device(3)}), one);
}

TEST_P(EveryPlugin, RepeatsBitForBitAcrossReconfiguration) {
  Fixture f(GetParam());
  f.prepare();
  const Result first = f.plugin.execute(f.data);
  f.expect_same(f.plugin.execute(f.data), first);

  const Sample other = GetParam().second();
  if (!f.data.empty()) {
    EXPECT_ERROR(f.plugin.execute(f.data_of(other)), DataError, "call configure() again");
  }
  f.plugin.configure(other.settings, other.inputs);
  f.expect_same(f.plugin.execute(f.data_of(other)), run(f.name, other));
  f.plugin.configure(f.sample.settings, f.sample.inputs);
  f.expect_same(f.plugin.execute(f.data), first);
}

TEST_P(EveryPlugin, CallsOutOfOrderNameTheMissingStep) {
  Fixture f(GetParam());
  f.plugin.clean();
  EXPECT_ERROR(f.plugin.configure(f.sample.settings, f.sample.inputs), StateError, "call init()");
  EXPECT_ERROR(f.plugin.execute(f.data), StateError, "call init() and configure()");
  f.prepare();
  const Result result = f.plugin.execute(f.data);
  f.plugin.clean();
  f.plugin.clean();
  EXPECT_ERROR(f.plugin.execute(f.data), StateError, "call init()");
  f.prepare();
  f.expect_same(f.plugin.execute(f.data), result);
}

TEST_P(EveryPlugin, StaysUsableAfterMistakes) {
  Fixture f(GetParam());
  f.prepare();
  const Result result = f.plugin.execute(f.data);
  EXPECT_THROW(f.plugin.init({.device = "9.9"}), DeviceError);
  EXPECT_ERROR(f.plugin.configure({{"nonsense", 1}}, f.sample.inputs), UsageError, "nonsense");
  if (!f.sample.inputs.empty()) {
    EXPECT_ERROR(f.plugin.configure({}, {}), UsageError, "needs the input");
  }
  if (!f.data.empty()) {
    EXPECT_ERROR(f.plugin.execute({}), UsageError, "needs the input");
  }
  const auto cleaning = [&](const Progress&) {
    f.plugin.clean();
    return true;
  };
  EXPECT_ERROR(f.plugin.execute(f.data, cleaning), StateError, "while execute() runs");
  f.expect_same(f.plugin.execute(f.data), result);

  EXPECT_ERROR(f.prepare({.device_memory = 1000}), DeviceMemoryError, "too little device memory");
  f.prepare();
  f.expect_same(f.plugin.execute(f.data), result);
}

// A failure may pass unreported only if the result is whole.
TEST_P(EveryPlugin, SurvivesTheFailureOfEachOpenclCall) {
  const OpenclFaults faults;
  Fixture f(GetParam());
  const auto whole_run = [&] {
    f.prepare();
    return f.plugin.execute(f.data);
  };
  const Result expected = whole_run();
  std::size_t reported = 0;
  for (std::string failed = "none yet"; !failed.empty() && !HasFailure();) {
    f.plugin.clean();
    EXPECT_EQ(OpenclFaults::live_objects(), 0) << "after " << failed;
    OpenclFaults::arm();
    int steps_done = 0;
    try {
      f.plugin.init();
      ++steps_done;
      f.plugin.configure(f.sample.settings, f.sample.inputs);
      ++steps_done;
      f.expect_same(f.plugin.execute(f.data), expected);
    } catch (const DeviceError& error) {
      // VkFFT does not pass the code on.
      EXPECT_THAT(error.what(), testing::ContainsRegex("CL_INVALID_OPERATION|VkFFT"));
      ++reported;
    }
    failed = OpenclFaults::disarm();
    SCOPED_TRACE(failed);
    if (steps_done < 1) f.plugin.init();
    if (steps_done < 2) f.plugin.configure(f.sample.settings, f.sample.inputs);
    f.expect_same(f.plugin.execute(f.data), expected);
  }
  EXPECT_GT(reported, 10U);
}

TEST_P(EveryPlugin, ReportsProgressAndCanBeCancelled) {
  for (const std::string& device : {std::string("reference"), same_device(1), same_device(2)}) {
    Fixture f(GetParam());
    f.prepare({.device = device});
    std::vector<std::size_t> seen;
    const Result result = f.plugin.execute(f.data, [&](const Progress& progress) {
      seen.push_back(progress.done);
      return seen.size() < 2;
    });
    EXPECT_TRUE(result.cancelled);
    ASSERT_EQ(seen.size(), 2U);
    EXPECT_LT(seen[0], seen[1]);
    EXPECT_FALSE(f.plugin.execute(f.data).cancelled);
  }
}

TEST_P(EveryPlugin, ProfilesOnRequest) {
  const Fixture f(GetParam());
  EXPECT_TRUE(run(f.name, f.sample).profile.empty());
  EXPECT_FALSE(run(f.name, f.sample, {.profile = true}).profile.empty());
}

}  // namespace beamcl::test
