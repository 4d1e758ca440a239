#include "jobs/stored/origin.hpp"

#include "base/elements.hpp"

namespace beamcl {
namespace {

// The start of each array's name says what it is. A form is (type, lengths...).
constexpr std::string_view input_mark = "input ", form_mark = "form ", metadata_mark = "metadata ",
                           device_mark = "device ", warning_mark = "warning ";

Array form_of(DType dtype, const Shape& shape) {
  return to_array(stacked(static_cast<std::size_t>(dtype), shape), {shape.size() + 1});
}

void add_marked(std::string_view mark, const std::string& name, const Array& array, Arrays& all) {
  all[std::string(mark) + name] = array;
}

Arrays marked(const Arrays& all, std::string_view mark) {
  Arrays own;
  for (const auto& [name, array] : all) {
    if (name.starts_with(mark)) own[name.substr(mark.size())] = array;
  }
  return own;
}

void add_texts(std::string_view mark, const std::vector<std::string>& texts, Arrays& all) {
  for (std::size_t i = 0; i < texts.size(); ++i)
    add_marked(mark, fmt::format("{:06}", i), bytes_of(texts[i]), all);
}

}  // namespace

Origin::Origin(const FileInterface& files, const Job& job, const Provenance& provenance)
    : settings(provenance.settings) {
  for (const auto& [name, array] : job.inputs) {
    if (std::ranges::count(files.results.small_inputs, name) > 0) {
      add_marked(input_mark, name, array.converted(array.dtype()), arrays);
    } else {
      add_marked(form_mark, name, form_of(array.dtype(), array.shape()), arrays);
    }
  }
  for (const auto& [name, stack] : job.stacks) {
    const FrameSource& first = *stack.runs[0];
    add_marked(form_mark, name, form_of(first.dtype(), stacked(stack.count(), first.shape())),
               arrays);
  }
  for (const auto& [name, array] : job.metadata) add_marked(metadata_mark, name, array, arrays);
  if (!job.digest.empty()) arrays["digest"] = bytes_of(job.digest);
  std::vector<std::string> devices;
  for (const DeviceInfo& device : provenance.devices) devices.push_back(device.name);
  add_texts(device_mark, devices, arrays);
  add_texts(warning_mark, provenance.warnings->texts(), arrays);
}

Job Origin::job() const {
  Job job{.inputs = marked(arrays, input_mark), .metadata = marked(arrays, metadata_mark)};
  if (arrays.contains("digest")) job.digest = text_of(arrays.at("digest"));
  for (const auto& [name, form] : marked(arrays, form_mark)) {
    const auto numbers = to_vector<std::size_t>(form);
    const auto dtype = static_cast<DType>(numbers.at(0));
    const Shape shape(numbers.begin() + 1, numbers.end());
    if (shape.size() < 3) {
      job.inputs[name] = Array(dtype, shape);
      continue;
    }
    job.metadata[name + " shape"] = to_array(shape, {shape.size()});
    const std::size_t count = element_count({shape.begin(), shape.end() - 2});
    job.stacks[name] = {
        {std::make_shared<BlankFrames>(Shape(shape.end() - 2, shape.end()), dtype, count)}};
  }
  return job;
}

Provenance Origin::provenance() const {
  Provenance provenance{.settings = settings};
  provenance.settings.emplace("input", "arrays in memory");
  for (const auto& [number, name] : marked(arrays, device_mark))
    provenance.devices.push_back({.name = text_of(name)});
  for (const auto& [number, text] : marked(arrays, warning_mark))
    provenance.warnings->add(text_of(text));
  return provenance;
}

}  // namespace beamcl
