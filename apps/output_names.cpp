#include "output_names.hpp"

#include "array_file.hpp"
#include "image_folder.hpp"
#include "launcher.hpp"
#include "output_file.hpp"
#include "terminal.hpp"

namespace beamcl::cli {
namespace {

void name_default_outputs(const Definition& definition, Request& request) {
  if (!request.output.empty()) return;
  auto first = std::filesystem::absolute(locate(request.inputs[0]).file).lexically_normal();
  if (!first.has_filename()) first = first.parent_path();
  const std::string stem = first.stem().string() + "_" + definition.name;
  request.output = stem + ".h5";
  if (request.png.empty()) request.png = stem + ".png";
}

void require_known_ending(const FileFront& files, const std::filesystem::path& output) {
  if (!files.other_endings || is_hdf5_name(output) ||
      std::ranges::count(*files.other_endings, lower_case(output.extension())) > 0) {
    return;
  }
  std::vector<std::string> endings = *files.other_endings;
  endings.insert(endings.begin(), ".h5");
  fail<UsageError>("{}: unknown format; expected a name that ends in {}", output.string(),
                   joined(endings));
}

void warn_of_misleading_names(const FileFront& files, const Request& request, const Log& log) {
  const std::filesystem::path picture = request.png;
  if (picture.has_extension() && lower_case(picture.extension()) != ".png")
    log.warn("{} will hold a PNG, whatever its ending", request.png);
  if (!has_image_name(request.output) || has_hdf5_name(request.output)) return;
  if (files.is_always_hdf5)
    return log.warn("{} will hold HDF5, whatever its ending", request.output);
  const auto folder = std::filesystem::absolute(request.output).parent_path();
  for (const std::string& input : request.inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, folder, ignored))
      log.warn("{} will lie among the frames, where later runs take it for one", request.output);
  }
}

}  // namespace

void settle_output_names(const Definition& definition, Request& request) {
  name_default_outputs(definition, request);
  require_known_ending(definition.files, request.output);
  if (is_first_process()) warn_of_misleading_names(definition.files, request, {log_to_terminal});
}

}  // namespace beamcl::cli
