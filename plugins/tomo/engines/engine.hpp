// The pass over the rows, from projections to slices, on devices or as gold code.
#pragma once

#include "tomo/engines/rank_partition.hpp"
#include "tomo/views/view_pass.hpp"

namespace beamcl::tomo {

// Takes the results of some rows, in order. It may be called on another thread.
using RowSink = std::function<void(Range, const Array&)>;

class Engine {
 public:
  virtual ~Engine() = default;

  // The rows that it reads at once.
  virtual std::size_t chunk() const = 0;
  // The source has only the rows of this process.
  virtual ThreadedBatches::Outcome process_rows(const CalibratedViews& source,
                                                const Centres& centres, const RowSink& sink,
                                                Tallies& tallies, const GoOn& go_on) = 0;
};

// The problem must outlive them. `dtype` is that of the source.
std::unique_ptr<Engine> make_gold_engine(const Problem& problem, std::size_t size);
std::unique_ptr<Engine> make_device_engine(const Devices& devices, const Problem& problem,
                                           DType dtype, std::size_t size);

}  // namespace beamcl::tomo
