// What the HDF5 reader and writer share.
#pragma once

#include <hdf5.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "beamcl/array.hpp"

namespace beamcl {

// Any HDF5 identifier. Copies share it.
class Hdf5Handle {
 public:
  // Throws FileError, `failure` and the library's reason, if the call that gave `id` failed.
  Hdf5Handle(hid_t id, const std::string& failure);
  Hdf5Handle(const Hdf5Handle& other);
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  ~Hdf5Handle();

  hid_t get() const { return id_; }
  // Closing writes what the library has held back, and only this reports if that fails.
  void close(const std::string& failure);

 private:
  hid_t id_;
};

// Keeps the library from printing on this thread.
void silence_hdf5();
// Not every build of the library is thread-safe, so every call into it is made under this. It must
// not be held around a FrameSource's read().
std::recursive_mutex& hdf5_mutex();

// Holds that mutex, and silences the library.
class Hdf5Lock {
 public:
  Hdf5Lock() { silence_hdf5(); }

 private:
  std::lock_guard<std::recursive_mutex> lock_{hdf5_mutex()};
};

// The innermost cause of the latest failure.
std::string hdf5_reason();
void check_hdf5(herr_t status, const std::string& failure);

// Complex numbers are compounds of two members, which h5py calls r and i.
Hdf5Handle memory_type(DType dtype, const std::string& real = "r",
                       const std::string& imaginary = "i");

// For the library's calls that give a length, then fill a buffer.
template <class Getter>
std::string get_name(const Getter& get) {
  std::string name(static_cast<std::size_t>(std::max<ssize_t>(get(nullptr, 0), 0)), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

// File access properties under which the library does not compare a file's size with its claim.
Hdf5Handle access_to_cut_files();
std::size_t claimed_size(hid_t file);

using Hdf5Lengths = std::vector<hsize_t>;

// From a dataset's creation properties; empty unless it is chunked.
Hdf5Lengths chunk_lengths(hid_t creation);
// Dataset access properties under which a chunk of several frames is unpacked once for them all.
Hdf5Handle access_by_frames(const Hdf5Lengths& chunk);
// 0 if the chunk was never written. Throws FileError if the index of chunks is damaged.
std::size_t stored_chunk_bytes(hid_t dataset, const Hdf5Lengths& corner, const std::string& name);
// As it is stored, in so many bytes. Gives a bit for each filter that was not applied to it.
std::uint32_t read_stored_chunk(hid_t dataset, const Hdf5Lengths& corner,
                                std::span<std::byte> chunk, const std::string& failure);

struct Hdf5Filter {
  H5Z_filter_t id;
  std::string label;
  std::vector<unsigned> values;
};

// These two take a dataset's creation properties.
std::vector<Hdf5Filter> filters_of(hid_t creation);
// The file and the dataset of one mapping.
std::pair<std::string, std::string> virtual_source(hid_t creation, std::size_t index);
// In a source's name, %b stands for the number of the block and %% for a percent sign.
std::string with_block(const std::string& pattern, std::size_t block);
// Where the library looks for the file that `own` names so; if nowhere, the place beside `own`.
std::filesystem::path find_virtual_source(const std::filesystem::path& own,
                                          const std::string& source);

// The names along a path. Blanks around a name belong to it.
std::vector<std::string> path_steps(const std::string& path);

}  // namespace beamcl
