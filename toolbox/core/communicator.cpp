#include "communicator.hpp"

#include <condition_variable>
#include <mutex>

#include "parallel.hpp"

namespace beamcl {
namespace {

struct Abandoned {};

// A barrier that a rank can leave for good.
class Meeting {
 public:
  explicit Meeting(std::size_t size) : offered(size) {}

  void wait_for_all() {
    std::unique_lock lock(mutex_);
    const std::size_t round = round_;
    if (++waiting_ == offered.size()) {
      waiting_ = 0;
      ++round_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return round_ != round || abandoned_; });
    if (round_ == round) throw Abandoned();
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    changed_.notify_all();
  }

  std::vector<void*> offered;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t waiting_ = 0;
  std::size_t round_ = 0;
  bool abandoned_ = false;
};

class ThreadCommunicator final : public Communicator {
 public:
  ThreadCommunicator(Meeting& meeting, std::size_t rank) : meeting_(meeting), rank_(rank) {}

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return meeting_.offered.size(); }
  void sum(std::span<float> values) override { sum_in_rank_order(values); }
  void sum(std::span<double> values) override { sum_in_rank_order(values); }

 private:
  // Each rank adds up one part of every rank's values, and hands the sums round.
  template <class T>
  void sum_in_rank_order(std::span<T> values) {
    if (size() == 1) return;
    meeting_.offered[rank_] = values.data();
    meeting_.wait_for_all();
    const Range part = even_part(values.size(), size(), rank_);
    const auto part_of = [&](std::size_t rank) {
      return static_cast<T*>(meeting_.offered[rank]) + part.first;
    };
    T* total = part_of(0);
    for (std::size_t rank = 1; rank < size(); ++rank) {
      std::transform(total, total + part.count, part_of(rank), total, std::plus());
    }
    for (std::size_t rank = 1; rank < size(); ++rank) std::copy_n(total, part.count, part_of(rank));
    meeting_.wait_for_all();
  }

  Meeting& meeting_;
  std::size_t rank_;
};

}  // namespace

void run_ranks(std::size_t size, const std::function<void(Communicator&)>& work) {
  Meeting meeting(size);
  run_threads(size, [&](std::size_t rank) {
    try {
      ThreadCommunicator communicator(meeting, rank);
      work(communicator);
    } catch (const Abandoned&) {
      return;  // The rank that failed reports the cause.
    } catch (...) {
      meeting.abandon();
      throw;
    }
  });
}

}  // namespace beamcl
