#include "apps/launcher.hpp"

#include <atomic>
#include <cstdio>
#include <future>
#include <mutex>
#include <thread>

#include "apps/command_line.hpp"
#include "apps/terminal.hpp"
#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/files/output_file.hpp"

namespace beamcl::cli {
namespace {

using namespace std::chrono_literals;

// Above those of any Communicator.
constexpr int failure_tag = 30000;
constexpr int heartbeat_tag = 30001;
constexpr std::size_t ticks_per_second = 50;
constexpr std::size_t usual_timeout_seconds = 60;

JobNetwork* job_network = nullptr;
// It keeps sends moving while the others compute, and notices failures.
std::thread* job_watcher = nullptr;
std::atomic<bool> is_leaving = false;

std::size_t number_in(const char* variable, std::size_t otherwise) {
  const char* text = std::getenv(variable);
  std::size_t number = otherwise;
  if (text && *text != 0 && !parse_number(text, number))
    fail<UsageError>("{} is \"{}\"; expected a whole number", variable, text);
  return number;
}

bool is_one_of_several() {
  if (number_in("BEAMCL_MPI", 1) == 0) return false;
  if (number_in("OMPI_COMM_WORLD_SIZE", number_in("PMI_SIZE", 0)) > 1) return true;
  if (std::getenv("OMPI_COMM_WORLD_SIZE") || number_in("SLURM_STEP_NUM_TASKS", 0) < 2) return false;
  if (std::getenv("PMIX_RANK")) return true;
  throw UsageError(
      "srun started several tasks without MPI; use srun --mpi=pmix, or set BEAMCL_MPI=0 if each "
      "has work of its own");
}

// MPI's start waits for every process of the job, however long that takes.
JobNetwork& start_mpi_or_give_up(std::size_t timeout_seconds) {
  constexpr std::size_t patient_seconds = 10;
  std::promise<void> started;
  const std::jthread watcher([timeout_seconds, start = started.get_future()] {
    for (std::size_t seconds = 1; start.wait_for(1s) == std::future_status::timeout; ++seconds) {
      if (seconds != patient_seconds && seconds != timeout_seconds) continue;
      say(fmt::format(
          "{}: the job's other processes have not started beamcl after {} s; set BEAMCL_MPI=0 "
          "if this one has work of its own",
          seconds == timeout_seconds ? "error" : "warning", seconds));
      if (seconds == timeout_seconds) std::_Exit(failed);
    }
  });
  // Its end wakes the watcher, also after a failure.
  const std::promise<void> until_return = std::move(started);
  return start_mpi();
}

[[noreturn]] void end_job(const std::string& message, int status) {
  static std::mutex only_one;
  only_one.lock();
  speak_again();
  say("error: " + message);
  Draft::remove_all();
  job_network->abort(status);
  std::_Exit(status);
}

// The first process speaks for all. If it does not, it is the one that has gone.
[[noreturn]] void report_failure(const std::string& message, int status) {
  const std::size_t index = job_network->place().index;
  if (index == 0) end_job(message, status);
  // A mistake that every process finds should not be laid at this one's door.
  std::this_thread::sleep_for(500ms);
  const std::string named = fmt::format("rank {}: {}", index, message);
  job_network->post(0, failure_tag, bytes_of(static_cast<char>(status) + named));
  for (std::size_t tick = 0; tick < 5 * ticks_per_second; ++tick) {
    job_network->backlog();
    std::this_thread::sleep_for(1000ms / ticks_per_second);
  }
  end_job(named, status);
}

// Each process listens for the one before it. Silence is counted in this thread's own ticks, so a
// job that is suspended as a whole goes on afterwards.
void watch_job(std::size_t timeout_seconds) {
  const auto [index, count, local_index, local_count] = job_network->place();
  const std::size_t before = (index + count - 1) % count;
  for (std::size_t tick = 0, heard = 0; !is_leaving; ++tick) {
    const auto next_tick = std::chrono::steady_clock::now() + 1000ms / ticks_per_second;
    while (job_network->backlog() > 0 && std::chrono::steady_clock::now() < next_tick)
      std::this_thread::sleep_for(200us);
    std::this_thread::sleep_until(next_tick);
    for (std::size_t other = 1; index == 0 && other < count; ++other) {
      if (const auto report = job_network->poll(other, failure_tag))
        end_job(text_of(*report).substr(1), report->values<std::uint8_t>()[0]);
    }
    if (tick % (ticks_per_second / 2) == 0)
      job_network->post((index + 1) % count, heartbeat_tag, {});
    while (job_network->poll(before, heartbeat_tag)) heard = tick;
    if (timeout_seconds > 0 && tick - heard > timeout_seconds * ticks_per_second) {
      report_failure(
          fmt::format("rank {} has not answered for {} s; was it killed?", before, timeout_seconds),
          failed);
    }
  }
}

}  // namespace

Communicator job_processes() {
  return job_network ? Communicator(*job_network) : Communicator();
}

void join_job() {
  if (!is_one_of_several()) return;
  const std::size_t timeout_seconds = number_in("BEAMCL_RANK_TIMEOUT", usual_timeout_seconds);
  JobNetwork& network = start_mpi_or_give_up(timeout_seconds);
  if (network.place().count == 1) {
    network.leave();
    throw UsageError(
        "the launcher belongs to another MPI than beamcl was built with, so each process would do "
        "the whole job; use that MPI's launcher, or set BEAMCL_MPI=0 if each has work of its own");
  }
  job_network = &network;
  if (!job_processes().is_first_process()) {
    fall_silent();
    if (!std::freopen("/dev/null", "w", stdout)) throw FileError("cannot open /dev/null");
  }
  job_watcher = new std::thread([timeout_seconds] {
    try {
      watch_job(timeout_seconds);
    } catch (const std::exception& error) {
      end_job(error.what(), failed);
    }
  });
}

void require_same_work(const std::string& description) {
  const std::vector<Array> all = job_processes().gather(bytes_of(description));
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (text_of(all[rank]) == description) continue;
    fail<UsageError>(
        "ranks 0 and {} were given different files or settings; set BEAMCL_MPI=0 if each has work "
        "of its own",
        rank);
  }
  job_processes().any(false);
}

void leave_job() {
  if (!job_network) return;
  job_processes().any(false);
  is_leaving = true;
  job_watcher->join();
  job_network->leave();
}

void fail_job(const std::string& message, int status) {
  job_network ? report_failure(message, status) : say("error: " + message);
}

}  // namespace beamcl::cli
