#include "tomo/engines/rank_partition.hpp"

#include "base/elements.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t rows_in_a_turn = 16;
constexpr std::size_t bytes_in_a_round = std::size_t{64} << 20;

// In pairs, so that the same two images share a transform as in one process.
Range views_of(std::size_t process, std::size_t processes, std::size_t views) {
  const Range pairs = even_part(ceil_div(views, 2), processes, process);
  const std::size_t first = std::min(2 * pairs.first, views);
  return {first, std::min(2 * pairs.end(), views) - first};
}

}  // namespace

RankPartition::RankPartition(const Problem& problem)
    : processes(problem.processes),
      views(views_of(processes.rank(), processes.size(), problem.views())),
      turns{problem.rows.count,
            std::min(rows_in_a_turn, round_up(ceil_div(problem.rows.count, processes.size()), 2)),
            processes.size()},
      rows(turns.items_of(processes.rank())) {}

SharedFrames RankPartition::exchanged(SharedFrames by_views, std::size_t all_views,
                                      const FrameSpool::Place& place) const {
  if (processes.size() == 1) return by_views;
  const std::size_t columns = by_views->shape()[1];
  auto by_rows = std::make_shared<FrameSpool>(all_views, Shape{rows.size(), columns},
                                              by_views->dtype(), place);
  const std::size_t step = ceil_div(bytes_in_a_round, turns.items * by_views->row_bytes());
  const auto part_of = [&](Range some, std::size_t first) {
    return Range{first, std::min(first + step, std::max(some.count, first)) - first};
  };
  for (std::size_t first = 0; first < views_of(0, processes.size(), all_views).count;
       first += step) {
    const Range own = part_of(views, first);
    std::vector<Array> parts;
    for (std::size_t process = 0; process < processes.size(); ++process) {
      const std::vector<std::size_t> theirs = turns.items_of(process);
      Array& part = parts.emplace_back(by_views->dtype(), Shape{own.count, theirs.size(), columns});
      if (part.size() > 0)
        read_bands(*select_rows(by_views, theirs), own, {0, theirs.size()}, part.data());
    }
    parts = processes.all_to_all(parts);
    for (std::size_t process = 0; process < processes.size(); ++process) {
      by_rows->write_band(
          {views_of(process, processes.size(), all_views).first + first, parts[process].shape()[0]},
          {0, rows.size()}, parts[process].data());
    }
  }
  return by_rows;
}

}  // namespace beamcl::tomo
