#include "communicator.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>

#include "elements.hpp"
#include "parallel.hpp"

namespace beamcl {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_threads = 128;
// A rank adds up no fewer values than this, which keeps small sums to few messages.
constexpr std::size_t least_summed = 2048;

struct Abandoned {};

Network* joined_network = nullptr;
std::atomic<int> alone = 0;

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

std::vector<Communicator::Address> addresses_of(std::size_t threads) {
  if (threads > most_threads) throw UsageError("a process can use 128 devices at most");
  std::vector<Communicator::Address> addresses;
  const auto counts = processes().all_gather(to_array<std::uint64_t>({threads}, {1}));
  for (std::size_t process = 0; process < counts.size(); ++process) {
    for (std::size_t thread = 0; thread < counts[process].values<std::uint64_t>()[0]; ++thread)
      addresses.push_back({process, thread});
  }
  return addresses;
}

std::size_t first_here(const std::vector<Communicator::Address>& addresses) {
  return std::ranges::find(addresses, process_place().index, &Communicator::Address::process) -
         addresses.begin();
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

void use_network(Network& network) {
  joined_network = &network;
}

ProcessPlace process_place() {
  return joined_network && alone == 0 ? joined_network->place() : ProcessPlace();
}

WorkAlone::WorkAlone() {
  ++alone;
}

WorkAlone::~WorkAlone() {
  --alone;
}

Communicator::Communicator(std::vector<Address> addresses, std::size_t rank, Mailboxes* mailboxes)
    : addresses_(std::move(addresses)), rank_(rank), mailboxes_(mailboxes) {}

void Communicator::send(std::size_t to, Array message) {
  const Address& own = addresses_[rank_];
  const Address& other = addresses_.at(to);
  bytes_sent_ += message.bytes();
  other.process == own.process
      ? mailboxes_->put(tag_of(own, other), std::move(message))
      : joined_network->post(other.process, tag_of(own, other), std::move(message));
}

std::optional<Array> Communicator::try_receive(std::size_t from) {
  const Address& own = addresses_[rank_];
  const Address& other = addresses_.at(from);
  return other.process == own.process ? mailboxes_->take(tag_of(other, own))
                                      : joined_network->poll(other.process, tag_of(other, own));
}

Array Communicator::receive(std::size_t from) {
  for (Patience patience;; patience.rest()) {
    if (auto message = try_receive(from)) return *message;
    if (mailboxes_ && mailboxes_->is_abandoned) throw Abandoned();
  }
}

void Communicator::limit_backlog(std::size_t bytes) const {
  for (Patience patience; size() > 1 && joined_network && joined_network->backlog() > bytes;)
    patience.rest();
}

// Each holder of some values adds up a part of them, and hands the sums round.
template <class T>
void Communicator::sum_in_rank_order(std::span<T> values, const std::vector<Shared>& parts) {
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

void Communicator::sum(std::span<float> values) {
  if (size() > 1) sum_in_rank_order(values, {among_all(values.size())});
}

void Communicator::sum(std::span<double> values) {
  if (size() > 1) sum_in_rank_order(values, {among_all(values.size())});
}

void Communicator::sum(std::span<float> values, const std::vector<Shared>& parts) {
  sum_in_rank_order(values, parts);
}

double Communicator::max(double value) {
  if (size() == 1) return value;
  Array largest = to_array<double>({value}, {1});
  for (const Array& each : gather(largest)) value = std::max(value, each.values<double>()[0]);
  if (rank_ != 0) return receive(0).values<double>()[0];
  largest = to_array<double>({value}, {1});
  for (std::size_t rank = 1; rank < size(); ++rank) send(rank, largest);
  return value;
}

std::vector<Array> Communicator::gather(const Array& own) {
  if (rank_ != 0) {
    send(0, own);
    return {};
  }
  std::vector<Array> all{own};
  while (all.size() < size()) all.push_back(receive(all.size()));
  return all;
}

std::vector<Array> Communicator::all_to_all(std::vector<Array> parts) {
  for (std::size_t step = 1; step < size(); ++step)
    send((rank_ + step) % size(), parts[(rank_ + step) % size()]);
  for (std::size_t step = size() - 1; step > 0; --step)
    parts[(rank_ + step) % size()] = receive((rank_ + step) % size());
  return parts;
}

Communicator processes() {
  const ProcessPlace place = process_place();
  std::vector<Communicator::Address> addresses;
  while (addresses.size() < place.count) addresses.push_back({addresses.size(), 0});
  return {addresses, place.index, nullptr};
}

Range ranks_here(std::size_t threads) {
  return {first_here(addresses_of(threads)), threads};
}

void run_ranks(std::size_t threads, const std::function<void(Communicator&)>& work) {
  const auto addresses = addresses_of(threads);
  const std::size_t first = first_here(addresses);
  Mailboxes mailboxes;
  run_threads(threads, [&](std::size_t thread) {
    try {
      Communicator communicator(addresses, first + thread, &mailboxes);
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
