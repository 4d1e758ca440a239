#include "io/formats/npz.hpp"

#include <zip.h>

#include <algorithm>
#include <cstring>

#include "base/elements.hpp"
#include "base/text.hpp"
#include "io/formats/image_formats.hpp"
#include "io/formats/npy.hpp"

namespace beamcl {
namespace {

// Deflate cannot pack better, so an entry that claims to is damaged.
constexpr std::uint64_t most_zip_ratio = 1100;
// Frames outweigh their positions, mask and probe by this much.
constexpr std::uint64_t far_larger = 4;

}  // namespace

NpzFile::NpzFile(const InputFile& file) : name_(file.name()) {
  int code = 0;
  zip_t* const opened = zip_open(name_.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) fail<FileError>("{}: the .npz file is cut short or damaged", name_);
  archive_ = {opened, zip_discard};
  for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
    zip_stat_t about;
    if (zip_stat_index(opened, index, 0, &about) != 0 ||
        !std::string_view(about.name).ends_with(".npy"))
      continue;
    members_[std::string(about.name, std::strlen(about.name) - 4)] = {
        about.index, about.size, std::min<std::uint64_t>(about.comp_size, file.size())};
  }
  if (members_.empty()) fail<DataError>("{}: is a zip file with no NumPy array in it", name_);
}

std::string NpzFile::names() const {
  std::vector<std::string> all;
  for (const auto& member : members_) all.push_back(member.first);
  return joined(all);
}

Array NpzFile::read(const std::string& name) const {
  if (!has(name)) fail<DataError>("{}: has no array \"{}\", only {}", name_, name, names());
  const Member& member = members_.at(name);
  const std::string label = name_ + "::" + name;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
      zip_fopen_index(archive_.get(), member.index, 0), zip_fclose);
  if (!entry) fail<FileError>("{}: {}", label, zip_strerror(archive_.get()));
  const auto require_sound = [&](bool is_sound) {
    if (!is_sound) fail<FileError>("{}: the array is cut short or damaged", label);
  };
  require_sound(member.bytes / most_zip_ratio <= member.packed_bytes);
  Array array = read_npy(label, member.bytes, [&](void* destination, std::size_t bytes) {
    require_sound(bytes == 0 ||
                  zip_fread(entry.get(), destination, bytes) == static_cast<zip_int64_t>(bytes));
  });
  // The checksum is compared at the end.
  char beyond = 0;
  require_sound(zip_fread(entry.get(), &beyond, 1) == 0);
  return array;
}

std::string NpzFile::choose(const std::vector<std::string>& usual_names) const {
  const auto usual = std::ranges::find_if(usual_names, [&](const auto& name) { return has(name); });
  if (usual != usual_names.end()) return *usual;
  const auto largest = std::ranges::max_element(
      members_, {}, [](const auto& member) { return member.second.bytes; });
  const auto rivals = std::ranges::count_if(members_, [&](const auto& member) {
    return member.second.bytes >= largest->second.bytes / far_larger;
  });
  if (rivals > 1 || (!usual_names.empty() && members_.size() > 1))
    fail<DataError>("{0}: holds {1}; name one, as in {0}::{2}", name_, names(), largest->first);
  return largest->first;
}

void add_npz_frames(ImageStacks& stacks, const InputFile& file, const std::string& name) {
  const NpzFile archive(file);
  const Array array = archive.read(name.empty() ? archive.choose({}) : name);
  const Shape& shape = array.shape();
  if (shape.size() < 2)
    fail<DataError>("{}: has the shape {}; expected an image or a stack", file.name(),
                    shape_text(shape));
  ImageStack stack = make_stack(file.name(), element_count({shape.begin(), shape.end() - 2}),
                                {shape.end() - 2, shape.end()}, array.dtype());
  stack.read = [array, bytes = stack.frame_bytes()](std::size_t frame, void* pixels) {
    std::memcpy(pixels, static_cast<const char*>(array.data()) + frame * bytes, bytes);
  };
  stacks.push_back(stack);
}

}  // namespace beamcl
