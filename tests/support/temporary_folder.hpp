#pragma once

#include <filesystem>
#include <random>

namespace beamcl::test {

class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directories(path); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                     ("beamcl test " + std::to_string(std::random_device()()));
};

}  // namespace beamcl::test
