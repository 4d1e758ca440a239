// A beamline's file, as a page changes it.
#pragma once

#include <condition_variable>

#include "apps/serve/run_view.hpp"
#include "beamline/controls.hpp"
#include "jobs/file_interface.hpp"

namespace beamcl::cli {

class BeamlineEditor {
 public:
  explicit BeamlineEditor(RunView& view) : view_(view) {}

  // Offers the file's values, and runs each change, until an interrupt. No file is written.
  void run(const Definition& definition, const FileRunRequest& request, const Job& job);

  // These two are for the server's threads. The first takes a number for each control, and gives
  // false unless that is what it got.
  bool change(const Json& values);
  std::string text() const;

 private:
  // Empty if none has come in a moment.
  std::optional<std::string> next_text();
  bool has_newer_text() const;

  RunView& view_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::string original_, latest_;
  std::vector<beamline::Control> controls_;
  bool is_new_ = false;
};

}  // namespace beamcl::cli
