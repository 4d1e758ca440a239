// Curves and cakes as NXazint1d and NXazint2d. docs/diffraction/azint.md describes the layout.
#include <fmt/chrono.h>

#include "azint/files/files.hpp"
#include "base/elements.hpp"

namespace beamcl::azint {
namespace {

// Empty for the units that NXazint does not have.
std::string nexus_name_of(const Unit& unit) {
  if (unit.quantity == Quantity::two_theta) return "2theta";
  return unit.quantity == Quantity::q ? "q" : "";
}

class NxazintWriter : public CurveWriter {
 public:
  NxazintWriter(const OutputFile& output, const Record& record)
      : record_(record), draft_(output), file_(draft_, "azint", nxazint_format_version, "data") {
    const Options& options = record.options;
    const std::string radial = nexus_name_of(options.unit());
    if (!radial.empty())
      file_.write("/entry/definition", options.is_cake() ? "NXazint2d" : "NXazint1d");
    file_.write("/entry/solid_angle_applied", record.has_solid_angle);
    file_.write("/entry/polarization_applied", options.polarization.has_value());
    file_.write("/entry/normalization_applied", true);
    file_.write("/entry/monitor_applied", !record.monitor.empty());
    write_instrument();

    file_.add_class("/entry/data", "NXdata");
    file_.set_attribute("/entry/data", "signal", "I");
    file_.set_attribute("/entry/data", "interpretation", options.is_cake() ? "image" : "spectrum");
    write_axis("radial", options.unit().nexus_units, radial.empty() ? options.unit().label : radial,
               (radial.empty() ? options.unit().label : radial) + " bin edges");
    if (options.is_cake()) {
      axes_.insert(axes_.begin(), "azimuthal_axis");
      const Unit& unit = options.unit();
      unit.is_component()
          ? write_axis("azimuthal", unit.nexus_units, unit.second_label(),
                       unit.second_label() + " bin edges")
          : write_axis("azimuthal", "degrees", "azimuthal bin center", "azimuthal bin edges");
    }
    std::vector<std::string> axes = axes_;
    axes.insert(axes.begin(), ".");
    file_.set_text_list("/entry/data", "axes", axes);
    if (options.pixel_maps) {
      file_.add_class("/entry/pixels", "NXcollection");
      for (const std::string name : {"radial", "azimuthal", "normalization"})
        file_.write("/entry/pixels/" + name, record.axes.at("pixel_" + name));
    }
    file_.add_class("/entry/frames", "NXcollection");
  }

  void append(const Arrays& arrays, const std::vector<std::string>& names,
              const std::vector<std::string>& faults) override {
    for (const auto& [name, rows] : arrays) {
      file_.append("/entry/data/" + curve_datasets().at(name), rows,
                   name == "count" ? "pixels" : "arbitrary units");
      curve_shapes_[curve_datasets().at(name)].assign(rows.shape().begin() + 1, rows.shape().end());
    }
    has_errors_ = arrays.contains("sigma");
    for (std::size_t row = 0; row < names.size(); ++row) {
      if (faults[row].empty())
        add_to_norm(slice(arrays.at("normalization"), row), names_.size() + row);
    }
    names_.insert(names_.end(), names.begin(), names.end());
    for (const std::string& fault : faults) is_good_.push_back(fault.empty());
  }

  void replace(std::size_t first, const Arrays& arrays,
               const std::vector<std::string>& faults) override {
    for (const auto& [name, rows] : arrays)
      file_.replace_rows("/entry/data/" + curve_datasets().at(name), first, rows);
    for (std::size_t row = 0; row < faults.size(); ++row) {
      is_good_.at(first + row) = faults[row].empty();
      if (faults[row].empty()) add_to_norm(slice(arrays.at("normalization"), row), first + row);
    }
  }

  std::string finish(const Settings& figures) override {
    file_.set_attribute("/entry/data/I", "long_name", "intensity");
    if (has_errors_)
      file_.set_attribute("/entry/data/I_errors", "long_name", "estimated intensity error");
    write_norm();
    const Shape scan_shape = whole_numbers(record_.options.scan_shape, "scan_shape");
    if (!scan_shape.empty() && element_count(scan_shape) == names_.size())
      write_map(file_, scan_shape, record_.metadata, axes_, curve_shapes_);
    if (!record_.monitor.empty()) {
      file_.add_class("/entry/monitor", "NXmonitor");
      file_.write("/entry/monitor/data",
                  rows_of(to_array(record_.monitor, {record_.monitor.size()}),
                          {0, record_.is_merged ? record_.monitor.size() : names_.size()}));
    }
    file_.write("/entry/frames/source", names_);
    file_.write("/entry/frames/is_good", to_array(is_good_, {is_good_.size()}));
    write_reduction();
    file_.add_process(record_.provenance, figures);
    file_.close();
    return draft_.publish(record_.provenance.placing);
  }

 private:
  // The definition requires every field; what is not known stays empty, or NaN.
  void write_instrument() {
    const std::string group = "/entry/instrument";
    const double wavelength = record_.options.wavelength.value_or(NAN);
    file_.add_class(group, "NXinstrument");
    file_.write(group + "/name", "");
    file_.add_class(group + "/monochromator", "NXmonochromator");
    file_.write(group + "/monochromator/wavelength", wavelength * 1e10, "angstrom");
    file_.write(group + "/monochromator/energy", metre_kev / wavelength, "keV");
    file_.add_class(group + "/source", "NXsource");
    file_.write(group + "/source/name", "");
    file_.write(group + "/source/type", "unknown");
    file_.set_attribute(group + "/source/type", "custom", true);
    file_.write(group + "/source/probe", "x-ray");
  }

  void write_reduction() {
    const std::string group = "/entry/reduction";
    file_.add_class(group, "NXprocess");
    file_.write(group + "/program", "beamcl");
    file_.write(group + "/version", version());
    file_.write(group + "/date",
                fmt::format("{:%Y-%m-%dT%H:%M:%S}+00:00", fmt::gmtime(std::time(nullptr))));
    file_.write(group + "/reference",
                "Kieffer and Ashiotis, Proceedings of EuroSciPy 2014, arXiv:1412.6367");
    file_.add_class(group + "/input", "NXparameters");
    for (const auto& [name, value] : record_.provenance.settings)
      file_.write(fmt::format("{}/input/{}", group, name), value);
  }

  // The definition has one norm for all frames, without the monitor.
  void add_to_norm(const Array& of_frame, std::size_t frame) {
    const double monitor =
        record_.monitor.empty() || record_.is_merged ? 1 : record_.monitor.at(frame);
    if (!std::isnormal(monitor)) return;
    const auto values = of_frame.values<float>();
    norm_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) norm_[i] += values[i] / monitor;
    norm_shape_ = of_frame.shape();
    ++frames_in_norm_;
  }

  void write_norm() {
    if (norm_.empty()) return;
    for (double& value : norm_) value /= frames_in_norm_;
    file_.write("/entry/data/norm", to_array(norm_, norm_shape_).converted(DType::float32),
                "arbitrary units");
    file_.set_attribute("/entry/data/norm", "long_name",
                        fmt::format("{}number of pixels contributing to the corresponding bin",
                                    record_.options.is_cake() ? "" : "effective "));
  }

  void write_axis(const std::string& name, const std::string& nexus_units, const std::string& label,
                  const std::string& edges_label) {
    const std::string path = "/entry/data/" + name + "_axis";
    file_.write(path, record_.axes.at(name), nexus_units);
    file_.set_attribute(path, "long_name", label);
    file_.write(path + "_edges", record_.axes.at(name + "_edges"), nexus_units);
    file_.set_attribute(path + "_edges", "long_name", edges_label);
  }

  const Record& record_;
  Draft draft_;
  NexusWriter file_;
  // Those of one frame's curve or cake.
  std::vector<std::string> axes_{"radial_axis"};
  std::map<std::string, Shape> curve_shapes_;
  std::vector<std::string> names_;
  std::vector<std::uint8_t> is_good_;
  bool has_errors_ = false;
  Numbers norm_;
  Shape norm_shape_;
  double frames_in_norm_ = 0;
};

}  // namespace

const std::map<std::string, std::string>& curve_datasets() {
  static const std::map<std::string, std::string> datasets{{"intensity", "I"},
                                                           {"sigma", "I_errors"},
                                                           {"count", "count"},
                                                           {"normalization", "frame_norm"},
                                                           {"std", "std"}};
  return datasets;
}

std::unique_ptr<CurveWriter> make_nxazint_writer(const OutputFile& output, const Record& record) {
  return std::make_unique<NxazintWriter>(output, record);
}

}  // namespace beamcl::azint
