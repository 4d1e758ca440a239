#pragma once

#include "beamcl/array.hpp"
#include "beamcl/settings.hpp"

namespace beamcl {

class Draft;

// The library's clean-up at exit crashes on a file that it failed to write. A program calls this
// before any other use of HDF5.
void skip_hdf5_exit_cleanup();

// Builds an HDF5 file. Groups on the way to a path are made as needed. Each call holds the HDF5
// lock, so one thread may write while others read frames.
class Hdf5Writer {
 public:
  // In memory, for bytes().
  Hdf5Writer();
  // On disk. The draft must outlive the writer, and is published after close().
  explicit Hdf5Writer(const Draft& draft);

  void write(const std::string& path, const Array& array, const std::string& units = "");
  void write(const std::string& path, const Value& value, const std::string& units = "");
  void write(const std::string& path, const std::vector<std::string>& texts);
  // Along the first axis. The first call, which may have no rows, makes the dataset.
  void append(const std::string& path, const Array& rows, const std::string& units = "");
  // Of those that were appended.
  void replace_rows(const std::string& path, std::size_t first, const Array& rows);
  void link(const std::string& path, const std::string& target);
  // A virtual dataset: the values that were appended to `target`, in another shape.
  void add_view(const std::string& path, const std::string& target, const Shape& shape);
  void add_group(const std::string& path);
  void set_attribute(const std::string& path, const std::string& name, const Value& value);
  void set_text_list(const std::string& path, const std::string& name,
                     const std::vector<std::string>& texts);

  std::string bytes() const;
  // Throws FileError if the data did not reach the draft.
  void close();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace beamcl
