// The parts of the core that need no device.
#include <sys/mman.h>

#include <atomic>
#include <numeric>

#include "base/cached.hpp"
#include "base/fields.hpp"
#include "base/memory/large_vector.hpp"
#include "base/memory/streaming_copy.hpp"
#include "base/parallel.hpp"
#include "ranks/communicator.hpp"
#include "tests/support/support.hpp"

namespace beamcl {
namespace {

using testing::ElementsAre;

TEST(Array, ViewsShareMemoryAndConversionsLoseNothingSilently) {
  std::vector<std::int16_t> memory{1, -2, 3, 4, 5, 300};
  const Array view = Array::view(DType::int16, {3, 2}, memory.data());
  memory[4] = 50;
  EXPECT_THAT(to_vector<double>(take(view, {2, 0})), ElementsAre(50, 300, 1, -2));
  EXPECT_ERROR(view.values<float>(), DataError, "holds int16, not float32");
  EXPECT_ERROR(view.converted(DType::uint16), DataError, "-2 does not fit in uint16");
  EXPECT_ERROR(view.converted(DType::complex64).converted(DType::float32), DataError, "complex64");
  EXPECT_ERROR(view.reshaped({4, 2}), DataError, "cannot reshape");
  EXPECT_ERROR(Array(DType::uint8, {1U << 31, 1U << 31, 1U << 31}), DataError, "too large");
}

TEST(Array, SpareMemoryComesBackAsZerosAndGoesWithItsKeeper) {
  constexpr std::size_t bytes = 5'000'003;
  const auto use_and_free = [&] {
    Array array(DType::uint8, {bytes});
    EXPECT_EQ(std::ranges::count(array.values<std::uint8_t>(), 0), bytes);
    std::ranges::fill(array.values<std::uint8_t>(), 1);
    return array.data();
  };
  const auto is_mapped = [&](void* memory) { return msync(memory, bytes, MS_ASYNC) == 0; };
  std::optional<SpareMemoryKeeper> keeper(std::in_place, 4 * bytes);
  EXPECT_FALSE(is_mapped(use_and_free()));
  void* kept = use_and_free();
  EXPECT_TRUE(is_mapped(kept));
  EXPECT_EQ(use_and_free(), kept);
  keeper.reset();
  EXPECT_FALSE(is_mapped(kept));
}

TEST(Parallel, EachIndexRunsOnceAlsoFromSeveralCallersAndAfterAFailure) {
  const auto failing = [](std::size_t index) {
    if (index == 7) throw DataError("seventh");
  };
  EXPECT_ERROR(parallel_each(99, failing), DataError, "seventh");
  std::vector<std::atomic<int>> visits(1001);
  const auto visit = [&](Range piece) {
    parallel_each(piece.count, [&](std::size_t i) { ++visits[piece.first + i]; });
  };
  run_threads(3, [&](std::size_t) {
    for (int round = 0; round < 100; ++round) parallel_pieces(visits.size(), 17, visit);
  });
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 300), 1001);
}

TEST(StreamingCopy, CopiesExactlyAtAnyAlignment) {
  std::vector<char> source(99);
  std::iota(source.begin(), source.end(), 1);
  for (std::size_t start = 0; start < 17; ++start) {
    for (std::size_t bytes = 0; bytes < 70; ++bytes) {
      std::vector<char> target(99);
      std::vector<char> expected(99);
      streaming_copy(&target[start], &source[3], bytes);
      std::copy_n(&source[3], bytes, &expected[start]);
      ASSERT_EQ(target, expected);
    }
  }
}

TEST(Cached, MakesAgainWhenAnArrayChangesInPlaceOrMakingFailed) {
  Cached<int> cached;
  int made = 0;
  Array array(DType::float32, {3});
  const auto get = [&] { return *cached.get({.arrays = {{"a", array}}}, [&] { return ++made; }); };
  EXPECT_EQ(get(), 1);
  EXPECT_EQ(get(), 1);
  array.values<float>()[2] = NAN;
  EXPECT_EQ(get(), 2);
  EXPECT_EQ(get(), 2);
  EXPECT_ERROR(cached.get({}, []() -> int { throw DataError("no"); }), DataError, "no");
  EXPECT_EQ(get(), 3);
}

struct Example {
  enum class Speed { slow, fast };
  int count = 3;
  double length = 0.5;
  std::optional<double> limit;
  Speed speed = Speed::slow;
};

const auto example_fields =
    FieldList<Example>()
        .add(&Example::count, {.name = "count", .lowest = 1, .highest = 9})
        .add(&Example::length, {.name = "length", .unit = "m", .lowest = 0})
        .add(&Example::limit, {.name = "limit"})
        .add(&Example::speed, {.name = "speed", .choices = {"slow", "fast"}});

TEST(Fields, FillATypedStruct) {
  const Example example = example_fields.parse({{"length", 2}, {"speed", "Fast"}});
  EXPECT_EQ(example.count, 3);
  EXPECT_EQ(example.length, 2.0);
  EXPECT_FALSE(example.limit);
  EXPECT_EQ(example.speed, Example::Speed::fast);
  EXPECT_EQ(parse_value(example_fields.fields()[1], "+1e-3", "--length"), Value(1e-3));
}

TEST(Fields, NameEachMistake) {
  const auto refuses = [](const Settings& settings, const char* text) {
    EXPECT_ERROR(example_fields.parse(settings), UsageError, text);
  };
  refuses({{"lenght", 1}}, "did you mean \"length\"");
  refuses({{"count", 10}}, "count: expected at most 9, found 10");
  refuses({{"count", 2.5}}, "count: expected a whole number");
  refuses({{"length", -1}}, "at least 0 m");
  refuses({{"limit", std::nan("")}}, "finite");
  refuses({{"speed", "medium"}}, "expected one of slow, fast");
  EXPECT_ERROR(parse_value(example_fields.fields()[1], "0,3", "--length"), UsageError,
               "--length: expected a number, found \"0,3\"");
}

TEST(Partition, SharesFollowSpeedUpToCapacity) {
  EXPECT_THAT(split_by_speed(100, {1, 3}, {100, 100}), ElementsAre(Range{0, 25}, Range{25, 75}));
  EXPECT_THAT(split_by_speed(100, {1, 8, 1}, {100, 10, 100}),
              ElementsAre(Range{0, 45}, Range{45, 10}, Range{55, 45}));
  EXPECT_THAT(split_by_speed(1, {1, 1}, {5, 5}), ElementsAre(Range{0, 1}, Range{1, 0}));
  EXPECT_THAT(pieces({5, 10}, 4), ElementsAre(Range{5, 4}, Range{9, 3}, Range{12, 3}));
}

TEST(Communicator, GivesEveryRankTheSum) {
  Communicator().run_ranks(3, [](Communicator& ranks) {
    for (std::size_t size = 0; size < 50; ++size) {
      std::vector<float> values(size);
      std::iota(values.begin(), values.end(), static_cast<float>(ranks.rank()));
      ranks.sum(values);
      for (std::size_t i = 0; i < size; ++i) ASSERT_EQ(values[i], static_cast<float>(3 * i + 3));
    }
    EXPECT_TRUE(ranks.any(ranks.rank() == 2));
    EXPECT_FALSE(ranks.any(false));
  });
}

TEST(Communicator, SumsOverlapsAmongTheirOwnRanks) {
  static constexpr std::size_t length = 5001;
  Communicator().run_ranks(3, [](Communicator& ranks) {
    std::vector<Communicator::Shared> parts{{{0, length}, {0, 1, 2}}};
    if (ranks.rank() != 1) parts.push_back({{length, length}, {0, 2}});
    std::vector<float> values(2 * length + 1, static_cast<float>(1U << ranks.rank()));
    ranks.sum(values, parts);
    EXPECT_EQ(std::ranges::count(values, 7), length);
    EXPECT_EQ(std::ranges::count(values, 5), ranks.rank() == 1 ? 0 : length);
    EXPECT_EQ(values.back(), static_cast<float>(1U << ranks.rank()));
    EXPECT_EQ(ranks.max(-1.0 - static_cast<double>(ranks.rank())), -1);
  });
}

TEST(Communicator, AFailingRankReleasesTheOthers) {
  const auto work = [](Communicator& ranks) {
    ranks.any(false);
    if (ranks.rank() == 1) throw DeviceError("rank 1 broke");
    ranks.any(false);
  };
  EXPECT_ERROR(Communicator().run_ranks(3, work), DeviceError, "rank 1 broke");
}

}  // namespace
}  // namespace beamcl
