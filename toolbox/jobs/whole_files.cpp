#include "jobs/whole_files.hpp"

namespace beamcl {
namespace {

class WholeResultWriter final : public ResultWriter {
 public:
  WholeResultWriter(const FileRun& run, WriteDraft write, Draw draw, Encode encode_other = {},
                    const FilesBeside& beside = {})
      : run_(run),
        write_(std::move(write)),
        draw_(std::move(draw)),
        encode_other_(std::move(encode_other)),
        files_{{run.request.output, run.request.may_replace}} {
    if (!beside) return;
    for (const auto& path : beside(run.request.output))
      files_.emplace_back(path, run.request.may_replace);
  }

  std::vector<OutputFile> claim_files() override { return files_; }

  std::string save(const Result& result) override {
    if (result.cancelled && result.arrays.empty() && run_.job.series) return "";
    const Provenance& provenance = run_.provenance;
    const OutputFile first = files_[0].placed(provenance.placing);
    Draft draft(first);
    write_(run_.job, result, provenance, draft);
    std::vector<std::pair<OutputFile, std::string>> others;
    for (const OutputFile& file : std::span(files_).subspan(1)) {
      const Provenance own{.output = file.path(), .is_partial = provenance.is_partial};
      others.emplace_back(file.placed(provenance.placing), encode_other_(run_.job, result, own));
    }
    publish_together(draft, others);
    for (OutputFile& file : files_) file.allow_replacing();
    return first.path();
  }

  std::string picture(const Result& result) override { return draw_(run_.job, result); }

 private:
  const FileRun& run_;
  WriteDraft write_;
  Draw draw_;
  Encode encode_other_;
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
    const auto write = [encode](const Job& job, const Result& result, const Provenance& provenance,
                                Draft& draft) { draft.append(encode(job, result, provenance)); };
    return std::make_unique<WholeResultWriter>(run, write, draw, encode, beside);
  };
}

decltype(FileInterface::make_writer) writes_whole(WriteDraft write, Draw draw) {
  return [write = std::move(write), draw = std::move(draw)](const FileRun& run) {
    return std::make_unique<WholeResultWriter>(run, write, draw);
  };
}

}  // namespace beamcl
