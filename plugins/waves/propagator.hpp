// Takes one wave along its plan. While x and z do not mix, their modes go as lines; then each pair
// of modes becomes a 2D field, and the devices and processes share those.
#pragma once

#include "plugin/runtime.hpp"
#include "waves/coherence.hpp"
#include "waves/fields/chain.hpp"
#include "waves/screen.hpp"

namespace beamcl::waves {

struct Arrival {
  Picture picture;
  Loss loss;
  // The coherent fields that carry the light.
  std::size_t fields = 0;
  // These two only if they were asked for, and only on the first process. The second gives the
  // strongest mode on bins.
  Coherence coherence;
  std::function<std::vector<Sample>(const Windows&, const Counts&)> field;
};

class Propagator {
 public:
  // It is told how much of one wave is done. Returning false stops the run.
  using GoOn = std::function<bool(double)>;

  // The kernels that the usual plan needs are built at once.
  Propagator(const Runtime& runtime, const Plan& usual);

  // Every process must call it. Empty if any was stopped.
  std::optional<Arrival> run(const Plan& plan, const Source& source, const Screen& screen,
                             bool wants_coherence, const GoOn& go_on);

 private:
  void along_axes(const Plan& plan, Range stages, Factors& factors, Loss& loss);
  void finish_as_lines(const Plan& plan, Factors factors, const Screen& screen,
                       bool wants_coherence, Arrival& arrival);
  void warn_if_slow(std::size_t modes, const Counts& counts);
  bool finish_in_2d(const Plan& plan, const Factors& factors, const Screen& screen,
                    bool wants_coherence, const GoOn& go_on, Arrival& arrival);

  const Runtime& runtime_;
  std::vector<std::unique_ptr<Fields>> fields_;
  bool has_spoken_ = false;
};

}  // namespace beamcl::waves
