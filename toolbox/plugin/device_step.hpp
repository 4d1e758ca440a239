// Running a plugin on an array that lies on its device, or with a result that stays there.
#pragma once

#include "device/arrays/device_array.hpp"
#include "plugin/data.hpp"

namespace beamcl {

class Computation;
struct Definition;

// A plugin's whole work, from one buffer on its only device to another.
struct DeviceStep {
  DType result_type;
  Shape result_shape;
  // Enqueues the work. The input has the configured shape. The result has figures, but no arrays.
  std::function<Result(const Buffer& input, DType dtype, const Buffer& output,
                       const ProgressCallback& progress)>
      run;
};

// For a step whose items, such as slices, are independent.
struct ItemBatches {
  DeviceStep as_step(Device& device, Shape result_shape, Settings figures) const;
  // False if it was stopped.
  bool run(Device& device, const Buffer& input, DType given, const Buffer& output,
           const ProgressCallback& progress) const;

  std::size_t items, batch;
  // Of the work and the result.
  DType dtype;
  // The numbers in one item.
  std::size_t input_size, result_size;
  // The buffers hold these items from their start.
  std::function<void(Range items, const Buffer& input, const Buffer& output)> compute;
};

// Where the plugin's first input is, and where its first output goes.
struct Residence {
  // If set, the array of that name among the data gives only its form.
  std::optional<DeviceArray> input;
  bool keeps_output = false;
  // If it is set beforehand, the result is written into it.
  std::optional<DeviceArray> output;
  // Afterwards: the first of the outputs that this run gave.
  std::string output_name;
};

// What the plugin cannot do in place goes through the host, as its profile then shows. A kept
// output is not among the result's arrays. `store` is null for the gold code.
Result execute_resident(const Definition& definition, Computation& computation,
                        const Devices& devices, ArrayStore* store, Data data,
                        const Execution& execution, Residence& residence);

}  // namespace beamcl
