#include "base/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/fields.hpp"

namespace beamcl {
namespace {

using Work = std::function<void(std::size_t)>;

class FirstFailure {
 public:
  void run(const Work& work, std::size_t index) {
    try {
      work(index);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }
  bool failed() const { return failed_; }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

// Waking a sleeping thread takes as long as copying a frame, so waits begin awake.
template <class Condition>
bool spin_until(const Condition& is_met) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  while (!is_met()) {
    if (std::chrono::steady_clock::now() > limit) return false;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

thread_local bool inside_pool = false;

class Pool {
 public:
  // Never destroyed, since its threads never end. They do not survive a fork.
  static Pool& of_this_process() {
    static std::atomic<Pool*> current = nullptr;
    Pool* known = current;
    if (known && known->process_ == getpid()) return *known;
    auto made = std::make_unique<Pool>();
    if (!current.compare_exchange_strong(known, made.get())) return *known;
    for (std::size_t i = 1; i < core_count(); ++i) std::thread(&Pool::serve, made.get()).detach();
    return *made.release();
  }

  // Gives whether it had its turn.
  bool run(std::size_t count, const Work& work, bool waits_for_turn) {
    const auto turn =
        waits_for_turn ? std::unique_lock(turn_) : std::unique_lock(turn_, std::try_to_lock);
    if (!turn) return false;
    FirstFailure failure;
    work_ = [&](std::size_t left) {
      if (!failure.failed()) failure.run(work, count - left);
    };
    unfinished_ = count;
    unclaimed_ = count;
    wake(posted_);
    inside_pool = true;
    help();
    inside_pool = false;
    wait(finished_, [&] { return unfinished_ == 0; });
    failure.rethrow();
    return true;
  }

 private:
  void help() {
    std::size_t left = unclaimed_;
    while (left > 0) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      work_(left);
      if (--unfinished_ == 0) wake(finished_);
      left = unclaimed_;
    }
  }

  void serve() {
    inside_pool = true;
    for (;;) {
      wait(posted_, [&] { return unclaimed_ > 0; });
      help();
    }
  }

  // A thread that wakes too late for one job stays awake for the next.
  template <class Condition>
  void wait(std::condition_variable& signal, const Condition& is_met) {
    while (!spin_until(is_met)) {
      std::unique_lock lock(sleep_);
      if (!is_met()) signal.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions)
    }
  }

  void wake(std::condition_variable& signal) {
    const std::lock_guard lock(sleep_);
    signal.notify_all();
  }

  pid_t process_ = getpid();
  std::mutex turn_;
  std::mutex sleep_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  Work work_;
  std::atomic<std::size_t> unclaimed_ = 0;
  std::atomic<std::size_t> unfinished_ = 0;
};

std::size_t allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

std::size_t thread_limit() {
  const char* variable = std::getenv("BEAMCL_THREADS");
  if (!variable || *variable == 0) return SIZE_MAX;
  const Field count{.lowest = 1, .type = Field::Type::integer};
  return std::get<std::int64_t>(parse_value(count, variable, "BEAMCL_THREADS"));
}

void run_each(std::size_t count, const Work& work, bool waits_for_turn) {
  if (count > 1 && !inside_pool && Pool::of_this_process().run(count, work, waits_for_turn)) return;
  for (std::size_t index = 0; index < count; ++index) work(index);
}

}  // namespace

void run_on_one_core(const std::function<void()>& work) {
  FirstFailure failure;
  const bool before = std::exchange(inside_pool, true);
  failure.run([&](std::size_t) { work(); }, 0);
  inside_pool = before;
  failure.rethrow();
}

void run_threads(std::size_t count, const Work& work) {
  FirstFailure failure;
  {
    std::vector<std::jthread> threads;
    for (std::size_t index = 1; index < count; ++index) {
      threads.emplace_back([&, index] { failure.run(work, index); });
    }
    if (count > 0) failure.run(work, 0);
  }
  failure.rethrow();
}

std::size_t core_count() {
  static const std::size_t count = std::min(allowed_cores(), thread_limit());
  return count;
}

void parallel_each(std::size_t count, const Work& work) {
  run_each(count, work, true);
}

void parallel_each_without_waiting(std::size_t count, const Work& work) {
  run_each(count, work, false);
}

void parallel_for(std::size_t count, const std::function<void(Range)>& work) {
  const std::size_t parts = std::min(count, core_count());
  parallel_each(parts, [&](std::size_t index) { work(even_part(count, parts, index)); });
}

void parallel_pieces(std::size_t count, std::size_t limit, const std::function<void(Range)>& work) {
  parallel_each(ceil_div(count, limit), [&](std::size_t index) {
    work({index * limit, std::min(limit, count - index * limit)});
  });
}

}  // namespace beamcl
