// NumPy's archives of named arrays, through libzip.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "beamcl/array.hpp"
#include "io/files/input_file.hpp"

struct zip;

namespace beamcl {

class NpzFile {
 public:
  explicit NpzFile(const InputFile& file);

  bool has(const std::string& name) const { return members_.contains(name); }
  Array read(const std::string& name) const;
  // The first of the usual names that it has; else its only array, or the one that is far larger
  // than all the others. Throws DataError, with the names, if there is none.
  std::string choose(const std::vector<std::string>& usual_names) const;

 private:
  struct Member {
    std::uint64_t index;
    std::uint64_t bytes;
    std::uint64_t packed_bytes;
  };

  std::string names() const;

  std::string name_;
  std::shared_ptr<zip> archive_;
  std::map<std::string, Member> members_;
};

}  // namespace beamcl
