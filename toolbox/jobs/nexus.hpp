#pragma once

#include "io/hdf5/hdf5_writer.hpp"
#include "jobs/file_interface.hpp"

namespace beamcl {

// The frame that every result shares: one NXentry, /entry.
class NexusWriter : public Hdf5Writer {
 public:
  // Viewers open the group /entry/`default_data` first.
  NexusWriter(const std::string& plugin, std::int64_t format_version,
              const std::string& default_data);
  NexusWriter(const Draft& draft, const std::string& plugin, std::int64_t format_version,
              const std::string& default_data);

  void add_class(const std::string& group, const std::string& nexus_class);
  // An NXdata group whose signal is `data`. An axis is a dataset's name, or "." for none.
  void add_data(const std::string& group, const Array& signal, const std::vector<std::string>& axes,
                const std::string& units = "");
  // From the table of a HalfBitResolution.
  void add_correlation(const std::string& group, const Array& table);
  // /entry/process: what made the result.
  void add_process(const Provenance& provenance, const Settings& figures);

 private:
  void add_entry(const std::string& plugin, std::int64_t format_version,
                 const std::string& default_data);
};

}  // namespace beamcl
