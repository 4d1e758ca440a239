#include "io/series/image_series.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "io/formats/image_formats.hpp"
#include "io/hdf5/hdf5_frames.hpp"
#include "io/hdf5/hdf5_handle.hpp"
#include "io/series/array_file.hpp"
#include "io/series/image_folder.hpp"

namespace beamcl {
namespace {

namespace fs = std::filesystem;

struct Input {
  std::string name;
  Location location;
  bool from_folder = false;
  // None if it is passed over.
  ImageStacks stacks;
  FileSet linked;
  std::string warning;
  IfCut if_cut = IfCut::open;
  bool is_being_written = false;
};

std::vector<Input> list_inputs(const std::vector<std::string>& names) {
  std::vector<Input> inputs;
  for (const std::string& name : names) {
    const Location location = locate(name);
    std::error_code failure;
    const fs::file_status status = fs::status(location.file, failure);
    if (failure) fail<FileError>("{}: {}", location.file.string(), failure.message());
    if (!fs::is_directory(status)) {
      inputs.push_back({name, location});
      continue;
    }
    if (!location.path.empty()) fail<UsageError>("{}: a folder has no datasets", name);
    for (const fs::path& file : list_possible_images(location.file)) {
      inputs.push_back({file.string(), {file, ""}, true});
    }
  }
  return inputs;
}

void open_hdf5(Input& input) {
  const Hdf5Lock lock;
  const Hdf5File file(input.location.file, input.if_cut);
  input.is_being_written = file.is_being_written();
  if (input.from_folder && file.text_attribute("/", "creator") == "beamcl") return;
  input.stacks = open_hdf5_frames(file, input.location.path, input.linked);
}

void open_input(Input& input) {
  const fs::path& path = input.location.file;
  bool is_expected = !input.from_folder || has_image_name(path);
  try {
    const InputFile file(path);
    const ImageFormat format = image_format(file);
    if (input.from_folder && format == ImageFormat::fit2d_mask) return;
    is_expected |= format != ImageFormat::unknown;
    if (format == ImageFormat::hdf5 && !file.is_gzip()) return open_hdf5(input);
    if (format == ImageFormat::npz && input.from_folder) return;
    if (format == ImageFormat::npz && !input.location.path.empty())
      return add_npz_frames(input.stacks, file, input.location.path.substr(1));
    if (!input.location.path.empty()) fail<FileError>("{}: not an HDF5 file", path.string());
    input.stacks = open_image_file(file, format);
  } catch (const DataError& error) {
    // A sound file of something else, such as a detector's metadata.
    if (input.from_folder) input.warning = error.what();
    if (!input.from_folder) input.stacks = {bad_stack(error.what())};
  } catch (const Error& error) {
    if (is_expected) input.stacks = {bad_stack(error.what())};
  }
}

fs::path identity(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

void pass_over(const std::vector<fs::path>& files, std::vector<Input>& inputs) {
  if (files.empty()) return;
  FileSet known;
  for (const fs::path& file : files) known.insert(identity(file));
  std::erase_if(inputs, [&](const Input& input) {
    return input.from_folder && known.contains(identity(input.location.file));
  });
}

// As where a folder holds a master and a NeXus file for the same data.
void warn_of_shared_sources(const std::vector<Input>& inputs, const Log& log) {
  std::map<fs::path, const Input*> users;
  for (const Input& input : inputs) {
    for (const fs::path& file : input.linked) {
      const Input* first = users.emplace(identity(file), &input).first->second;
      if (first == &input || !input.from_folder) continue;
      return log.warn("{} and {} both link to {}; its frames may come twice", first->name,
                      input.name, file.string());
    }
  }
}

// A data file is read through its master, if that is there too.
void pass_over_linked_files(std::vector<Input>& inputs) {
  FileSet behind_others;
  for (const Input& input : inputs) {
    for (const fs::path& file : input.linked) {
      if (file != input.location.file && identity(file) != identity(input.location.file)) {
        behind_others.insert(identity(file));
      }
    }
  }
  if (behind_others.empty()) return;
  std::erase_if(inputs, [&](const Input& input) {
    return input.location.path.empty() && behind_others.contains(identity(input.location.file));
  });
}

// The first stack of the shape that most frames have. Throws if all are bad.
ImageStack typical_stack(const std::vector<Input>& inputs, const std::vector<std::string>& names) {
  std::map<Shape, std::size_t> counts;
  for (const Input& input : inputs) {
    for (const ImageStack& stack : input.stacks) {
      counts[stack.shape] += stack.shape.empty() ? 0 : stack.count;
    }
  }
  const ImageStack* typical = nullptr;
  for (const Input& input : inputs) {
    for (const ImageStack& stack : input.stacks) {
      if (!typical || counts[stack.shape] > counts[typical->shape]) typical = &stack;
    }
  }
  if (!typical) fail<FileError>("{}: found no image files", joined(names));
  if (typical->shape.empty()) typical->read(0, nullptr);
  return *typical;
}

class Run : public FrameSource {
 public:
  struct Part {
    ImageStack stack;
    std::string file;
    // None if the file holds one frame.
    std::optional<std::size_t> first_in_file;
    std::size_t first = 0;
  };

  Run(Shape shape, DType dtype) : shape_(std::move(shape)), dtype_(dtype) {}

  void add(Part part) {
    part.first = count_;
    count_ += part.stack.count;
    block_.frames = std::max(block_.frames, part.stack.block.frames);
    block_.rows = std::max(block_.rows, part.stack.read_band ? part.stack.block.rows : shape_[0]);
    parts_.push_back(std::move(part));
  }

  std::size_t count() const override { return count_; }
  Shape shape() const override { return shape_; }
  DType dtype() const override { return dtype_; }

  std::string name(std::size_t frame) const override {
    const Part& part = part_of(frame);
    if (!part.first_in_file) return part.file;
    return fmt::format("{}, frame {}", part.file, *part.first_in_file + frame - part.first);
  }
  void read(std::size_t frame, void* pixels) const override {
    with_name(frame, [&](const ImageStack& stack, std::size_t own) { stack.read(own, pixels); });
  }
  FrameBlock block() const override { return block_; }
  void read_band(Range frames, Range rows, void* pixels) const override {
    for (std::size_t frame = frames.first; frame < frames.end();) {
      const Part& part = part_of(frame);
      // Singly where that costs no more, so that an error names the right frame.
      const std::size_t count = std::min(
          {frames.end() - frame, part.first + part.stack.count - frame, part.stack.block.frames});
      char* const target =
          static_cast<char*>(pixels) + (frame - frames.first) * rows.count * row_bytes();
      if (part.stack.read_band) {
        with_name(frame, [&](const ImageStack& stack, std::size_t own) {
          stack.read_band({own, count}, rows, target);
        });
      } else {
        FrameSource::read_band({frame, count}, rows, target);
      }
      frame += count;
    }
  }
  std::size_t packed_bytes(std::size_t frame) const override {
    try {
      const Part& part = part_of(frame);
      return part.stack.packed_bytes ? part.stack.packed_bytes(frame - part.first) : 0;
    } catch (const std::exception&) {
      return 0;
    }
  }
  void read_packed(std::size_t frame, std::span<std::byte> chunk,
                   std::span<std::uint32_t> offsets) const override {
    with_name(frame, [&](const ImageStack& stack, std::size_t own) {
      if (!stack.read_packed) throw FileError("is not a bitshuffle-LZ4 chunk");
      stack.read_packed(own, chunk, offsets);
    });
  }

 private:
  const Part& part_of(std::size_t frame) const {
    if (frame >= count_) fail<DataError>("there is no frame {} among {}", frame, count_);
    return *std::prev(std::ranges::upper_bound(parts_, frame, {}, &Part::first));
  }

  // Puts the frame's name in the place of the file's in an error.
  template <class Action>
  void with_name(std::size_t frame, const Action& action) const {
    const Part& part = part_of(frame);
    try {
      action(part.stack, frame - part.first);
    } catch (const Error& error) {
      std::string_view reason = error.what();
      for (const std::string& known : {part.file, locate(part.file).file.string()}) {
        if (!reason.starts_with(known + ":")) continue;
        reason.remove_prefix(known.size());
        reason.remove_prefix(std::min(reason.find_first_not_of(": "), reason.size()));
      }
      fail<FileError>("{}: {}", name(frame), reason);
    }
  }

  Shape shape_;
  DType dtype_;
  std::size_t count_ = 0;
  FrameBlock block_;
  std::vector<Part> parts_;
};

ImageSeries join_inputs(std::vector<Input>& inputs, const ImageStack& typical) {
  ImageSeries series;
  auto run = std::make_shared<Run>(typical.shape, typical.dtype);
  series.runs.push_back(run);
  FileSet listed;
  for (Input& input : inputs) {
    std::size_t in_file = 0;
    for (ImageStack& stack : input.stacks) {
      if (!stack.shape.empty() && stack.shape != typical.shape) {
        stack = bad_stack(fmt::format("has the shape {}; expected {}, as most frames have",
                                      shape_text(stack.shape), shape_text(typical.shape)),
                          stack.count);
      }
      if (!stack.shape.empty() && stack.dtype != run->dtype()) {
        series.runs.push_back(run = std::make_shared<Run>(typical.shape, stack.dtype));
      }
      const bool is_alone = input.stacks.size() == 1 && stack.count == 1;
      const std::size_t first = std::exchange(in_file, in_file + stack.count);
      run->add({std::move(stack), input.name, is_alone ? std::nullopt : std::optional(first)});
    }
    if (input.stacks.empty()) continue;
    if (listed.insert(input.location.file).second) series.files.push_back(input.location.file);
    for (const fs::path& file : input.linked) {
      if (listed.insert(file).second) series.files.push_back(file);
    }
  }
  if (element_count(typical.scan_shape) == series.count()) {
    series.scan_shape = typical.scan_shape;
    series.dataset = typical.dataset;
  }
  return series;
}

}  // namespace

std::size_t ImageSeries::count() const {
  std::size_t sum = 0;
  for (const auto& run : runs) sum += run->count();
  return sum;
}

ImageSeries open_images(const std::vector<std::string>& inputs, const Log& log,
                        const std::vector<fs::path>& other_uses, IfCut if_cut) {
  std::vector<Input> opened = list_inputs(inputs);
  for (Input& input : opened) input.if_cut = if_cut;
  pass_over(other_uses, opened);
  std::atomic<std::size_t> next = 0;
  parallel_for(opened.size(), [&](Range) {
    for (std::size_t i = next++; i < opened.size(); i = next++) open_input(opened[i]);
  });
  pass_over_linked_files(opened);
  warn_of_shared_sources(opened, log);
  std::size_t passed_over = 0;
  constexpr std::size_t most_warnings = 5;
  for (const Input& input : opened) {
    if (!input.warning.empty() && ++passed_over <= most_warnings) {
      log.warn("passing over {}", input.warning);
    }
  }
  if (passed_over > most_warnings) log.warn("passing over {} such files in all", passed_over);
  const bool is_being_written = std::ranges::any_of(opened, &Input::is_being_written);
  ImageSeries series = join_inputs(opened, typical_stack(opened, inputs));
  series.is_being_written = is_being_written;
  return series;
}

}  // namespace beamcl
