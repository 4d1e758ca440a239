#include "tests/support/plugin_cases.hpp"

namespace beamcl::test {
namespace {

Sample fft_sample(const Shape& shape, Settings settings) {
  return {
      std::move(settings),
      {{"data", to_array(random_values(element_count(shape)), shape).converted(DType::complex64)}}};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Fft, EveryPlugin,
                         testing::Values(PluginCase{
                             "fft",
                             [] {
                               return fft_sample({10, 5, 7}, {});
                             },
                             [] {
                               return fft_sample({70, 9}, {{"method", "dft"}});
                             }}));

}  // namespace beamcl::test
