#include "frame_selection.hpp"

#include <cstring>

#include "counts.hpp"
#include "elements.hpp"

namespace beamcl::ptycho {
namespace {

std::vector<std::size_t> kept_by_number(const std::vector<std::string>& items, std::size_t frames) {
  const Field number{
      .lowest = 0, .highest = static_cast<double>(frames - 1), .type = Field::Type::integer};
  const auto parse = [&](const std::string& text) {
    return static_cast<std::size_t>(std::get<std::int64_t>(parse_value(number, text, "--exclude")));
  };
  std::vector<bool> excluded(frames);
  for (const std::string& item : items) {
    const std::size_t dash = item.find('-', 1);
    const std::size_t first = parse(item.substr(0, dash));
    const std::size_t last = dash == std::string::npos ? first : parse(item.substr(dash + 1));
    if (last < first) fail<UsageError>("--exclude: the range {} runs backwards", item);
    for (std::size_t frame = first; frame <= last; ++frame) excluded[frame] = true;
  }
  std::vector<std::size_t> kept;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    if (!excluded[frame]) kept.push_back(frame);
  }
  return kept;
}

// Runs of neighbouring frames go in one read, so that no chunk is decompressed twice.
Array read_kept(const std::vector<Dataset>& stacks, const Shape& shape,
                const std::vector<std::size_t>& kept) {
  DType dtype = stacks[0].dtype();
  for (const Dataset& stack : stacks) {
    if (stack.dtype() != dtype) dtype = DType::float64;
  }
  Array frames(dtype, {kept.size(), shape[1], shape[2]});
  std::size_t next = 0;
  Range held;
  for (const Dataset& stack : stacks) {
    held = {held.end(), stack.shape()[0]};
    while (next < kept.size() && kept[next] < held.end()) {
      std::size_t end = next + 1;
      while (end < kept.size() && kept[end] == kept[end - 1] + 1 && kept[end] < held.end()) ++end;
      stack.read_rows({kept[next] - held.first, end - next}, dtype, slice(frames, next).data());
      next = end;
    }
  }
  return frames;
}

bool is_empty(const Array& frame, const std::uint8_t* mask) {
  return with_element_type(frame.dtype(), [&]<class T>(T zero) {
    if constexpr (std::is_arithmetic_v<T>) {
      const auto values = frame.values<T>();
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i] != zero && is_count(values[i]) && !(mask && mask[i] != 0)) return false;
      }
    }
    return true;
  });
}

void drop_empty(Selection& selection, const Arrays& inputs) {
  const auto mask = inputs.contains("mask") ? inputs.at("mask").values<std::uint8_t>()
                                            : std::span<const std::uint8_t>();
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < selection.kept.size(); ++i) {
    const Array frame = slice(selection.frames, i);
    const std::size_t offset = selection.kept[i] * frame.size();
    if (is_empty(frame, mask.empty() ? nullptr : &mask[offset % mask.size()])) continue;
    std::memmove(slice(selection.frames, kept.size()).data(), frame.data(), frame.bytes());
    kept.push_back(selection.kept[i]);
  }
  Shape shape = selection.frames.shape();
  shape[0] = kept.size();
  const auto owner = std::make_shared<Array>(selection.frames);
  selection = {Array::view(owner->dtype(), shape, owner->data(), owner), kept};
}

}  // namespace

Selection read_frames(const std::vector<Dataset>& stacks, const Shape& shape,
                      const std::string& exclude, Arrays& inputs) {
  std::vector<std::string> items = split(lower_case(exclude), ",; ");
  const bool without_empty = std::erase(items, "empty") > 0;
  Selection selection{.kept = kept_by_number(items, shape[0])};
  selection.frames = read_kept(stacks, shape, selection.kept);
  if (without_empty) drop_empty(selection, inputs);
  if (selection.kept.empty()) fail<UsageError>("--exclude leaves no frame");
  if (selection.kept.size() == shape[0]) return selection;

  if (inputs.contains("mask") && inputs["mask"].shape() == shape) {
    inputs["mask"] = take(inputs["mask"], selection.kept);
  }
  if (inputs.contains("monitor") && inputs["monitor"].size() == shape[0]) {
    inputs["monitor"] = take(inputs["monitor"].reshaped({shape[0]}), selection.kept);
  }
  return selection;
}

}  // namespace beamcl::ptycho
