#include "apps/launcher.hpp"
#include "beamcl/error.hpp"

namespace beamcl::cli {

JobNetwork& start_mpi() {
  throw UsageError(
      "this beamcl was built without MPI; install libopenmpi-dev and build again, or set "
      "BEAMCL_MPI=0 if each process has work of its own");
}

}  // namespace beamcl::cli
