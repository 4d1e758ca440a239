#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "base/elements.hpp"
#include "device/device_choice.hpp"
#include "tests/support/temporary_folder.hpp"

namespace beamcl::test {

// The statement throws this type, with this text in its message.
#define EXPECT_ERROR(statement, Type, text) \
  EXPECT_THAT([&] { statement; }, testing::ThrowsMessage<Type>(testing::HasSubstr(text)))

// Tests run on $BEAMCL_DEVICE, else on the automatic choice.
inline std::unique_ptr<Device> open_device(const InitOptions& options = {}) {
  return std::move(open_devices(options).at(0));
}

// The least that beamcl asks of a GPU. On a CPU this selects the GPU's kernels.
inline void as_small_gpu(DeviceInfo& info) {
  info.type = "gpu";
  info.fp64 = false;
  info.local_memory = 32 << 10;
  info.max_group_size = std::min<std::size_t>(info.max_group_size, 256);
}

inline std::vector<std::complex<double>> random_values(std::size_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<std::complex<double>> values(count);
  for (auto& value : values) value = {normal(random), normal(random)};
  return values;
}

inline std::vector<double> random_reals(std::size_t count, unsigned seed = 1) {
  std::vector<double> values;
  for (const auto& value : random_values(count, seed)) values.push_back(value.real());
  return values;
}

// |values - expected| / |expected|
template <class A, class B>
double relative_error(const std::vector<A>& values, const std::vector<B>& expected) {
  if (values.size() != expected.size()) return std::numeric_limits<double>::infinity();
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    difference += std::norm(std::complex<double>(values[i]) - std::complex<double>(expected[i]));
    norm += std::norm(expected[i]);
  }
  return std::sqrt(difference / norm);
}

inline double relative_error(const Array& array, const Array& expected) {
  return relative_error(to_vector<std::complex<double>>(array),
                        to_vector<std::complex<double>>(expected));
}

}  // namespace beamcl::test
