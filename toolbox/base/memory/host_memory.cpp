#include "base/memory/host_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/memory/large_vector.hpp"

namespace beamcl {

std::uint64_t usable_memory(std::size_t processes_on_machine) {
  release_spare_memory();  // The system would count it as used.
  std::uint64_t usable =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  std::ifstream figures("/proc/meminfo");
  for (std::string word; figures >> word;) {
    if (std::uint64_t kib = 0; word == "MemAvailable:" && figures >> kib) usable = kib << 10;
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (std::filesystem::path group = line.substr(line.rfind(':') + 1);;
         group = group.parent_path()) {
      for (const std::string& file :
           {"/sys/fs/cgroup" + group.string() + "/memory.max",
            "/sys/fs/cgroup/memory" + group.string() + "/memory.limit_in_bytes"}) {
        if (std::uint64_t limit = 0; std::ifstream(file) >> limit) usable = std::min(usable, limit);
      }
      if (!group.has_relative_path()) break;
    }
  }
  usable /= processes_on_machine;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      usable = std::min<std::uint64_t>(usable, limit.rlim_cur);
  }
  return usable;
}

}  // namespace beamcl
