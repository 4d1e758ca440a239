#include <gmock/gmock.h>

#include <fstream>
#include <functional>
#include <optional>
#include <utility>

#include "beamcl/bcl.h"
#include "tests/support/temporary_folder.hpp"

extern "C" {
#include "log_lines.h"
}

namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr bcl_source answer_source{"answer.cl",
                                   "kernel void answer(global int* x) { *x = ANSWER; }"};

// Windows has no empty variables, so there the cache cannot be turned off.
void set_cache_folder(const std::optional<std::string>& folder) {
#ifdef _WIN32
  _putenv_s("BEAMCL_CACHE_DIR", folder.value_or("").c_str());
#else
  folder ? setenv("BEAMCL_CACHE_DIR", folder->c_str(), 1) : unsetenv("BEAMCL_CACHE_DIR");
#endif
}

class Context : public testing::Test {
 protected:
  void SetUp() override {
    if (const char* folder = std::getenv("BEAMCL_CACHE_DIR")) outer_cache = folder;
    set_cache_folder(cache.string());
    ASSERT_EQ(bcl_discover(&list), BCL_OK);
    const std::array<bcl_criteria, 2> wanted{{{.type = CL_DEVICE_TYPE_GPU}, {}}};
    ASSERT_EQ(bcl_select(list, wanted.data(), wanted.size(), &device, nullptr), BCL_OK);
    ASSERT_EQ(bcl_create_context(device, &context), BCL_OK);
  }

  void TearDown() override {
    bcl_release_context(context);
    bcl_free_devices(list);
    set_cache_folder(outer_cache);
  }

  std::string write(const std::string& name, const std::string& text) const {
    fs::create_directories((temporary.path / name).parent_path());
    std::ofstream(temporary.path / name, std::ios::binary) << text;
    return (temporary.path / name).string();
  }

  // What the kernel "answer" writes; -1 on any failure.
  int answer(const std::vector<bcl_source>& sources, const std::string& options = "") {
    cl_program program = nullptr;
    cl_kernel kernel = nullptr;
    cl_command_queue queue = nullptr;
    cl_mem buffer = nullptr;
    int value = -1;
    const std::size_t one = 1;
    if (bcl_build(context, sources.data(), sources.size(), options.c_str(), &program, nullptr) ||
        bcl_create_kernel(context, program, "answer", &kernel) ||
        bcl_create_queue(context, 0, &queue) ||
        bcl_create_buffer(context, CL_MEM_READ_WRITE, sizeof value, nullptr, &buffer)) {
      return -1;
    }
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
    return value;
  }

  std::string failed_log(const std::vector<bcl_source>& sources) {
    cl_program program = nullptr;
    char* log = nullptr;
    EXPECT_EQ(bcl_build(context, sources.data(), sources.size(), nullptr, &program, &log),
              BCL_BUILD_FAILED);
    std::string text = log;
    bcl_free_text(log);
    return text;
  }

  fs::path only_entry() const {
    const std::vector<fs::directory_entry> entries(fs::directory_iterator(cache), {});
    EXPECT_EQ(entries.size(), 1U);
    return entries.at(0);
  }

  beamcl::test::TemporaryFolder temporary;
  fs::path cache = temporary.path / "cache";
  std::optional<std::string> outer_cache;
  bcl_device_list* list = nullptr;
  const bcl_device* device = nullptr;
  bcl_context* context = nullptr;
};

TEST_F(Context, TracksBuffersAndReleasesThemAll) {
  cl_mem first = nullptr;
  cl_mem second = nullptr;
  ASSERT_EQ(bcl_create_buffer(context, CL_MEM_READ_WRITE, 1000, nullptr, &first), BCL_OK);
  ASSERT_EQ(bcl_create_buffer(context, CL_MEM_READ_WRITE, 234, nullptr, &second), BCL_OK);
  EXPECT_EQ(bcl_allocated_bytes(context), 1234U);
  EXPECT_EQ(bcl_release(context, first), BCL_OK);
  EXPECT_EQ(bcl_release(context, first), BCL_INVALID_ARGUMENT);
  EXPECT_EQ(bcl_create_buffer(context, 0, device->max_allocation + 1, nullptr, &first),
            BCL_OUT_OF_MEMORY);
  EXPECT_EQ(bcl_allocated_bytes(context), 234U);

  clRetainMemObject(second);
  bcl_release_context(std::exchange(context, nullptr));
  cl_uint references = 0;
  clGetMemObjectInfo(second, CL_MEM_REFERENCE_COUNT, sizeof references, &references, nullptr);
  EXPECT_EQ(references, 1U);
  clReleaseMemObject(second);
}

TEST_F(Context, BuildsStringsAndFilesWithOptionsAndIncludes) {
  EXPECT_EQ(answer({answer_source}, "-DANSWER=42"), 42);
  write("near.h", "#pragma once\r\nint near_value(void) { return 5; }\r\n");
  write("other/far.h", "#define FAR 70");
  const std::string file = write("main.cl",
                                 "\xEF\xBB\xBF#include \"near.h\"\n # include \"near.h\"\n"
                                 "/*\n#include \"main.cl\"\n*/\n#include <far.h>\n"
                                 "#define ANSWER (FAR + near_value())");
  fs::current_path(temporary.path);
  EXPECT_EQ(answer({{file.c_str(), nullptr}, answer_source}, "-I other"), 75) << bcl_last_error();
  fs::current_path(fs::temp_directory_path());
  EXPECT_EQ(answer({{"absent.cl", nullptr}}), -1);
  EXPECT_THAT(bcl_last_error(), HasSubstr("cannot read absent.cl: No such file"));
}

TEST_F(Context, AFailedBuildNamesFileAndLineAndLeavesTheContextUsable) {
  EXPECT_THAT(failed_log({{"good.cl", "int one(void) {\n return 1;\n}"},
                          {"bad.cl", "\n\nint two(void) { return mistake; }\n"}}),
              testing::AllOf(HasSubstr("bad.cl:3"), HasSubstr("mistake")));
  write("fine.h", "\n\n\n\n");
  write("broken.h", "\nint three(void) { return inner; }\n");
  const std::string file = write("outer.cl",
                                 "#if 0\n#include \"fine.h\"\n#endif\n"
                                 "int four(void) { return before; }\n#include \"broken.h\"\n"
                                 "int five(void) { return after; }\n");
  EXPECT_THAT(
      failed_log({{file.c_str(), nullptr}}),
      testing::AllOf(HasSubstr("outer.cl:4"), HasSubstr("broken.h:2"), HasSubstr("outer.cl:6")));
  EXPECT_EQ(answer({answer_source}, "-DANSWER=7"), 7);
}

TEST(BuildLog, LinesOfTheJoinedSourceGetTheirFilesBack) {
  bcl_text log{};
  bcl_restore_lines("<kernel>:3:9: error\n<kernel>:6:1: note\n",
                    "#line 1 \"a.cl\"\none\ntwo\n#line 7 \"b\\\\c.h\"\nseven\neight\n", &log);
  EXPECT_STREQ(log.data, "a.cl:2:9: error\nb\\c.h:8:1: note\n");
  bcl_text_free(&log);
}

TEST_F(Context, TheCacheKeyHasOptionsIncludedTextAndDriver) {
  write("value.h", "#define ANSWER (1 + MORE)\n");
  const std::string file = write("main.cl", "#include \"value.h\"\n");
  const std::vector<bcl_source> sources{{file.c_str(), nullptr}, answer_source};
  EXPECT_EQ(answer(sources, "-DMORE=0"), 1);
  EXPECT_EQ(answer(sources, "-DMORE=0"), 1);
  EXPECT_EQ(bcl_cache_hits(context), 1U);
  EXPECT_EQ(answer(sources, "-DMORE=10"), 11);
  write("value.h", "#define ANSWER (2 + MORE)\n");
  EXPECT_EQ(answer(sources, "-DMORE=0"), 2);
  EXPECT_EQ(bcl_cache_hits(context), 1U);

  bcl_device updated = *device;
  updated.driver = "a later driver";
  bcl_release_context(context);
  ASSERT_EQ(bcl_create_context(&updated, &context), BCL_OK);
  EXPECT_EQ(answer(sources, "-DMORE=0"), 2);
  EXPECT_EQ(bcl_cache_hits(context), 0U);
}

TEST_F(Context, TheCacheMendsDamagedEntries) {
  ASSERT_EQ(answer({answer_source}, "-DANSWER=3"), 3);
  const fs::path entry = only_entry();
  const std::uintmax_t size = fs::file_size(entry);
  const std::vector<std::function<void()>> damages{
      [&] { fs::resize_file(entry, 0); }, [&] { fs::resize_file(entry, size / 2); },
      [&] { std::fstream(entry).seekp(-100, std::ios::end) << "garbage"; }};
  for (const auto& damage : damages) {
    const std::size_t hits = bcl_cache_hits(context);
    damage();
    EXPECT_EQ(answer({answer_source}, "-DANSWER=3"), 3);
    EXPECT_EQ(bcl_cache_hits(context), hits);
    EXPECT_EQ(answer({answer_source}, "-DANSWER=3"), 3);
    EXPECT_EQ(bcl_cache_hits(context), hits + 1);
  }
}

TEST_F(Context, BuildsWhenTheCacheIsOffOrCannotBeWritten) {
  std::vector<std::string> folders{write("a file", "") + "/cache"};
#ifndef _WIN32
  folders.emplace_back();
#endif
  for (const std::string& folder : folders) {
    set_cache_folder(folder);
    EXPECT_EQ(answer({answer_source}, "-DANSWER=3"), 3);
    EXPECT_EQ(answer({answer_source}, "-DANSWER=3"), 3);
  }
  EXPECT_EQ(bcl_cache_hits(context), 0U);
}

}  // namespace
