#pragma once

#include <functional>
#include <span>

#include "network.hpp"
#include "partition.hpp"

namespace beamcl {

class Mailboxes;

// Joins the ranks of a job: threads of this process, and of others through the network.
class Communicator {
 public:
  struct Address {
    std::size_t process;
    std::size_t thread;
  };
  // Values that some ranks hold, in rising order of rank.
  struct Shared {
    Range values;
    std::vector<std::size_t> ranks;
  };

  Communicator(std::vector<Address> addresses, std::size_t rank, Mailboxes* mailboxes);

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return addresses_.size(); }
  // The first rank of a process runs on the caller's thread.
  std::size_t thread() const { return addresses_[rank_].thread; }
  std::uint64_t bytes_sent() const { return bytes_sent_; }

  // It does not wait, and the message must not change afterwards.
  void send(std::size_t to, Array message);
  Array receive(std::size_t from);
  std::optional<Array> try_receive(std::size_t from);
  // Waits until other processes have taken all but so many bytes.
  void limit_backlog(std::size_t bytes) const;

  // Every rank makes the calls below, in the same order.

  // Replace the values by their sums over ranks, the same bit for bit on each.
  void sum(std::span<float> values);
  void sum(std::span<double> values);
  // Each part only among its own ranks, which list the parts that they share in the same order.
  void sum(std::span<float> values, const std::vector<Shared>& parts);
  double max(double value);
  double min(double value) { return -max(-value); }
  bool any(bool flag) { return max(flag ? 1 : 0) > 0; }
  // Each rank's, in order: on rank 0 alone, or on all.
  std::vector<Array> gather(const Array& own);
  std::vector<Array> all_gather(const Array& own) { return all_to_all(std::vector(size(), own)); }
  // From one part for each rank, to one from each.
  std::vector<Array> all_to_all(std::vector<Array> parts);

 private:
  template <class T>
  void sum_in_rank_order(std::span<T> values, const std::vector<Shared>& parts);
  Shared among_all(std::size_t count) const;

  std::vector<Address> addresses_;
  std::size_t rank_;
  Mailboxes* mailboxes_;
  std::uint64_t bytes_sent_ = 0;
};

// One rank for each process. Without a launcher there is only this one.
Communicator processes();

// Runs `work` on `threads` ranks here, beside those of the other processes. If one throws, the
// others here are released from their waits, and its exception is rethrown.
void run_ranks(std::size_t threads, const std::function<void(Communicator&)>& work);
// Where this process's ranks will be among all. Every process must call it.
Range ranks_here(std::size_t threads);

}  // namespace beamcl
