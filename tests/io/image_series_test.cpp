#include "io/series/image_series.hpp"

#include <cstring>
#include <fstream>

#include "base/parallel.hpp"
#include "io/hdf5/hdf5_handle.hpp"
#include "io/hdf5/hdf5_reader.hpp"
#include "io/series/frame_writer.hpp"
#include "jobs/nexus.hpp"
#include "tests/support/support.hpp"

namespace beamcl::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using Lengths = std::vector<hsize_t>;

// Two full blocks, a short one and a tail.
constexpr std::size_t rows = 67;
constexpr std::size_t columns = 71;
constexpr std::size_t pixels = rows * columns;

// The first pixel says which frame it is.
Array frames(std::size_t first, std::size_t count, const Shape& shape = {rows, columns}) {
  Array array(DType::float32, {count, shape[0], shape[1]});
  const std::size_t size = element_count(shape);
  for (std::size_t i = 0; i < array.size(); ++i) {
    const std::size_t value = first + i / size + i % size * 7919 % 1000;
    array.values<float>()[i] = static_cast<float>(value);
  }
  return array;
}

std::string big_endian(std::size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> 8 * bytes);
  return text;
}

// Bit by bit, and with LZ4 blocks that are one run of literals.
std::string bitshuffled(const Array& frame, std::size_t block = 2048) {
  const auto* plain = static_cast<const char*>(frame.data());
  std::string chunk = big_endian(4 * pixels, 8) + big_endian(4 * block, 4);
  const std::size_t shuffled = pixels / 8 * 8;
  for (std::size_t first = 0; first < shuffled; first += block) {
    const std::size_t count = std::min(block, shuffled - first);
    std::string bits(4 * count, '\0');
    for (std::size_t i = 0; i < 32 * count; ++i) {
      const std::size_t to = i % 32 * count + i / 32;
      const int bit = plain[4 * first + i / 8] >> i % 8 & 1;
      bits[to / 8] = static_cast<char>(bits[to / 8] | bit << to % 8);
    }
    std::string lz4 = "\xf0" + std::string((bits.size() - 15) / 255, '\xff');
    lz4.append(1, static_cast<char>((bits.size() - 15) % 255)).append(bits);
    chunk.append(big_endian(lz4.size(), 4)).append(lz4);
  }
  return chunk.append(plain + 4 * shuffled, 4 * (pixels - shuffled));
}

Hdf5Handle space_of(const Lengths& lengths) {
  return {H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr), "space"};
}

Hdf5Handle chunked(const Lengths& chunk, bool bitshuffle = false) {
  Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE), "properties");
  if (!chunk.empty()) H5Pset_chunk(creation.get(), static_cast<int>(chunk.size()), chunk.data());
  if (bitshuffle) {
    const std::array<unsigned, 5> options{0, 4, 4, 0, 2};
    H5Pset_filter(creation.get(), 32008, H5Z_FLAG_OPTIONAL, options.size(), options.data());
  }
  return creation;
}

class TestFile {
 public:
  explicit TestFile(const fs::path& path, hid_t creation = H5P_DEFAULT)
      : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, H5P_DEFAULT), "file") {
    H5Pset_create_intermediate_group(parents_.get(), 1);
  }

  Hdf5Handle add(const Lengths& shape, const Hdf5Handle& creation, hid_t type = H5T_NATIVE_FLOAT) {
    return {H5Dcreate2(file_.get(), "/entry/data/data", type, space_of(shape).get(), parents_.get(),
                       creation.get(), H5P_DEFAULT),
            "dataset"};
  }
  void fill(const Lengths& shape, const Hdf5Handle& creation, const Array& values,
            hid_t type = H5T_NATIVE_FLOAT) {
    H5Dwrite(add(shape, creation, type).get(), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
             values.data());
  }
  // An empty chunk is left unwritten.
  void pack(const std::vector<std::string>& chunks) {
    // HDF5 wants an encoder, though it will not call it; a plugin's would rewrite the options.
    const H5Z_class2_t idle{
        H5Z_CLASS_T_VERS, 32008,   1,       1,
        "bitshuffle",     nullptr, nullptr, [](auto...) -> std::size_t { return 0; }};
    H5Zregister(&idle);
    write_chunks(chunks);
    H5Zunregister(idle.id);
  }
  void write_chunks(const std::vector<std::string>& chunks) {
    const auto dataset = add({chunks.size(), rows, columns}, chunked({1, rows, columns}, true));
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      const Lengths corner{i, 0, 0};
      const unsigned skipped = chunks[i].size() == 4 * pixels ? 1 : 0;
      if (chunks[i].empty()) continue;
      H5Dwrite_chunk(dataset.get(), H5P_DEFAULT, skipped, corner.data(), chunks[i].size(),
                     chunks[i].data());
    }
  }
  void link(const std::string& path, const std::string& other) {
    H5Lcreate_external(other.c_str(), "/entry/data/data", file_.get(), path.c_str(), parents_.get(),
                       H5P_DEFAULT);
  }

 private:
  Hdf5Handle file_;
  Hdf5Handle parents_{H5Pcreate(H5P_LINK_CREATE), "properties"};
};

class Images : public testing::Test {
 protected:
  std::string path(const std::string& name) const { return (folder_.path / name).string(); }

  void write(const std::string& name, const Array& stack) const {
    Draft draft(OutputFile(path(name), true));
    const Shape& shape = stack.shape();
    const auto writer =
        make_frame_writer(draft, fs::path(name).extension(), {shape[1], shape[2]}, shape[0]);
    writer->append(stack);
    writer->finish(false);
    draft.publish();
  }
  void write_packed(const std::string& name, std::size_t first, std::size_t count) const {
    std::vector<std::string> chunks;
    for (std::size_t i = 0; i < count; ++i) chunks.push_back(bitshuffled(frames(first + i, 1)));
    TestFile(path(name)).pack(chunks);
  }

  std::shared_ptr<FrameSource> open(const std::string& name) const {
    return open_images({path(name)}, {}).runs.at(0);
  }

  // For each frame, its number if it is sound, or else its error.
  std::vector<std::string> read_all(const std::string& name) const {
    const auto source = open(name);
    std::vector<std::string> found(source->count());
    run_threads(4, [&](std::size_t thread) {
      for (std::size_t i = thread; i < found.size(); i += 4) {
        try {
          std::vector<float> frame(pixels);
          source->read(i, frame.data());
          const auto number = static_cast<std::size_t>(frame[0]);
          found[i] =
              frame == to_vector<float>(frames(number, 1)) ? std::to_string(number) : "wrong";
        } catch (const Error& error) {
          found[i] = error.what();
          EXPECT_THAT(found[i], testing::StartsWith(source->name(i)));
        }
      }
    });
    return found;
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(Images, FolderGivesItsImagesInNaturalOrder) {
  write("frame_10.edf", frames(3, 2));
  write("frame_2.tif", frames(1, 2));
  write("frame_01.npy", frames(0, 1));
  write("frame_11.tif", frames(9, 1, {5, 6}));
  write(".hidden.edf", frames(9, 1));
  for (const char* name : {"frame_12.cbf", "a.poni", "notes"}) std::ofstream(path(name)) << "text";
  NexusWriter result("test", 1, "data");
  result.write("/entry/data/data", frames(9, 1));
  OutputFile(path("result.h5"), false).write(result.bytes());
  EXPECT_THAT(read_all(""),
              ElementsAre("0", "1", "2", "3", "4", HasSubstr("shape (5, 6); expected (67, 71)"),
                          HasSubstr("frame_12.cbf: unknown format")));
  EXPECT_EQ(open("")->name(0), path("frame_01.npy"));
  EXPECT_EQ(open("")->name(4), path("frame_10.edf, frame 1"));
  EXPECT_ERROR(open("absent.edf"), FileError, "absent.edf: No such file");
  EXPECT_ERROR(open("notes"), FileError, "notes: unknown format");
}

TEST_F(Images, ANewRunStartsWhereTheTypeChanges) {
  write("a.edf", frames(0, 2));
  TestFile(path("b.h5")).fill({rows, columns}, chunked({}), frames(2, 1), H5T_NATIVE_INT32);
  const ImageSeries series = open_images({path("")}, {});
  ASSERT_EQ(series.runs.size(), 2U);
  EXPECT_EQ(series.runs[1]->dtype(), DType::int32);
  EXPECT_EQ(series.count(), 3U);
}

TEST_F(Images, CutStackKeepsItsWholeFrames) {
  for (const std::string name : {"cut.edf", "cut.npy", "cut.tif"}) {
    write(name, frames(0, 3));
    fs::resize_file(path(name), fs::file_size(path(name)) - 100);
    EXPECT_THAT(read_all(name), ElementsAre("0", "1", HasSubstr("frame 2: the file is cut short")));
  }
}

TEST_F(Images, CutHdf5FileKeepsTheFramesThatCanBeChecked) {
  const auto cut = HasSubstr("cut short");
  for (const Lengths& chunk : {Lengths{}, {1, rows, columns}, {1, 1, columns}}) {
    TestFile(path("cut.h5")).fill({3, rows, columns}, chunked(chunk), frames(0, 3));
    fs::resize_file(path("cut.h5"), fs::file_size(path("cut.h5")) - 100);
    if (chunk.empty() || chunk[1] == rows) {
      EXPECT_THAT(read_all("cut.h5"), ElementsAre("0", "1", cut));
    } else {
      EXPECT_THAT(read_all("cut.h5"), ElementsAre(cut, cut, cut));
    }
    EXPECT_ERROR(Hdf5File(path("cut.h5")), FileError, "cut short");
  }
}

TEST_F(Images, ManyFilesNeedFewDescriptors) {
  for (std::size_t i = 0; i < 200; ++i) {
    TestFile(path(std::to_string(i) + ".h5"))
        .fill({rows, columns}, chunked({rows, columns}), frames(i, 1));
  }
  const auto descriptors = [] { return std::distance(fs::directory_iterator("/dev/fd"), {}); };
  const auto before = descriptors();
  auto source = open("");
  std::vector<float> frame(pixels);
  for (std::size_t i = 0; i < 200; ++i) source->read(i, frame.data());
  EXPECT_EQ(frame[0], 199);
  EXPECT_LE(descriptors(), before + 80);
  source.reset();
  EXPECT_EQ(descriptors(), before);
}

TEST_F(Images, EveryHdf5LayoutGivesTheSameFrames) {
  const Hdf5Handle with_user_block(H5Pcreate(H5P_FILE_CREATE), "properties");
  H5Pset_userblock(with_user_block.get(), 1024);
  for (const Lengths& chunk : {Lengths{}, {1, 1, rows, columns}, {2, 1, 30, 40}}) {
    for (int variant = 0; variant < (chunk.empty() ? 3 : 5); ++variant) {
      const Hdf5Handle creation = chunked(chunk);
      if (variant == 4) H5Pset_shuffle(creation.get());
      if (variant >= 3) H5Pset_deflate(creation.get(), 1);
      TestFile(path("a.h5"), variant == 1 ? with_user_block.get() : H5P_DEFAULT)
          .fill({2, 2, rows, columns}, creation, frames(0, 4),
                variant == 2 ? H5T_IEEE_F32BE : H5T_NATIVE_FLOAT);
      EXPECT_THAT(read_all("a.h5"), ElementsAre("0", "1", "2", "3")) << variant;
    }
    TestFile(path("a.h5")).add({2, 1, rows, columns}, chunked(chunk));
    EXPECT_THAT(read_all("a.h5"), testing::Each(HasSubstr("never written")));
  }
}

TEST_F(Images, PackedFramesComeAsTheyAreStored) {
  const std::string sound = bitshuffled(frames(0, 1));
  const Array plain = frames(3, 1);
  std::vector<std::string> chunks{sound, "", bitshuffled(frames(2, 1), 512),
                                  std::string(static_cast<const char*>(plain.data()), 4 * pixels),
                                  sound.substr(0, 9000)};
  // Far enough for the library to fetch it.
  chunks.resize(300);
  chunks.push_back(sound);
  TestFile(path("a.h5")).pack(chunks);
  const auto found = read_all("a.h5");
  EXPECT_THAT(std::vector(found.begin(), found.begin() + 5),
              ElementsAre("0", HasSubstr("never written"), "2", "3", HasSubstr("damaged")));
  EXPECT_EQ(found.back(), "0");

  const auto source = open("a.h5");
  for (const std::size_t frame : {1, 2, 3, 301}) EXPECT_EQ(source->packed_bytes(frame), 0U);
  std::vector<std::byte> chunk(sound.size());
  std::vector<std::uint32_t> offsets(4);
  for (const std::size_t frame : {0, 300}) {
    ASSERT_EQ(source->packed_bytes(frame), sound.size());
    source->read_packed(frame, chunk, offsets);
    EXPECT_EQ(std::memcmp(chunk.data(), sound.data(), sound.size()), 0);
    EXPECT_THAT(offsets, ElementsAre(12, 8242, 16472, sound.size() - 4 * (pixels % 8)));
  }
  EXPECT_ERROR(source->read_packed(4, chunk, offsets), FileError, "a.h5, frame 4: ");
  EXPECT_ERROR(source->read_packed(0, std::span(chunk).first(99), offsets), FileError,
               "at most 99");
}

TEST_F(Images, EigerSeriesOutlivesMissingFiles) {
  write_packed("scan_data_1.h5", 0, 2);
  write_packed("scan_data_3.h5", 4, 1);
  {
    TestFile master(path("scan_master.h5"));
    for (int i = 1; i <= 4; ++i) {
      master.link(fmt::format("/entry/data/data_{:06}", i), fmt::format("scan_data_{}.h5", i));
    }
  }
  const auto expected = ElementsAre("0", "1", HasSubstr("scan_data_2.h5"),
                                    HasSubstr("scan_data_2.h5"), "4", HasSubstr("scan_data_4.h5"));
  EXPECT_THAT(read_all("scan_master.h5"), expected);
  EXPECT_THAT(read_all("scan_master.h5::/entry/data"), expected);
  EXPECT_THAT(read_all(""), expected);
  EXPECT_GT(open("scan_master.h5")->packed_bytes(4), 0U);
  EXPECT_EQ(open_images({path("")}, {}).files.size(), 3U);
}

TEST_F(Images, VirtualFramesAreTracedToTheirSources) {
  write_packed("a.h5", 10, 2);
  write_packed("short.h5", 20, 1);
  const Hdf5Handle creation = chunked({});
  const auto map = [&](const char* file, hsize_t first, hsize_t first_row, hsize_t row_count) {
    const Lengths count{2, 1, 1};
    const Lengths block{1, row_count, columns};
    const Hdf5Handle own = space_of({9, rows, columns});
    const Hdf5Handle source = space_of({2, rows, columns});
    H5Sselect_hyperslab(own.get(), H5S_SELECT_SET, Lengths{first, first_row, 0}.data(),
                        Lengths{4, 1, 1}.data(), count.data(), block.data());
    H5Sselect_hyperslab(source.get(), H5S_SELECT_SET, Lengths{0, first_row, 0}.data(), nullptr,
                        count.data(), block.data());
    H5Pset_virtual(creation.get(), own.get(), file, "/entry/data/data", source.get());
  };
  map("a.h5", 0, 0, rows);
  map("short.h5", 1, 0, rows);
  map("absent.h5", 2, 0, rows);
  map("a.h5", 3, 0, 30);
  map("a.h5", 3, 30, rows - 30);
  TestFile(path("virtual.h5")).add({9, rows, columns}, creation);
  EXPECT_THAT(read_all("virtual.h5"),
              ElementsAre("10", "20", HasSubstr("absent.h5"), "10", "11", HasSubstr("ends after 1"),
                          HasSubstr("absent.h5"), "11", HasSubstr("no source")));
  EXPECT_GT(open("virtual.h5")->packed_bytes(4), 0U);
  EXPECT_EQ(open("virtual.h5")->packed_bytes(3), 0U);
}

TEST_F(Images, NexusAttributesSayWhichStack) {
  Hdf5Writer file;
  file.write("/scan/plot/counts", frames(0, 2));
  file.write("/scan/dark", frames(7, 1));
  OutputFile(path("a.h5"), true).write(file.bytes());
  EXPECT_ERROR(open("a.h5"), FileError, "it has /scan/dark, /scan/plot/counts");
  EXPECT_THAT(read_all("a.h5::/scan/dark"), ElementsAre("7"));
  file.set_attribute("/", "default", "scan");
  file.set_attribute("/scan", "default", "plot");
  file.set_attribute("/scan/plot", "signal", "counts");
  OutputFile(path("a.h5"), true).write(file.bytes());
  EXPECT_THAT(read_all("a.h5"), ElementsAre("0", "1"));
}

}  // namespace
}  // namespace beamcl::test
