// The parts of azint's file front.
#pragma once

#include "definition.hpp"
#include "options.hpp"
#include "output_file.hpp"

namespace beamcl::azint {

const std::vector<Field>& file_fields();
// All that the options name, but the variances.
Job load_setup(const Settings& options);
// Also the variances, and the frames of `input` unless that is empty or a .poni file.
Job load(const std::string& input, const Settings& options, const Log& log);

RunReport stream(const Stream& request);

// What every output says about how it was made.
struct Record {
  Options options;
  Provenance provenance;
  // As Curves::axes gives them.
  Arrays axes;
  bool has_solid_angle = false;
  bool is_normalized = false;
};

// Where curves go as they come. A writer that is not finished leaves no partial file.
class CurveWriter {
 public:
  virtual ~CurveWriter() = default;
  // `arrays` has a row for each frame, in order. `faults` is "" for a good frame.
  virtual void append(const Arrays& arrays, const std::vector<std::string>& names,
                      const std::vector<std::string>& faults) = 0;
  virtual void finish(const Settings& figures) = 0;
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
