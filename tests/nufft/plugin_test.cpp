#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

Sample nufft_sample(int type, const Shape& data) {
  return {
      {{"type", type}, {"shape", Numbers{37, 40}}},
      {{"points", to_array(random_reals(2UL * 999), {999, 2})},
       {"data", to_array(random_values(element_count(data)), data).converted(DType::complex64)}}};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Nufft, EveryPlugin,
                         testing::Values(PluginCase{"nufft",
                                                    [] {
                                                      return nufft_sample(1, {7, 999});
                                                    },
                                                    [] {
                                                      return nufft_sample(2, {2, 3, 37, 40});
                                                    }}));

}  // namespace beamcl::test
