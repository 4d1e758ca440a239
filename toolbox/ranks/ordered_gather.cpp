#include "ranks/ordered_gather.hpp"

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {
namespace {

// What a process may be ahead of the writer.
constexpr std::size_t most_backlog_bytes = std::size_t{256} << 20;

std::size_t row_count(const Arrays& rows) {
  return rows.begin()->second.shape()[0];
}

Arrays some_rows(Arrays rows, Range which) {
  for (auto& [name, array] : rows) array = rows_of(array, which);
  return rows;
}

// Results usually lie in a buffer that is used again.
Arrays copied(Arrays rows) {
  for (auto& [name, array] : rows) array = array.converted(array.dtype());
  return rows;
}

}  // namespace

std::vector<std::size_t> BlockCyclic::items_of(std::size_t process) const {
  std::vector<std::size_t> own;
  for (std::size_t item = 0; item < items; ++item) {
    if (owner(item) == process) own.push_back(item);
  }
  return own;
}

// A delivery is the arrays' names and then each array. No names mark a process's end.
void OrderedGather::deliver(const Arrays& rows) {
  if (all_.rank() != 0) {
    all_.limit_backlog(most_backlog_bytes);
    std::vector<std::string> names;
    for (const auto& each : rows) names.push_back(each.first);
    all_.send(0, bytes_of(joined(names)));
    for (const auto& each : copied(rows)) all_.send(0, each.second);
  } else if (all_.size() == 1) {
    write_({written_, row_count(rows)}, rows);
    written_ += row_count(rows);
  } else {
    waiting_[0].push_back(rows);
    while (!waiting_[0].empty() && write_next()) continue;
    // Another process has stopped early, so what is left will never be written.
    if (!waiting_[0].empty()) is_wanted_ = false;
    waiting_[0].clear();
  }
}

bool OrderedGather::fetch(std::size_t process) {
  if (process == 0 || has_ended_[process]) return false;
  Arrays rows;
  for (const std::string& name : split(text_of(all_.receive(process)), ","))
    rows[name] = all_.receive(process);
  has_ended_[process] = rows.empty();
  if (!rows.empty()) waiting_[process].push_back(rows);
  return !rows.empty();
}

bool OrderedGather::write_next() {
  std::deque<Arrays>& next = waiting_[turns_.owner(written_)];
  if (written_ == turns_.items || (next.empty() && !fetch(turns_.owner(written_)))) return false;
  const std::size_t held = row_count(next.front());
  const std::size_t count = std::min(held, turns_.block - written_ % turns_.block);
  write_({written_, count}, some_rows(next.front(), {0, count}));
  written_ += count;
  next.front() = some_rows(next.front(), {count, held - count});
  if (count == held) next.pop_front();
  return true;
}

bool OrderedGather::is_wanted() {
  if (all_.rank() != 0 && is_wanted_) is_wanted_ = !all_.try_receive(0);
  return is_wanted_;
}

std::size_t OrderedGather::finish() {
  if (all_.rank() != 0) {
    all_.send(0, bytes_of(""));
    if (is_wanted_) all_.receive(0);
  } else {
    while (write_next()) continue;
    for (std::size_t process = 1; process < all_.size(); ++process) all_.send(process, {});
    for (std::size_t process = 1; process < all_.size(); ++process) {
      while (fetch(process)) waiting_[process].clear();
    }
  }
  return static_cast<std::size_t>(all_.max(static_cast<double>(written_)));
}

}  // namespace beamcl
