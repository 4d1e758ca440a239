// A message is a header with its array's type and shape, and then the bytes, in parts.
#include <mpi.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <list>
#include <mutex>

#include "apps/launcher.hpp"
#include "base/partition.hpp"
#include "base/text.hpp"

namespace beamcl::cli {
namespace {

// MPI counts in int.
constexpr std::size_t most_part_bytes = std::size_t{1} << 30;

// The type, the number of axes, and their lengths.
using MessageHeader = std::array<std::uint64_t, 10>;

void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  MPI_Error_string(code, reason.data(), &length);
  fail<Error>("cannot reach another rank: {}", reason.data());
}

struct Transfer {
  bool is_done() {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done,
                          MPI_STATUSES_IGNORE));
    return done != 0;
  }

  // `start` is MPI_Isend or MPI_Irecv.
  template <class Start>
  void add(Start start, void* data, std::size_t bytes, std::size_t process, int tag) {
    for (const Range part : pieces({0, bytes}, most_part_bytes)) {
      check_mpi(start(static_cast<char*>(data) + part.first, static_cast<int>(part.count), MPI_BYTE,
                      static_cast<int>(process), tag, MPI_COMM_WORLD, &requests.emplace_back()));
    }
  }

  MessageHeader header{};
  std::optional<Array> message;
  std::vector<MPI_Request> requests;
};

std::pair<std::size_t, std::size_t> rank_and_size(MPI_Comm group) {
  int rank = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(group, &rank));
  check_mpi(MPI_Comm_size(group, &size));
  return {rank, size};
}

// Before version 5, Open MPI aborts if a rank starts it a second time. The launcher removes the
// folder that holds the mark.
void refuse_second_start() {
  const char* folder = std::getenv("OMPI_MCA_orte_jobfam_session_dir");
  const char* job = std::getenv("PMIX_NAMESPACE");
  const char* rank = std::getenv("PMIX_RANK");
  if (!folder || !job || !rank) return;
  const std::string mark = fmt::format("{}/beamcl-{}-{}", folder, job, rank);
  if (std::error_code ignored; std::filesystem::exists(mark, ignored)) {
    throw UsageError(
        "this mpirun has run beamcl already, and can start MPI only once; give each command its "
        "own mpirun, or set BEAMCL_MPI=0 if each process has work of its own");
  }
  const std::ofstream made(mark);
}

class MpiNetwork final : public JobNetwork {
 public:
  MpiNetwork() {
    refuse_second_start();
    // Else Open MPI adds a page of its own to the one message of a failure.
    setenv("OMPI_MCA_orte_execute_quiet", "1", 0);
    int level = 0;
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level));
    if (level < MPI_THREAD_SERIALIZED) throw Error("this MPI cannot be called from threads");
    check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    MPI_Comm machine = MPI_COMM_NULL;
    check_mpi(
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    std::tie(place_.index, place_.count) = rank_and_size(MPI_COMM_WORLD);
    std::tie(place_.local_index, place_.local_count) = rank_and_size(machine);
    check_mpi(MPI_Comm_free(&machine));
  }

  ProcessPlace place() const override { return place_; }

  void post(std::size_t process, int tag, Array message) override {
    const std::lock_guard lock(mutex_);
    Transfer& transfer = sends_.emplace_back();
    transfer.header = {static_cast<std::uint64_t>(message.dtype()), message.shape().size()};
    for (std::size_t axis = 0; axis < message.shape().size(); ++axis)
      transfer.header.at(2 + axis) = message.shape()[axis];
    transfer.add(MPI_Isend, transfer.header.data(), sizeof transfer.header, process, tag);
    transfer.add(MPI_Isend, message.data(), message.bytes(), process, tag);
    transfer.message = std::move(message);
  }

  std::optional<Array> poll(std::size_t process, int tag) override {
    const std::lock_guard lock(mutex_);
    Transfer& transfer = receives_[{process, tag}];
    if (transfer.requests.empty())
      transfer.add(MPI_Irecv, transfer.header.data(), sizeof transfer.header, process, tag);
    if (!transfer.is_done()) return std::nullopt;
    if (!transfer.message) {
      const auto* lengths = &transfer.header[2];
      Array& message = transfer.message.emplace(static_cast<DType>(transfer.header[0]),
                                                Shape(lengths, lengths + transfer.header[1]));
      transfer.add(MPI_Irecv, message.data(), message.bytes(), process, tag);
      if (!transfer.is_done()) return std::nullopt;
    }
    forget_finished_sends();
    return receives_.extract({process, tag}).mapped().message;
  }

  std::size_t backlog() override {
    const std::lock_guard lock(mutex_);
    forget_finished_sends();
    std::size_t bytes = 0;
    for (const Transfer& transfer : sends_) bytes += transfer.message.value().bytes();
    return bytes;
  }

  void leave() override {
    while (backlog() > 0) continue;
    for (auto& [source, transfer] : receives_) {
      for (MPI_Request& request : transfer.requests) {
        if (request == MPI_REQUEST_NULL) continue;
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      }
    }
    check_mpi(MPI_Finalize());
  }

  void abort(int status) override {
    mutex_.lock();
    MPI_Abort(MPI_COMM_WORLD, status);
  }

 private:
  void forget_finished_sends() {
    std::erase_if(sends_, [](Transfer& transfer) { return transfer.is_done(); });
  }

  std::mutex mutex_;
  ProcessPlace place_;
  std::list<Transfer> sends_;
  std::map<std::pair<std::size_t, int>, Transfer> receives_;
};

}  // namespace

JobNetwork& start_mpi() {
  // Never destroyed: another thread may still be ending the job.
  static auto* const network = new MpiNetwork;
  return *network;
}

}  // namespace beamcl::cli
