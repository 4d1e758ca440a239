// From a scan's files and the options about them to the plugin's inputs.
#pragma once

#include "io/series/array_file.hpp"
#include "jobs/file_interface.hpp"
#include "ptycho/files/frame_selection.hpp"
#include "ptycho/files/load_options.hpp"
#include "ptycho/files/peer_files.hpp"
#include "ptycho/files/streamed_frames.hpp"

namespace beamcl::ptycho {

class Loader {
 public:
  // `asked` are the user's settings of the plugin.
  Loader(std::vector<std::string> inputs, const Settings& options, Settings asked,
         const Communicator& processes);

  const LoadOptions& options() const { return options_; }
  // The scan as it is now; a later call reads only the frames that are new. The metadata are
  // "pixel_size" (2) if it is known, "positions" (frames, 2) in metres, and "frame_numbers".
  Job load(const Log& log);
  // Whether a writer held the file at the last call.
  bool is_being_written() const { return is_being_written_; }
  // How many frames and positions there were then.
  std::pair<std::size_t, std::size_t> counts() const { return counts_; }
  // From now on, a list's last line is whole even without its end.
  void expect_no_more() { has_ended_ = true; }
  // In place of files. The log hears of frames that are lost.
  void take_frames_from(std::shared_ptr<DetectorStream> stream, Log log) {
    stream_ = std::make_shared<StreamedFrames>(std::move(stream));
    stream_log_ = std::move(log);
  }
  // Null without a stream.
  StreamedFrames* stream() { return stream_.get(); }

 private:
  std::size_t count_placed_frames(const ScanFile& scan, const std::string& name);
  void read_frames(const ScanFile& scan, std::size_t count, const Array& mask);
  ScanFile open_frames(const Location& location, std::optional<Hdf5File>& file, bool has_list,
                       const Log& log);
  const std::vector<RowColumn>& listed_positions(const std::string& list, const Log& log);
  ScanFile open(const std::optional<PeerResult>& start, const Log& log);
  DetectorWindow choose_window(const ScanFile& scan, std::size_t count, const Arrays& inputs,
                               const Log& log) const;

  std::vector<std::string> inputs_;
  LoadOptions options_;
  Settings asked_;
  Replaced replaced_;
  Selection selection_;
  std::optional<DetectorWindow> window_;
  // Of the whole detector, if its pixels are binned.
  std::vector<std::uint8_t> flagged_;
  std::shared_ptr<StreamedFrames> stream_;
  Log stream_log_;
  std::vector<RowColumn> listed_;
  std::filesystem::file_time_type list_time_;
  std::pair<std::size_t, std::size_t> counts_;
  bool is_being_written_ = false;
  bool has_ended_ = false;
};

}  // namespace beamcl::ptycho
