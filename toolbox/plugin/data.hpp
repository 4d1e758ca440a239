// What goes into a plugin, and where its results may go while it runs.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "base/frames/arriving_frames.hpp"
#include "beamcl/plugin.hpp"

namespace beamcl {

// Inputs that are still being measured: a file that is being written, or a queue in Python.
class GrowingInputs {
 public:
  // A paused run returns what it has, without the iterations that follow the end.
  enum class Growth { growing, paused, ended };

  virtual ~GrowingInputs() = default;
  virtual Growth growth() const = 0;
  // Every input as of the last look, with the state to go on from.
  virtual Arrays so_far() const = 0;
  // Takes in what has come during the round that gave `latest`.
  virtual void look_again(const Result& latest) = 0;
  // A round has settings of its own.
  virtual void round_starts(const Settings& /*settings*/) {}
  // If so, the rounds only show the scan, may each take a part of it, and may be saved by another
  // thread. The result starts anew when the scan has ended.
  virtual bool wants_previews() const { return false; }
  // By default the plugin chooses.
  virtual std::optional<std::size_t> iterations_in_a_round() const { return std::nullopt; }
};

// Many sets of inputs, which are read one by one. Only its own plugin knows more of it.
class InputSeries {
 public:
  virtual ~InputSeries() = default;
};

// A plugin's inputs, by name. Each is an array or a stack.
struct Data {
  bool contains(const std::string& name) const {
    return arrays.contains(name) || stacks.contains(name);
  }
  // Throws DataError if it is an array, but no image or stack of them.
  FrameStack frames(const std::string& name) const;
  // With the stacks read into memory.
  Arrays as_arrays() const;

  Arrays arrays;
  // Frames that are read as they are needed.
  std::map<std::string, FrameStack> stacks;
  // If set, the arrays are only a first look.
  std::shared_ptr<GrowingInputs> growing;
  // If set, the arrays are only its first member.
  std::shared_ptr<const InputSeries> series;
  // If set, the stack "frames" is only their example.
  std::shared_ptr<ArrivingFrames> arriving;
  // Takes what memory cannot hold between passes. Empty for the system's temporary folder.
  std::filesystem::path scratch_folder;
};

// Takes the results that have a row for each frame or slice, as they are made. Every process has
// one, and only the first one's gets rows.
class Sink {
 public:
  virtual ~Sink() = default;
  // `fixed` are the results that are known beforehand. `empty` are the others, with no rows yet.
  virtual void begin(const Arrays& /*fixed*/, const Arrays& /*empty*/, std::size_t /*rows*/) {}
  // From one thread at a time, and in order, but that a frame which arrives late replaces its row.
  // `faults` is empty, or says for each row why it means nothing: "" for a good one.
  virtual void write(Range /*rows*/, const Arrays& /*arrays*/,
                     const std::vector<std::string>& /*faults*/) {}
};

// Saving a run while it goes on. A plugin asks on every process; if one says yes, all are given the
// result so far, which is whole on the first. A live run also saves after each round.
struct Checkpoints {
  std::function<bool()> is_due;
  std::function<void(const Result&)> save;
  // Likewise for a look at the run, which needs no state to go on from.
  std::function<bool()> is_view_due;
  std::function<void(const Result&)> show;
  // If set, an iterative plugin puts here, for the time of each call of progress, a function that
  // gives the result so far. It is for runs of one process.
  std::function<Result()>* current = nullptr;
};

struct Execution {
  ProgressCallback progress;
  // With one, what it has taken is not in the result.
  Sink* sink = nullptr;
  Checkpoints checkpoints;
};

// Calls the progress callback, which may ask for the result so far.
bool report_with_current(const Execution& execution, const Progress& progress,
                         std::function<Result()> current);

}  // namespace beamcl
