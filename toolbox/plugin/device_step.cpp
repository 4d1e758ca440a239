#include "plugin/device_step.hpp"

#include <utility>

#include "base/elements.hpp"
#include "device/arrays/device_frames.hpp"
#include "ops/linalg/convert.hpp"
#include "plugin/definition.hpp"

namespace beamcl {
namespace {

// The array's own queue has no profiler.
void profile_as(const char* name, const Devices& devices, const std::function<void()>& transfer) {
  devices.empty() ? transfer() : devices[0]->time_commands(name, transfer);
}

Array on_host(const DeviceArray& array, const Devices& devices) {
  if (array.on_host()) return *array.on_host();
  Array values;
  profile_as("read", devices, [&] { values = array.download(); });
  return values;
}

bool needs_missing_fp64(DType dtype, const Device& device) {
  return (dtype == DType::float64 || dtype == DType::complex128) && !device.info().fp64;
}

bool can_be_fed(const DeviceArray& frames) {
  const std::size_t axes = frames.shape().size();
  return !frames.on_host() && (axes == 2 || axes == 3) && frames.dtype() <= DType::float32;
}

void require_form(const DeviceArray& output, DType dtype, const Shape& shape) {
  if (output.dtype() == dtype && output.shape() == shape) return;
  fail<DataError>("out: is {} {}, but the result is {} {}", dtype_name(output.dtype()),
                  shape_text(output.shape()), dtype_name(dtype), shape_text(shape));
}

DeviceArray kept(const Array& values, const std::optional<DeviceArray>& target,
                 const Devices& devices, ArrayStore* store) {
  if (!target && (!store || devices[0]->is_cpu())) return DeviceArray(values);
  DeviceArray array = target ? *target : store->allocate(values.dtype(), values.shape());
  require_form(array, values.dtype(), values.shape());
  profile_as("write", devices, [&] { array.upload(values); });
  return array;
}

Result run_step(const DeviceStep& step, Device& device, const Buffer& input, DType dtype,
                const DeviceArray& output, const ProgressCallback& progress) {
  require_form(output, step.result_type, step.result_shape);
  const Buffer target = output.buffer_for(device);
  Result result = step.run(input, dtype, target, progress);
  output.finish_writing(device, target);
  return result;
}

}  // namespace

DeviceStep ItemBatches::as_step(Device& device, Shape result_shape, Settings figures) const {
  return {dtype, std::move(result_shape),
          [*this, &device, figures = std::move(figures)](const Buffer& input, DType given,
                                                         const Buffer& output,
                                                         const ProgressCallback& progress) {
            return Result{.figures = figures,
                          .cancelled = !run(device, input, given, output, progress)};
          }};
}

bool ItemBatches::run(Device& device, const Buffer& input, DType given, const Buffer& output,
                      const ProgressCallback& progress) const {
  const bool is_whole = items <= batch;
  const std::size_t part = std::min(items, batch) * element_bytes(dtype);
  const Buffer staged = is_whole && given == dtype ? Buffer() : device.allocate(part * input_size);
  const Buffer computed = is_whole ? Buffer() : device.allocate(part * result_size);
  const std::size_t item_bytes = result_size * element_bytes(dtype);
  for (const Range some : pieces({0, items}, batch)) {
    if (staged.handle()) convert_rows(device, {input, given, input_size}, some, staged, dtype);
    compute(some, staged.handle() ? staged : input, is_whole ? output : computed);
    if (!is_whole)
      device.copy(computed, 0, output, some.first * item_bytes, some.count * item_bytes);
    device.keep_pace();
    if (progress({some.end(), items})) continue;
    // A stopped run leaves zeros, as on the host. The output may be the input, so not sooner.
    if (!is_whole) device.zero(computed);
    for (const Range rest : pieces({some.end(), items - some.end()}, batch))
      device.copy(computed, 0, output, rest.first * item_bytes, rest.count * item_bytes);
    return false;
  }
  return true;
}

Result execute_resident(const Definition& definition, Computation& computation,
                        const Devices& devices, ArrayStore* store, Data data,
                        const Execution& execution, Residence& residence) {
  auto& [input, keeps_output, output, output_name] = residence;
  const std::string input_name = definition.inputs.empty() ? "" : definition.inputs[0].name;
  output_name = definition.outputs[0].name;
  Device* const device = devices.size() == 1 ? devices[0].get() : nullptr;
  const bool is_in_place =
      input && device && input->is_on(*device) && !needs_missing_fp64(input->dtype(), *device);
  if (input && !is_in_place) data.arrays[input_name] = on_host(*input, devices);

  const auto step = device ? computation.device_step() : std::nullopt;
  if (step && (!output || output->is_on(*device)) &&
      !needs_missing_fp64(data.arrays.at(input_name).dtype(), *device)) {
    const Array& given = data.arrays.at(input_name);
    if (!output) output = store->allocate(step->result_type, step->result_shape);
    Result result = run_step(
        *step, *device, is_in_place ? input->buffer_for(*device) : device->allocate_copy(given),
        given.dtype(), *output, execution.progress);
    if (!keeps_output) result.arrays[output_name] = on_host(*std::exchange(output, {}), devices);
    return result;
  }

  if (is_in_place && !step && definition.takes_device_arrays && can_be_fed(*input)) {
    data.stacks[input_name] = {{std::make_shared<DeviceFrames>(*input)},
                               input->shape().size() == 2};
    data.arrays.erase(input_name);
  } else if (is_in_place) {
    data.arrays[input_name] = on_host(*input, devices);
  }
  Result result = computation.execute(data, execution);
  const auto first = std::ranges::find_if(
      definition.outputs, [&](const Output& each) { return result.arrays.contains(each.name); });
  if (keeps_output && first != definition.outputs.end()) {
    output_name = first->name;
    output = kept(result.arrays.extract(output_name).mapped(), output, devices, store);
  } else {
    output.reset();
  }
  return result;
}

}  // namespace beamcl
