// Curves and cakes as NXazint1d and NXazint2d. docs/azint.md describes the layout.
#include "azint/files/files.hpp"
#include "base/elements.hpp"
#include "jobs/nexus.hpp"

namespace beamcl::azint {
namespace {

constexpr std::int64_t format_version = 1;

class NxazintWriter : public CurveWriter {
 public:
  NxazintWriter(const OutputFile& output, const Record& record)
      : record_(record), draft_(output), file_(draft_, "azint", format_version, "data") {
    const Options& options = record.options;
    file_.write("/entry/definition", options.is_cake() ? "NXazint2d" : "NXazint1d");
    file_.write("/entry/solid_angle_applied", record.has_solid_angle);
    file_.write("/entry/polarization_applied", options.polarization.has_value());
    file_.write("/entry/normalization_applied", record.is_normalized);

    file_.add_class("/entry/data", "NXdata");
    file_.set_attribute("/entry/data", "signal", "I");
    file_.set_attribute("/entry/data", "interpretation", options.is_cake() ? "image" : "spectrum");
    std::vector<std::string> axes{".", "radial_axis"};
    write_axis("radial", options.unit().nexus_units, options.unit().label);
    if (options.is_cake()) {
      axes.insert(axes.begin() + 1, "azimuthal_axis");
      write_axis("azimuthal", "degrees", "chi (deg)");
    }
    file_.set_text_list("/entry/data", "axes", axes);
    file_.add_class("/entry/frames", "NXcollection");
  }

  void append(const Arrays& arrays, const std::vector<std::string>& names,
              const std::vector<std::string>& faults) override {
    static const std::map<std::string, std::string> datasets{{"intensity", "I"},
                                                             {"sigma", "I_errors"},
                                                             {"count", "count"},
                                                             {"normalization", "norm"},
                                                             {"std", "std"}};
    for (const auto& [name, rows] : arrays) {
      file_.append("/entry/data/" + datasets.at(name), rows,
                   name == "count" ? "pixels" : "arbitrary units");
    }
    names_.insert(names_.end(), names.begin(), names.end());
    for (const std::string& fault : faults) is_good_.push_back(fault.empty());
  }

  void finish(const Settings& figures) override {
    file_.write("/entry/frames/source", names_);
    file_.write("/entry/frames/is_good", to_array(is_good_, {is_good_.size()}));
    file_.add_process(record_.provenance, figures);
    file_.close();
    draft_.publish();
  }

 private:
  void write_axis(const std::string& name, const std::string& nexus_units,
                  const std::string& label) {
    const std::string path = "/entry/data/" + name + "_axis";
    file_.write(path, record_.axes.at(name), nexus_units);
    file_.set_attribute(path, "long_name", label);
    file_.write(path + "_edges", record_.axes.at(name + "_edges"), nexus_units);
  }

  const Record& record_;
  Draft draft_;
  NexusWriter file_;
  std::vector<std::string> names_;
  std::vector<std::uint8_t> is_good_;
};

}  // namespace

std::unique_ptr<CurveWriter> make_nxazint_writer(const OutputFile& output, const Record& record) {
  return std::make_unique<NxazintWriter>(output, record);
}

}  // namespace beamcl::azint
