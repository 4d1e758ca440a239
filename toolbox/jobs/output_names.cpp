#include "jobs/output_names.hpp"

#include <algorithm>

#include "io/series/image_folder.hpp"

namespace beamcl {
namespace {

bool has_other_ending(const FileInterface& files, const std::filesystem::path& output) {
  return files.other_endings &&
         std::ranges::count(*files.other_endings, lower_case(output.extension())) > 0;
}

void require_known_ending(const FileInterface& files, const std::filesystem::path& output) {
  if (!files.other_endings || files.is_always_hdf5 || is_hdf5_name(output) ||
      has_other_ending(files, output))
    return;
  std::vector<std::string> endings = *files.other_endings;
  endings.insert(endings.begin(), ".h5");
  fail<UsageError>("{}: unknown format; expected a name that ends in {}", output.string(),
                   joined(endings));
}

void warn_of_misleading_names(const FileInterface& files, const FileRunRequest& request,
                              const Log& log) {
  const std::filesystem::path picture = request.png;
  if (picture.has_extension() && lower_case(picture.extension()) != ".png")
    log.warn("{} will hold a PNG, whatever its ending", request.png);
  if (!has_image_name(request.output) || has_hdf5_name(request.output)) return;
  if (files.is_always_hdf5 && !has_other_ending(files, request.output))
    return log.warn("{} will hold HDF5, whatever its ending", request.output);
  const auto folder = std::filesystem::absolute(request.output).parent_path();
  for (const std::string& input : request.inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, folder, ignored))
      log.warn("{} will lie among the frames, where later runs take it for one", request.output);
  }
}

}  // namespace

void check_output_names(const FileInterface& files, const FileRunRequest& request) {
  if (request.output.empty()) {
    if (!request.png.empty()) throw UsageError("png: a picture needs an output too");
    return;
  }
  require_known_ending(files, request.output);
  warn_of_misleading_names(files, request, request.log());
}

}  // namespace beamcl
