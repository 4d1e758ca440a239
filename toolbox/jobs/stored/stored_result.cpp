#include "jobs/stored/stored_result.hpp"

#include "base/elements.hpp"
#include "io/formats/image_formats.hpp"
#include "jobs/output_names.hpp"

namespace beamcl {
namespace {

// As Hdf5Writer stores it.
Value stored_value(const Dataset& stored) {
  if (stored.holds_text()) return joined(stored.read_texts(1));
  const Array values = stored.read();
  if (!values.shape().empty()) return to_vector<double>(values);
  if (values.dtype() == DType::uint8) return values.values<std::uint8_t>()[0] != 0;
  if (values.dtype() == DType::int64) return values.values<std::int64_t>()[0];
  return to_vector<double>(values)[0];
}

Settings stored_values(const Hdf5File& file, const std::string& group) {
  Settings values;
  if (!file.has(group)) return values;
  for (const std::string& name : file.children(group))
    values[name] = stored_value(file.dataset(fmt::format("{}/{}", group, name)));
  return values;
}

const Definition& maker_of(const Hdf5File& file) {
  const auto program = file.find({"/entry/program_name"});
  const std::string name = program ? program->read_text() : "";
  constexpr std::string_view start = "beamcl ";
  if (!name.starts_with(start)) fail<DataError>("{}: is not an output of beamcl", file.name());
  return find_definition(name.substr(start.size()));
}

StoredResult load_hdf5(const Hdf5File& file) {
  const Definition& definition = maker_of(file);
  const ResultFiles& results = definition.files->results;
  const std::vector<double> version = file.number_attribute("/", "format_version");
  if (!version.empty() && version[0] > results.format_version)
    fail<DataError>("{}: has format version {}, which needs a later beamcl", file.name(),
                    version[0]);
  Provenance provenance{.settings = stored_values(file, "/entry/process/settings")};
  if (const auto devices = file.find({"/entry/process/devices"}))
    provenance.devices.push_back({.name = devices->read_text()});
  if (const auto warnings = file.find({"/entry/process/warnings"})) {
    for (const std::string& text : warnings->read_texts(Warnings::most_kept))
      provenance.warnings->add(text);
  }
  Job job{.settings = provenance.settings};
  Result result{.figures = stored_values(file, "/entry/process/figures"),
                .cancelled = !file.text_attribute("/", "partial").empty()};
  if (results.read) results.read(file, job, result);
  for (const Output& output : definition.outputs) {
    if (!result.arrays.contains(output.name))
      result.arrays.merge(stored_arrays(file, {{output.name, output.name + "/data"}}));
  }
  return {definition.name, result, {*definition.files, job, provenance}};
}

}  // namespace

void save_result(StoredResult stored, FileRunRequest request) {
  if (request.output.empty()) throw UsageError("expected a file's name");
  const Definition& definition = find_definition(stored.plugin);
  const FileInterface& files = *definition.files;
  const auto among = [&](const std::vector<Field>& fields) {
    Settings own;
    for (const Field& field : fields) own.merge(pick(stored.origin.settings, {field.name}));
    return own;
  };
  request.settings = among(definition.fields);
  request.file_options = among(files.fields);
  check_output_names(files, request);
  FileRun run{request, stored.origin.job(), stored.origin.provenance()};
  Result& result = stored.result;
  for (const Input& input : definition.inputs) {
    if (input.is_required() && std::ranges::count(files.results.small_inputs, input.name) > 0 &&
        !run.job.inputs.contains(input.name))
      fail<StateError>(
          "this result was loaded without its {}, so it cannot be saved again; copy its file",
          input.name);
  }
  run.job.settings = request.settings;
  run.provenance.output = request.output;
  run.provenance.is_partial = result.cancelled;
  if (files.results.complete_job) files.results.complete_job(run, result);
  if (files.add_figures) files.add_figures(run.job, result);
  const auto writer = files.make_writer(run);
  writer->claim_files();
  if (files.results.replay) files.results.replay(run.job, result, *writer);
  if (writer->save(result).empty())
    fail<StateError>(
        "{}: the result has nothing to save; its images went to the output file, or the run was "
        "stopped before it had any",
        request.output);
}

StoredResult load_result(const std::filesystem::path& path) {
  if (image_format(InputFile(path)) == ImageFormat::hdf5) return load_hdf5(Hdf5File(path));
  for (const std::string& name : plugin_names()) {
    const FileInterface& files = *find_definition(name).files;
    if (!files.results.read_text || files.default_ending != lower_case(path.extension())) continue;
    Job job;
    const Result result = files.results.read_text(path, job);
    return {name, result, {files, job, {.settings = job.settings}}};
  }
  fail<DataError>(
      "{}: only an HDF5 output or a .poni file holds a whole result; io.read_array reads images",
      path.string());
}

Settings stored_settings(const Hdf5File& file, const std::vector<Field>& fields) {
  Settings settings;
  for (const Field& field : fields) {
    if (const auto stored = file.find({"/entry/process/settings/" + field.name}))
      settings[field.name] = stored_value(*stored);
  }
  return settings;
}

Arrays stored_arrays(const Hdf5File& file, const std::map<std::string, std::string>& paths) {
  Arrays arrays;
  for (const auto& [name, path] : paths) {
    if (const auto stored = file.find({"/entry/" + path})) arrays[name] = stored->read();
  }
  return arrays;
}

decltype(ResultFiles::read) reads_paths(std::map<std::string, std::string> paths) {
  return [paths = std::move(paths)](const Hdf5File& file, Job&, Result& result) {
    result.arrays = stored_arrays(file, paths);
  };
}

Array stored_correlation(const Hdf5File& file, const std::string& group) {
  const auto column = [&](const char* name) { return file.dataset(group + name).read(); };
  return with_axes_reversed(
      stack_arrays({column("/frequency"), column("/data"), column("/threshold")}), 2);
}

}  // namespace beamcl
