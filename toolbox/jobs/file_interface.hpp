// How a plugin's files become its inputs, and its results become files.
#pragma once

#include <filesystem>

#include "io/files/output_file.hpp"
#include "jobs/warnings.hpp"
#include "plugin/definition.hpp"
#include "plugin/display.hpp"

namespace beamcl {

struct FileRun;

// What the user asks for, on the command line or in Python.
struct FileRunRequest {
  Log log() const { return {init.log}; }

  std::vector<std::string> inputs;
  // Without an output the results stay in memory.
  std::string output;
  std::string png;
  Settings settings;
  Settings file_options;
  InitOptions init;
  bool may_replace = false;
  Communicator processes;
  // Empty if the inputs are only being read.
  ProgressCallback progress;
  // If set, it is called just before execute(). From then on a stopped run has something to save.
  std::function<void()> on_start;
  // Null unless the run is shown. It must outlive the run.
  Display* display = nullptr;
  // If set, it is given the PNG picture of a result that has no panels.
  std::function<void(std::string)> show_picture;
  // If set, it is given the run once the plugin is configured. That lasts until run_files()
  // returns.
  std::function<void(const FileRun&)> on_configured;
  // See Checkpoints.
  std::function<Result()>* current = nullptr;
};

// Opened files. With `growing`, it is a GrowingJob.
struct Job {
  Data data() const { return {inputs, stacks, growing, series, arriving}; }

  Arrays inputs;
  // The user's, and then those that the files gave.
  Settings settings;
  // What the output records beside the result.
  Arrays metadata;
  // Every file that was read, so that no output replaces one.
  std::vector<std::filesystem::path> sources;
  std::map<std::string, FrameStack> stacks;
  std::shared_ptr<GrowingInputs> growing;
  std::shared_ptr<const InputSeries> series;
  std::shared_ptr<ArrivingFrames> arriving;
  // Stored among the settings, though the plugin does not take them.
  Settings recorded;
  // Of the first frame, for a later run to recognise the scan by.
  std::string digest;
  // In seconds; 0 for never.
  double checkpoint_every = 0;
  // The user gave up waiting for the files.
  bool is_cancelled = false;
};

class GrowingJob : public GrowingInputs {
 public:
  // Any thread may ask.
  virtual Job job() const = 0;
  Arrays so_far() const final { return job().inputs; }
};

struct Provenance {
  // For a file's header; empty if the result is complete.
  std::string note() const { return is_partial ? partial_note : ""; }

  Settings settings;
  std::vector<DeviceInfo> devices;
  // Its ending may choose a format.
  std::filesystem::path output;
  // They go on growing until the run ends.
  std::shared_ptr<Warnings> warnings = std::make_shared<Warnings>();
  // The run was stopped, or this is a checkpoint.
  bool is_partial = false;
  Placing placing = Placing::under_its_name;
};

// One run from files to files, as far as it has come.
struct FileRun {
  FileRunRequest request;
  // Once the inputs are open.
  Job job;
  // Once the plugin is configured.
  Provenance provenance;
};

// A run's output, on the first process. It is made before the inputs are opened, so that a name
// that cannot be written is refused at once. A writer that is not saved leaves no partial file.
class ResultWriter : public Sink {
 public:
  // Called once the inputs are open. Gives every file that it will write.
  virtual std::vector<OutputFile> claim_files() = 0;
  // For each checkpoint, and at the end. Gives what to call the files, or "" if it wrote none.
  virtual std::string save(const Result& result) = 0;
  // A whole PNG file, after save().
  virtual std::string picture(const Result& result) = 0;
  // Whether it has given the display panels of its own.
  virtual bool shows_itself() const { return false; }
};

class Hdf5File;

// How a result in memory becomes an output file, and comes back. The defaults suit a writer that
// needs only the result, and stores each array as /entry/NAME/data.
struct ResultFiles {
  // The latest that it reads.
  double format_version = 1;
  // The inputs whose values the writer needs. Of the others it gets only the form.
  std::vector<std::string> small_inputs;
  // Adds what reading the inputs from files would have given.
  std::function<void(FileRun&, const Result&)> complete_job;
  // Hands the writer the rows that it would have taken during the run.
  std::function<void(const Job&, const Result&, Sink&)> replay;
  // Adds the arrays that are stored elsewhere, and to the job what the writer needs.
  std::function<void(const Hdf5File&, Job&, Result&)> read;
  // Likewise for an output that is text, and has the default ending.
  std::function<Result(const std::filesystem::path&, Job&)> read_text;
};

struct FileInterface {
  std::string input_name;
  std::string input_help;
  bool takes_several_inputs = false;
  std::vector<Field> fields;
  // The plugin's fields that the input gives, and that have no flag.
  std::vector<std::string> settings_from_input;
  // The plugin's fields that decide how the input is read.
  std::vector<std::string> settings_for_reading;
  // For a field, the name that other plugins give it, which is a second flag.
  std::map<std::string, std::string> common_names;
  // Every process calls it.
  std::function<Job(const FileRunRequest&)> open;
  // The run outlives the writer.
  std::function<std::unique_ptr<ResultWriter>(const FileRun&)> make_writer;
  // If set, gives a part of the job that the gold code can do in reasonable time.
  std::function<Job(Job, const Result&)> sample;
  // If set, the endings that an output may have besides those of HDF5.
  std::optional<std::vector<std::string>> other_endings;
  // The output takes any name, and is HDF5 unless it has one of the other endings.
  bool is_always_hdf5 = false;
  // If set, whether the run goes on from its own output, and so may replace it.
  std::function<bool(const FileRunRequest&)> resumes_output;
  // If set, adds the figures that need the files' metadata.
  std::function<void(const Job&, Result&)> add_figures;
  // If set, what a browser shows of a result. A writer may also show its rows as they come.
  std::function<Panels(const Job&, const Result&)> panels;
  // Whether the input is a beamline's file, which a browser may change.
  bool is_beamline = false;
  // Of the output, if the user names none.
  std::string default_ending = ".h5";
  ResultFiles results;
  // What --help shows first: the flags that most runs need, and arguments from the manual.
  std::string usual_flags;
  std::string example;
};

// For Definition::files.
inline std::shared_ptr<const FileInterface> shared(FileInterface files) {
  return std::make_shared<const FileInterface>(std::move(files));
}

}  // namespace beamcl
