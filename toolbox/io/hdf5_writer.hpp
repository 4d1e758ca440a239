#pragma once

#include "beamcl/array.hpp"
#include "beamcl/settings.hpp"

namespace beamcl {

class Hdf5Handle;

// Builds an HDF5 file in memory. Groups on the way to a path are made as needed.
class Hdf5Writer {
 public:
  Hdf5Writer();

  void write(const std::string& path, const Array& array, const std::string& units = "");
  void write(const std::string& path, const Value& value, const std::string& units = "");
  void link(const std::string& path, const std::string& target);
  void add_group(const std::string& path);
  void set_attribute(const std::string& path, const std::string& name, const Value& value);
  void set_text_list(const std::string& path, const std::string& name,
                     const std::vector<std::string>& texts);

  std::string bytes() const;

 private:
  std::shared_ptr<Hdf5Handle> file_;
  std::shared_ptr<Hdf5Handle> with_parents_;
};

}  // namespace beamcl
