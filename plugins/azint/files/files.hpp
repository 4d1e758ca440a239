// azint's files.
#pragma once

#include "azint/options.hpp"
#include "io/files/output_file.hpp"
#include "io/series/image_series.hpp"
#include "jobs/nexus.hpp"

namespace beamcl::azint {

FileInterface file_interface();
// The axes of a map: its shape goes to the settings, and what the file says of them to the
// metadata.
void add_scan_axes(const ImageSeries& series, Job& job);
void write_map(NexusWriter& file, const Shape& scan_shape, const Arrays& metadata,
               const std::vector<std::string>& curve_axes,
               const std::map<std::string, Shape>& datasets);
// A stream, or a file or folder that grows. It waits for the first sign of the frames.
void open_live_frames(const FileRunRequest& request, const Settings& options, Job& job);
// Takes the .poni files out of the inputs.
std::vector<std::string> take_ponis(std::vector<std::string>& inputs);
// One for each frame, as the input "poses".
void add_poses(const std::vector<std::string>& ponis, const Settings& given, Job& job);
std::unique_ptr<ResultWriter> make_curve_files(const FileRun& run);

// What every output says about how it was made.
struct Record {
  Options options;
  Provenance provenance;
  // As Integration::fixed_results gives them.
  Arrays axes;
  bool has_solid_angle = false;
  // Empty without one.
  Numbers monitor;
  // The frames make one curve together.
  bool is_merged = false;
  Arrays metadata;
};

// Where curves go as they come. A writer that is not finished leaves no partial file.
class CurveWriter {
 public:
  virtual ~CurveWriter() = default;
  // `arrays` has a row for each frame, in order. `faults` is "" for a good frame.
  virtual void append(const Arrays& arrays, const std::vector<std::string>& names,
                      const std::vector<std::string>& faults) = 0;
  // For frames that came late, from this row on.
  virtual void replace(std::size_t /*first*/, const Arrays& /*arrays*/,
                       const std::vector<std::string>& /*faults*/) {}
  // Gives what to call the files.
  virtual std::string finish(const Settings& figures) = 0;
};

bool is_text_output(const std::filesystem::path& path);
// One for each frame: OUT.dat, or OUT_0000.dat and so on. {name} stands for a frame's file.
std::vector<std::filesystem::path> text_output_names(const std::filesystem::path& path,
                                                     const std::vector<std::string>& frame_names);
// The record and the outputs must outlive the writer.
std::unique_ptr<CurveWriter> make_text_writer(const std::vector<OutputFile>& outputs,
                                              const Record& record);
std::unique_ptr<CurveWriter> make_nxazint_writer(const OutputFile& output, const Record& record);

inline constexpr std::int64_t nxazint_format_version = 2;
// For each result with a row for each frame, its name in NXazint.
const std::map<std::string, std::string>& curve_datasets();
ResultFiles result_files();

}  // namespace beamcl::azint
