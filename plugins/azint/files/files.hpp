// azint's files.
#pragma once

#include "azint/options.hpp"
#include "io/files/output_file.hpp"
#include "io/formats/poni.hpp"
#include "jobs/file_interface.hpp"

namespace beamcl::azint {

FileInterface file_interface();
// Adds the distortion, the mask and the settings from the files that the .poni at `path` names.
void add_detector_files(const std::string& path, const Poni& poni, Job& job, const Log& log);
std::unique_ptr<ResultWriter> make_curve_files(const FileRun& run);

// What every output says about how it was made.
struct Record {
  Options options;
  Provenance provenance;
  // As Curves::axes gives them.
  Arrays axes;
  bool has_solid_angle = false;
  // Empty without one.
  Numbers monitor;
};

// Where curves go as they come. A writer that is not finished leaves no partial file.
class CurveWriter {
 public:
  virtual ~CurveWriter() = default;
  // `arrays` has a row for each frame, in order. `faults` is "" for a good frame.
  virtual void append(const Arrays& arrays, const std::vector<std::string>& names,
                      const std::vector<std::string>& faults) = 0;
  // Gives what to call the files.
  virtual std::string finish(const Settings& figures) = 0;
};

bool is_text_output(const std::filesystem::path& path);
// One for each frame: OUT.dat, or OUT_0000.dat and so on.
std::vector<std::filesystem::path> text_output_names(const std::filesystem::path& path,
                                                     std::size_t frames);
// The record and the outputs must outlive the writer.
std::unique_ptr<CurveWriter> make_text_writer(const std::vector<OutputFile>& outputs,
                                              const Record& record);
std::unique_ptr<CurveWriter> make_nxazint_writer(const OutputFile& output, const Record& record);

}  // namespace beamcl::azint
