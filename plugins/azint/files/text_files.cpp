// Curves as .dat, .xy and Fit2D's .chi.
#include <fmt/format.h>

#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "io/series/array_file.hpp"

namespace beamcl::azint {
namespace {

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension());
}

// A file's name could otherwise end a header's line.
std::string on_one_line(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

// "scan" for "raw/scan.edf.gz, frame 3". An ending that is a number tells images apart, so it
// stays.
std::string image_stem(const std::string& frame_name) {
  std::filesystem::path file =
      locate(frame_name.substr(0, frame_name.rfind(", frame "))).file.filename();
  if (extension_of(file) == ".gz" || extension_of(file) == ".bz2") file = file.stem();
  const bool is_numbered = extension_of(file).find_first_not_of(".0123456789") == std::string::npos;
  return is_numbered ? file : file.stem();
}

class TextWriter : public CurveWriter {
 public:
  TextWriter(const std::vector<OutputFile>& outputs, const Record& record)
      : outputs_(outputs),
        provenance_(record.provenance),
        unit_(record.options.unit()),
        radial_(record.axes.at("radial").values<double>()) {
    const auto exists = [](const OutputFile& output) {
      std::error_code ignored;
      return std::filesystem::exists(output.path(), ignored);
    };
    if (outputs.size() > 1 && std::ranges::any_of(outputs, exists))
      placing_ = Placing::beside_the_earlier;
    for (const auto& [name, value] : record.provenance.settings) {
      if (name == "input" || value_text(value).empty()) continue;
      settings_ += fmt::format("# {}: {}\n", name, on_one_line(value_text(value)));
    }
  }

  void append(const Arrays& arrays, const std::vector<std::string>& names,
              const std::vector<std::string>& faults) override {
    parallel_each(names.size(), [&](std::size_t row) {
      const OutputFile output = outputs_.at(faults_.size() + row).placed(placing_);
      if (!faults[row].empty()) return output.remove_if_replacing();
      const std::string name = on_one_line(names[row]);
      output.write(extension_of(output.path()) == ".chi" ? chi_text(arrays, row, name)
                                                         : columns_text(arrays, row, name));
    });
    faults_.insert(faults_.end(), faults.begin(), faults.begin() + std::ssize(names));
  }

  std::string finish(const Settings& /*figures*/) override {
    if (placing_ == Placing::beside_the_earlier && !provenance_.is_partial) {
      for (std::size_t i = 0; i < faults_.size(); ++i)
        faults_[i].empty() ? outputs_[i].take_from_beside() : outputs_[i].remove_if_replacing();
      placing_ = Placing::under_its_name;
    }
    const auto name = [&](std::size_t frame) {
      return outputs_.at(frame).placed(placing_).path().string();
    };
    return outputs_.size() == 1 ? name(0) : name(0) + " to " + name(faults_.size() - 1);
  }

 private:
  std::span<const float> row_of(const Arrays& arrays, const std::string& name,
                                std::size_t row) const {
    if (!arrays.contains(name)) return {};
    return arrays.at(name).values<float>().subspan(row * radial_.size(), radial_.size());
  }

  std::string columns_text(const Arrays& arrays, std::size_t row, const std::string& name) const {
    const auto intensity = row_of(arrays, "intensity", row);
    const auto sigma = row_of(arrays, "sigma", row);
    std::string text = fmt::format("# beamcl {} azint\n# frame: {}\n{}# {} I{}\n", version(), name,
                                   settings_, unit_.name, sigma.empty() ? "" : " sigma");
    for (std::size_t bin = 0; bin < radial_.size(); ++bin) {
      fmt::format_to(std::back_inserter(text), "{:.9e} {: .8e}", radial_[bin], intensity[bin]);
      if (!sigma.empty()) fmt::format_to(std::back_inserter(text), " {: .8e}", sigma[bin]);
      text += '\n';
    }
    return text;
  }

  std::string chi_text(const Arrays& arrays, std::size_t row, const std::string& name) const {
    const auto intensity = row_of(arrays, "intensity", row);
    std::string text =
        fmt::format("{}\n{}\nIntensity\n{:11}\n", name, unit_.fit2d_label, radial_.size());
    for (std::size_t bin = 0; bin < radial_.size(); ++bin) {
      fmt::format_to(std::back_inserter(text), "{: .7E} {: .7E}\n", radial_[bin], intensity[bin]);
    }
    return text;
  }

  const std::vector<OutputFile>& outputs_;
  const Provenance& provenance_;
  // An earlier series stays whole until this one is.
  Placing placing_ = Placing::under_its_name;
  Unit unit_;
  std::span<const double> radial_;
  std::string settings_;
  // One for each frame so far.
  std::vector<std::string> faults_;
};

}  // namespace

bool is_text_output(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".dat" || extension == ".xy" || extension == ".xye" || extension == ".chi";
}

std::vector<std::filesystem::path> text_output_names(const std::filesystem::path& path,
                                                     const std::vector<std::string>& frame_names) {
  const std::string placeholder = "{name}";
  const std::string stem = path.stem();
  const std::size_t mark = stem.find(placeholder);
  std::vector<std::string> stems;
  std::map<std::string, std::size_t> uses, used;
  for (const std::string& frame : frame_names) {
    stems.push_back(mark == std::string::npos
                        ? stem
                        : std::string(stem).replace(mark, placeholder.size(), image_stem(frame)));
    ++uses[stems.back()];
  }
  std::vector<std::filesystem::path> names;
  for (std::string& own : stems) {
    const std::size_t sharers = uses[own];
    const std::size_t digits = std::max<std::size_t>(4, std::to_string(sharers - 1).size());
    if (sharers > 1) own += fmt::format("_{:0{}}", used[own]++, digits);
    names.push_back(path.parent_path() / (own + path.extension().string()));
  }
  return names;
}

std::unique_ptr<CurveWriter> make_text_writer(const std::vector<OutputFile>& outputs,
                                              const Record& record) {
  return std::make_unique<TextWriter>(outputs, record);
}

}  // namespace beamcl::azint
