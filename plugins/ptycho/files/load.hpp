// From a scan's files and the options about them to the plugin's inputs.
#pragma once

#include "jobs/file_interface.hpp"
#include "ptycho/files/frame_selection.hpp"
#include "ptycho/files/load_options.hpp"

namespace beamcl::ptycho {

class Loader {
 public:
  Loader(std::vector<std::string> inputs, const Settings& options, std::optional<double> saturation,
         const Communicator& processes);

  const LoadOptions& options() const { return options_; }
  // The scan as it is now; a later call reads only the frames that are new. The metadata are
  // "pixel_size" (2) and "positions" (frames, 2) in metres, and "frame_numbers".
  Job load(const Log& log);
  // Whether a writer held the file at the last call.
  bool is_being_written() const { return is_being_written_; }
  // From now on, a list's last line is whole even without its end.
  void expect_no_more() { has_ended_ = true; }

 private:
  ScanFile open(Job& job, const Log& log);
  DetectorWindow choose_window(const ScanFile& scan, std::size_t count, const Arrays& inputs,
                               const Log& log) const;

  std::vector<std::string> inputs_;
  LoadOptions options_;
  // In place of the scan's.
  std::optional<double> saturation_;
  Replaced replaced_;
  Selection selection_;
  std::optional<DetectorWindow> window_;
  // Of the whole detector, if its pixels are binned.
  std::vector<std::uint8_t> flagged_;
  bool is_being_written_ = false;
  bool has_ended_ = false;
};

}  // namespace beamcl::ptycho
