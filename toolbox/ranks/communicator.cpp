#include "ranks/communicator.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "beamcl/error.hpp"

namespace beamcl {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_threads = 128;
// A rank adds up no fewer values than this, which keeps small sums to few messages.
constexpr std::size_t least_summed = 2048;

struct Abandoned {};

// Short waits stay awake, and long ones leave the core to others.
class Patience {
 public:
  void rest() {
    waited_ += watch_.lap();
    waited_ < 1e-3 ? std::this_thread::yield()
                   : std::this_thread::sleep_for(waited_ < 0.05 ? 20us : 500us);
  }

 private:
  Stopwatch watch_;
  double waited_ = 0;
};

int tag_of(const Communicator::Address& from, const Communicator::Address& to) {
  return static_cast<int>(from.thread * most_threads + to.thread);
}

template <class T>
Array packed(std::span<T> values, const std::vector<Range>& ranges) {
  std::size_t count = 0;
  for (const Range& range : ranges) count += range.count;
  Array message(dtype_of<T>(), {count});
  T* next = message.values<T>().data();
  for (const Range& range : ranges) next = std::copy_n(&values[range.first], range.count, next);
  return message;
}

// values <- combine(values, the message's)
template <class T, class Combine>
void unpack(const Array& message, const std::vector<Range>& ranges, std::span<T> values,
            Combine combine) {
  const T* next = message.values<T>().data();
  for (const Range& range : ranges) {
    T* own = &values[range.first];
    std::transform(own, own + range.count, next, own, combine);
    next += range.count;
  }
}

}  // namespace

// Between the threads of one process.
class Mailboxes {
 public:
  void put(int tag, Array message) {
    const std::lock_guard lock(mutex_);
    boxes_[tag].push_back(std::move(message));
  }

  std::optional<Array> take(int tag) {
    const std::lock_guard lock(mutex_);
    std::deque<Array>& box = boxes_[tag];
    if (box.empty()) return std::nullopt;
    Array message = std::move(box.front());
    box.pop_front();
    return message;
  }

  std::atomic<bool> is_abandoned = false;

 private:
  std::mutex mutex_;
  std::map<int, std::deque<Array>> boxes_;
};

Communicator::Communicator(Network& network) : rank_(network.place().index), network_(&network) {
  while (addresses_.size() < network.place().count) addresses_.push_back({addresses_.size(), 0});
}

void Communicator::send(std::size_t to, Array message) const {
  const Address& own = addresses_[rank_];
  const Address& other = addresses_.at(to);
  bytes_sent_ += message.bytes();
  other.process == own.process
      ? mailboxes_->put(tag_of(own, other), std::move(message))
      : network_->post(other.process, tag_of(own, other), std::move(message));
}

std::optional<Array> Communicator::try_receive(std::size_t from) const {
  const Address& own = addresses_[rank_];
  const Address& other = addresses_.at(from);
  return other.process == own.process ? mailboxes_->take(tag_of(other, own))
                                      : network_->poll(other.process, tag_of(other, own));
}

Array Communicator::receive(std::size_t from) const {
  for (Patience patience;; patience.rest()) {
    if (auto message = try_receive(from)) return *message;
    if (mailboxes_ && mailboxes_->is_abandoned) throw Abandoned();
  }
}

void Communicator::limit_backlog(std::size_t bytes) const {
  for (Patience patience; size() > 1 && network_ && network_->backlog() > bytes;) patience.rest();
}

// Each holder of some values adds up a part of them, and hands the sums round.
template <class T>
void Communicator::sum_in_rank_order(std::span<T> values, const std::vector<Shared>& parts) const {
  // By rank: the values that it adds up, and those that it gives this one to add up.
  std::map<std::size_t, std::vector<Range>> theirs;
  std::map<std::size_t, std::vector<Range>> mine;
  for (const auto& [range, ranks] : parts) {
    const std::size_t adders = std::min(ranks.size(), ceil_div(range.count, least_summed));
    for (std::size_t i = 0; i < adders; ++i) {
      Range part = even_part(range.count, adders, i);
      part.first += range.first;
      if (ranks[i] != rank_) theirs[ranks[i]].push_back(part);
      for (std::size_t k = 0; ranks[i] == rank_ && k < ranks.size(); ++k)
        mine[ranks[k]].push_back(part);
    }
  }
  for (const auto& [rank, ranges] : theirs) send(rank, packed(values, ranges));
  const Array own = packed(values, mine[rank_]);
  for (const Range& range : mine[rank_]) std::fill_n(&values[range.first], range.count, T{});
  for (const auto& [rank, ranges] : mine)
    unpack(rank == rank_ ? own : receive(rank), ranges, values, std::plus());
  for (const auto& [rank, ranges] : mine) {
    if (rank != rank_) send(rank, packed(values, ranges));
  }
  for (const auto& [rank, ranges] : theirs)
    unpack(receive(rank), ranges, values, [](T, T total) { return total; });
}

Communicator::Shared Communicator::among_all(std::size_t count) const {
  Shared all{{0, count}, std::vector<std::size_t>(size())};
  std::iota(all.ranks.begin(), all.ranks.end(), 0);
  return all;
}

void Communicator::sum(std::span<float> values) const {
  if (size() > 1) sum_in_rank_order(values, {among_all(values.size())});
}

void Communicator::sum(std::span<double> values) const {
  if (size() > 1) sum_in_rank_order(values, {among_all(values.size())});
}

void Communicator::sum(std::span<float> values, const std::vector<Shared>& parts) const {
  sum_in_rank_order(values, parts);
}

double Communicator::max(double value) const {
  if (size() == 1) return value;
  Array largest = to_array<double>({value}, {1});
  for (const Array& each : gather(largest)) value = std::max(value, each.values<double>()[0]);
  if (rank_ != 0) return receive(0).values<double>()[0];
  largest = to_array<double>({value}, {1});
  for (std::size_t rank = 1; rank < size(); ++rank) send(rank, largest);
  return value;
}

std::vector<Array> Communicator::gather(const Array& own) const {
  if (rank_ != 0) {
    send(0, own);
    return {};
  }
  std::vector<Array> all{own};
  while (all.size() < size()) all.push_back(receive(all.size()));
  return all;
}

std::vector<Array> Communicator::all_to_all(std::vector<Array> parts) const {
  for (std::size_t step = 1; step < size(); ++step)
    send((rank_ + step) % size(), parts[(rank_ + step) % size()]);
  for (std::size_t step = size() - 1; step > 0; --step)
    parts[(rank_ + step) % size()] = receive((rank_ + step) % size());
  return parts;
}

std::vector<Communicator::Address> Communicator::addresses_of(std::size_t threads) const {
  if (threads > most_threads) throw UsageError("a process can use 128 devices at most");
  std::vector<Address> addresses;
  const auto counts = all_gather(to_array<std::uint64_t>({threads}, {1}));
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    for (std::size_t thread = 0; thread < counts[rank].values<std::uint64_t>()[0]; ++thread)
      addresses.push_back({addresses_[rank].process, thread});
  }
  return addresses;
}

std::size_t Communicator::first_here(const std::vector<Address>& addresses) const {
  return std::ranges::find(addresses, addresses_[rank_].process, &Address::process) -
         addresses.begin();
}

Range Communicator::ranks_here(std::size_t threads) const {
  return {first_here(addresses_of(threads)), threads};
}

void Communicator::run_ranks(std::size_t threads,
                             const std::function<void(Communicator&)>& work) const {
  const auto addresses = addresses_of(threads);
  const std::size_t first = first_here(addresses);
  Mailboxes mailboxes;
  run_threads(threads, [&](std::size_t thread) {
    try {
      Communicator communicator;
      communicator.addresses_ = addresses;
      communicator.rank_ = first + thread;
      communicator.network_ = network_;
      communicator.mailboxes_ = &mailboxes;
      work(communicator);
    } catch (const Abandoned&) {
      return;  // The rank that failed reports the cause.
    } catch (...) {
      mailboxes.is_abandoned = true;
      throw;
    }
  });
}

}  // namespace beamcl
