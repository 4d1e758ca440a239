#include "jobs/whole_files.hpp"

namespace beamcl {
namespace {

class WholeResultWriter final : public ResultWriter {
 public:
  WholeResultWriter(const FileRun& run, Encode encode, Draw draw, const FilesBeside& beside)
      : run_(run),
        encode_(std::move(encode)),
        draw_(std::move(draw)),
        files_{{run.request.output, run.request.may_replace}} {
    if (!beside) return;
    for (const auto& path : beside(run.request.output))
      files_.emplace_back(path, run.request.may_replace);
  }

  std::vector<OutputFile> claim_files() override { return files_; }

  std::string save(const Result& result) override {
    if (result.cancelled && result.arrays.empty() && run_.job.series) return "";
    std::vector<std::pair<OutputFile, std::string>> parts;
    const Provenance& provenance = run_.provenance;
    for (const OutputFile& file : files_) {
      const Provenance of_other{.output = file.path(), .is_partial = provenance.is_partial};
      parts.emplace_back(file.placed(provenance.placing),
                         encode_(run_.job, result, parts.empty() ? provenance : of_other));
    }
    write_together(parts);
    for (OutputFile& file : files_) file.allow_replacing();
    return parts[0].first.path();
  }

  std::string picture(const Result& result) override { return draw_(run_.job, result); }

 private:
  const FileRun& run_;
  Encode encode_;
  Draw draw_;
  std::vector<OutputFile> files_;
};

}  // namespace

Job with_settings(Job job, Settings given) {
  given.merge(job.settings);
  job.settings = std::move(given);
  return job;
}

decltype(FileInterface::open) opens_whole(Load load) {
  return [load = std::move(load)](const FileRunRequest& request) {
    return with_settings(load(request.inputs[0], request.file_options, request.log()),
                         request.settings);
  };
}

decltype(FileInterface::make_writer) writes_whole(Encode encode, Draw draw, FilesBeside beside) {
  return [encode = std::move(encode), draw = std::move(draw),
          beside = std::move(beside)](const FileRun& run) {
    return std::make_unique<WholeResultWriter>(run, encode, draw, beside);
  };
}

}  // namespace beamcl
