// A batch of fields, on a device or as gold code. Lines are fields with one row.
#pragma once

#include "device/device.hpp"
#include "waves/grid/steps.hpp"
#include "waves/source/modes.hpp"

namespace beamcl::waves {

class Fields {
 public:
  virtual ~Fields() = default;

  // Forgets all that it had, and gives how many of `most` fields fit in a batch.
  virtual std::size_t start(const Counts& counts, std::size_t most) = 0;
  // Steps are numbered as they are added.
  virtual void add_step(Step step) = 0;
  // They must outlive their use.
  virtual void set_factors(const Factors& factors) = 0;

  virtual void load(std::span<const Sample> samples) = 0;
  virtual void load(std::span<const MemberPair> pairs) = 0;
  virtual void apply(std::size_t step) = 0;

  virtual double power() = 0;
  // Of each field, the middle point of each block of `strides`.
  virtual void read(const Counts& strides, std::span<Sample> target) = 0;
  // To an image that starts at 0.
  virtual void add_intensity() = 0;
  virtual std::vector<float> intensity() = 0;
};

std::unique_ptr<Fields> make_gold_fields();
// The kernels for these counts are built at once.
std::unique_ptr<Fields> make_device_fields(Device& device, const Counts& counts, bool is_2d);

}  // namespace beamcl::waves
