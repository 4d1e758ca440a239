#include <sys/resource.h>

#include <csignal>
#include <numeric>

#include "io/series/array_file.hpp"
#include "io/series/frame_writer.hpp"
#include "jobs/nexus.hpp"
#include "tests/support/support.hpp"

namespace beamcl::test {
namespace {

namespace fs = std::filesystem;

Array ramp(const Shape& shape, float first = 0) {
  Array array(DType::float32, shape);
  std::iota(array.values<float>().begin(), array.values<float>().end(), first);
  return array;
}

void expect_ramp(const std::string& source, const Shape& shape) {
  const Array array = read_array_file(source).array;
  EXPECT_EQ(array.shape(), shape) << source;
  EXPECT_EQ(to_vector<float>(array), to_vector<float>(ramp(shape))) << source;
}

TEST(Draft, LeavesNothingUnlessPublished) {
  const TemporaryFolder folder;
  const OutputFile output(folder.path / "result", false);
  Draft(output).append("dropped");
  EXPECT_TRUE(fs::is_empty(folder.path));
  Draft draft(output);
  draft.append("kept");
  EXPECT_FALSE(fs::exists(output.path()));
  draft.publish();
  EXPECT_EQ(fs::file_size(output.path()), 4U);
}

TEST(FrameWriter, WritesWhatArrivedOfWhatWasExpected) {
  const TemporaryFolder folder;
  for (const std::string extension : {".edf", ".tif", ".npy"}) {
    // The last makes a BigTIFF.
    for (const std::size_t expected : {1, 3, 100'000'000}) {
      const OutputFile output(folder.path / ("stack" + extension), true);
      Draft draft(output);
      const auto writer = make_frame_writer(draft, extension, {5, 7}, expected);
      writer->append(ramp({1, 5, 7}));
      if (expected > 1) writer->append(ramp({2, 5, 7}, 35));
      EXPECT_ERROR(writer->append(ramp({1, 7, 5})), DataError, "(1, 7, 5); expected");
      writer->finish(false);
      draft.publish();
      expect_ramp(output.path(), expected == 1 ? Shape{5, 7} : Shape{3, 5, 7});
    }
  }
}

TEST(Hdf5Writer, AppendsRowsOnDisk) {
  const TemporaryFolder folder;
  const std::string name = folder.path / "result.h5";
  Draft draft(OutputFile(name, false));
  NexusWriter file(draft, "test", 1, "data");
  file.append("/entry/rows", ramp({0, 300}), "counts");
  for (int i = 0; i < 10; ++i) {
    file.append("/entry/rows", ramp({17, 300}, static_cast<float>(i * 17 * 300)));
    file.append("/entry/numbers", ramp({1}, static_cast<float>(i)));
  }
  file.write("/entry/names", std::vector<std::string>{"only"});
  file.write("/entry/none", std::vector<std::string>{});
  EXPECT_ERROR(file.append("/entry/rows", ramp({1, 299})), DataError, "(1, 299)");
  file.close();
  draft.publish();
  expect_ramp(name + "::/entry/rows", {170, 300});
  expect_ramp(name + "::/entry/numbers", {10});
  EXPECT_EQ(Hdf5File(name).dataset("/entry/rows").text_attribute("units"), "counts");
  EXPECT_EQ(Hdf5File(name).dataset("/entry/names").read_text(), "only");
  EXPECT_LT(fs::file_size(name), 300'000U);
}

// Exits in the ordinary way, with 0 if both writers reported it and nothing is left.
[[noreturn]] void fill_the_disk(rlim_t bytes) {
  int reports = 0;
  {
    const TemporaryFolder folder;
    const rlimit limit{bytes, bytes};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    for (const bool hdf5 : {true, false}) {
      try {
        Draft draft(OutputFile(folder.path / "result", false));
        if (!hdf5) make_frame_writer(draft, ".edf", {100, 100}, 100)->append(ramp({100, 100, 100}));
        NexusWriter file(draft, "test", 1, "data");
        for (int i = 0; i < 1000; ++i) file.append("/entry/rows", ramp({3, 1000}));
      } catch (const FileError& error) {
        reports += std::string(error.what()).ends_with("result: cannot write: File too large");
      }
    }
    if (!fs::is_empty(folder.path)) reports = 0;
  }
  std::exit(reports == 2 ? 0 : 1);
}

TEST(WritersDeathTest, FullDiskGivesOneErrorAndLeavesNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const rlim_t bytes : {1000, 600'000, 3'000'000}) {
    EXPECT_EXIT(fill_the_disk(bytes), testing::ExitedWithCode(0), "^$");
  }
}

}  // namespace
}  // namespace beamcl::test
