#pragma once

#include <filesystem>
#include <optional>

#include "base/partition.hpp"
#include "beamcl/array.hpp"

namespace beamcl {

class Dataset;
class Hdf5Handle;

// The library reads what a cut file lacks as zeros, so only FrameSources may open one.
// `follow` also opens one that a writer holds in HDF5's single-writer, multiple-reader mode.
enum class IfCut { refuse, open, follow };

// Links are followed. One that leads nowhere is an error, not an absence. Copies share the file.
class Hdf5File {
 public:
  explicit Hdf5File(const std::filesystem::path& path, IfCut if_cut = IfCut::refuse);

  const std::string& name() const;
  // Whether it was opened in that mode. A writer that died leaves it so.
  bool is_being_written() const;
  bool has(const std::string& path) const;
  Dataset dataset(const std::string& path) const;
  // The first of these that is a dataset.
  std::optional<Dataset> find(const std::vector<std::string>& paths) const;
  // In alphabetical order.
  std::vector<std::string> children(const std::string& group) const;
  // The paths of all the datasets that the file itself holds.
  std::vector<std::string> all_datasets() const;
  // Throws DataError, with the candidates, unless just one dataset has two axes or more.
  Dataset only_image() const;
  // Of a group or a dataset; "" for anything but text.
  std::string text_attribute(const std::string& path, const std::string& attribute) const;
  // An attribute with a text for each axis.
  std::vector<std::string> text_list(const std::string& path, const std::string& attribute) const;
  // Empty for anything but numbers.
  std::vector<double> number_attribute(const std::string& path, const std::string& attribute) const;
  // The file and the path that an external link names; empty for other links.
  std::pair<std::filesystem::path, std::string> external_target(const std::string& link) const;
  // This file, and those behind the datasets read so far.
  std::vector<std::filesystem::path> linked_files() const;

 private:
  friend class Dataset;
  struct State;
  std::shared_ptr<State> state_;
};

class Dataset {
 public:
  const Hdf5File& file() const { return file_; }
  const std::string& path() const { return path_; }
  // "FILE::/path"
  std::string name() const { return file_.name() + "::" + path_; }
  const Shape& shape() const { return shape_; }
  // Booleans read as int8, half precision as float32.
  DType dtype() const;
  const Hdf5Handle& handle() const { return *handle_; }
  // Another than file() if an external link led here.
  std::filesystem::path holding_file() const;
  // Throws FileError if a filter is missing.
  void require_decodable() const;

  Array read() const;
  // Part of the first axis.
  void read_rows(Range rows, DType dtype, void* destination) const;
  // A single value, or one repeated.
  double read_number() const;
  bool holds_text() const;
  // With their line breaks. Empty for anything but text, and for more than `most`.
  std::vector<std::string> read_texts(std::size_t most) const;
  // These two give "" for anything but text.
  std::string read_text() const;
  std::string text_attribute(const std::string& attribute) const;
  // Empty for anything but numbers.
  std::vector<double> number_attribute(const std::string& attribute) const;
  // Whether links lead both to one dataset.
  bool is_same_as(const Dataset& other) const;

 private:
  friend class Hdf5File;
  Dataset(Hdf5File file, std::string path, const Hdf5Handle& handle);
  void require_readable() const;
  void require_filters(const Hdf5Handle& creation) const;
  void require_sources(const Hdf5Handle& creation) const;

  Hdf5File file_;
  std::string path_;
  std::shared_ptr<Hdf5Handle> handle_;
  Shape shape_;
};

}  // namespace beamcl
