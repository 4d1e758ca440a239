// The two passes of a reconstruction, on devices or as gold code.
#pragma once

#include "device/transfer/threaded_batches.hpp"
#include "tomo/engines/rank_partition.hpp"

namespace beamcl::tomo {

// Takes the number of projections or rows done; false stops the pass.
using GoOn = std::function<bool(std::size_t)>;
// Takes the results of some rows, in order. It may be called on another thread.
using RowSink = std::function<void(Range, const Array&)>;

// What the pass over the rows reads: those of the share alone.
struct RowSource {
  SharedFrames frames;
  Calibration calibration;
};

class Engine {
 public:
  virtual ~Engine() = default;

  // The rows that it reads at once.
  virtual std::size_t chunk() const = 0;
  // Each projection of the share whole, with its chosen rows into the spool.
  virtual ThreadedBatches::Outcome retrieve_phase(const Scan& scan, FrameSpool& spool,
                                                  Tallies& tallies, const GoOn& go_on) = 0;
  virtual ThreadedBatches::Outcome process_rows(const RowSource& source, const Centres& centres,
                                                const RowSink& sink, Tallies& tallies,
                                                const GoOn& go_on) = 0;
};

// The problem must outlive them.
std::unique_ptr<Engine> make_gold_engine(const Problem& problem, std::size_t size);
std::unique_ptr<Engine> make_device_engine(const Devices& devices, const Problem& problem,
                                           std::size_t size);

}  // namespace beamcl::tomo
