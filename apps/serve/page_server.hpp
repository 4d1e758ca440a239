// The page's HTTP server. It has a fixed set of routes, and reads no file.
#pragma once

#include "apps/serve/beamline_editor.hpp"

namespace beamcl::cli {

class PageServer {
 public:
  // `where` is [ADDRESS:]PORT, and port 0 takes a free one. Throws UsageError.
  PageServer(const std::string& where, RunView& view, BeamlineEditor& editor);

  // With the token, if it needs one.
  const std::string& link() const { return link_; }

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::string link_;
};

}  // namespace beamcl::cli
