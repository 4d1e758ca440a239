// Running as one of the processes that mpirun or srun started.
#pragma once

#include <string>

#include "ranks/communicator.hpp"

namespace beamcl::cli {

// Joins the others, if a launcher started several. From then on only the first one speaks.
void join_job();
// One rank for each of them; without a launcher, this one alone.
Communicator job_processes();
// Throws UsageError unless every process was given the same work.
void require_same_work(const std::string& description);
// Waits for the others.
void leave_job();
// Says the message once, whichever processes fail, and ends them all. Alone, it only says it.
void fail_job(const std::string& message, int status);

// A network that can also end the job.
class JobNetwork : public Network {
 public:
  virtual void leave() = 0;
  virtual void abort(int status) = 0;
};

// Throws UsageError in a build without MPI.
JobNetwork& start_mpi();

}  // namespace beamcl::cli
