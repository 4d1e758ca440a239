// Each plugin's tests instantiate EveryPlugin with a case of their own.
#pragma once

#include "tests/support/support.hpp"

namespace beamcl::test {

struct Sample {
  Settings settings;
  Arrays inputs;
};

struct PluginCase {
  std::string name;
  // Two small jobs that differ in shape and settings, and report progress more than once.
  Sample (*first)();
  Sample (*second)();
};

class EveryPlugin : public testing::TestWithParam<PluginCase> {};

Result run(const std::string& plugin, const Sample& sample, const InitOptions& options = {});
// The plugin's own measure, as in --verify.
double difference(const std::string& plugin, const Result& result, const Result& gold);
// The test device's id, `count` times over.
std::string same_device(std::size_t count);

}  // namespace beamcl::test
