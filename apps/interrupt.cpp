#include "apps/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include "apps/command_line.hpp"
#include "base/parallel.hpp"
#include "io/files/output_file.hpp"

namespace beamcl::cli {
namespace {

std::atomic<int> deferrals = 0;
std::atomic<bool> noted = false;

}  // namespace

// A thread waits for the signals, because drivers' compilers replace signal handlers.
void watch_for_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Unless nohup started the program.
  if (struct sigaction hangup{};
      sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
    sigaddset(&signals, SIGHUP);
  // A file-size limit then fails the write, which is reported and cleaned up.
  sigset_t blocked = signals;
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::thread([signals] {
    // `timeout` and launchers signal both the process and its group: that counts as one.
    constexpr double same_interrupt_seconds = 0.3;
    Stopwatch since_last;
    for (int signal = 0; sigwait(&signals, &signal) == 0;) {
      const bool insisted = since_last.lap() > same_interrupt_seconds && noted && signal != SIGHUP;
      if (insisted || (deferrals == 0 && !noted)) {
        Draft::remove_all();
        std::_Exit(interrupted);
      }
      // Whatever reads the messages may have ended too.
      std::signal(SIGPIPE, SIG_IGN);
      noted = true;
    }
  }).detach();
}

DeferInterrupt::DeferInterrupt() {
  ++deferrals;
}

DeferInterrupt::~DeferInterrupt() {
  --deferrals;
}

bool was_interrupted() {
  return noted;
}

}  // namespace beamcl::cli
