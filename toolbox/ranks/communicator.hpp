#pragma once

#include <functional>
#include <span>

#include "base/partition.hpp"
#include "ranks/network.hpp"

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

  // This process alone.
  Communicator() = default;
  // One rank for each process. The network must outlive every communicator that comes from this.
  explicit Communicator(Network& network);

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return addresses_.size(); }
  // The first rank of a process runs on the caller's thread.
  std::size_t thread() const { return addresses_[rank_].thread; }
  // Whether this rank's process is the one that writes and speaks for the job.
  bool is_first_process() const { return addresses_[rank_].process == addresses_[0].process; }
  ProcessPlace place() const { return network_ ? network_->place() : ProcessPlace(); }
  std::uint64_t bytes_sent() const { return bytes_sent_; }

  // It does not wait, and the message must not change afterwards.
  void send(std::size_t to, Array message) const;
  Array receive(std::size_t from) const;
  std::optional<Array> try_receive(std::size_t from) const;
  // Waits until other processes have taken all but so many bytes.
  void limit_backlog(std::size_t bytes) const;

  // Every rank makes the calls below, in the same order.

  // Replace the values by their sums over ranks, the same bit for bit on each.
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  // Each part only among its own ranks, which list the parts that they share in the same order.
  void sum(std::span<float> values, const std::vector<Shared>& parts) const;
  double max(double value) const;
  double min(double value) const { return -max(-value); }
  bool any(bool flag) const { return max(flag ? 1 : 0) > 0; }
  // Each rank's, in order: on rank 0 alone, or on all.
  std::vector<Array> gather(const Array& own) const;
  std::vector<Array> all_gather(const Array& own) const {
    return all_to_all(std::vector(size(), own));
  }
  // From one part for each rank, to one from each.
  std::vector<Array> all_to_all(std::vector<Array> parts) const;

  // These two are for a communicator with one rank for each process.
  // Runs `work` on `threads` ranks here, beside those of the other processes. If one throws, the
  // others here are released from their waits, and its exception is rethrown.
  void run_ranks(std::size_t threads, const std::function<void(Communicator&)>& work) const;
  // Where this process's ranks will be among all.
  Range ranks_here(std::size_t threads) const;

 private:
  template <class T>
  void sum_in_rank_order(std::span<T> values, const std::vector<Shared>& parts) const;
  Shared among_all(std::size_t count) const;

  std::vector<Address> addresses_of(std::size_t threads) const;
  std::size_t first_here(const std::vector<Address>& addresses) const;

  std::vector<Address> addresses_{{0, 0}};
  std::size_t rank_ = 0;
  Network* network_ = nullptr;
  Mailboxes* mailboxes_ = nullptr;
  mutable std::uint64_t bytes_sent_ = 0;
};

}  // namespace beamcl
