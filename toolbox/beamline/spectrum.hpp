// The energies of a source.
#pragma once

#include "beamline/table.hpp"
#include "physics/material.hpp"

namespace beamcl::beamline {

struct Spectrum {
  // Its energy is `ratio` times the mean. The weights add up to 1.
  struct Line {
    double ratio;
    double weight;
  };

  // Makes the lines those of a Gaussian spectrum, over `band_span` times its FWHM.
  void sample_band(std::size_t count);
  static constexpr double band_span = 3;

  double kev = 0;
  std::vector<Line> lines;
  double bandwidth = 0;
  bool is_flat = false;
  // 0 leaves it to the engine.
  std::size_t bandwidth_steps = 0;
};

void read_spectrum(Table& table, Spectrum& source);

// The light that an element must have constants for.
struct Light {
  const Spectrum& spectrum;
  // The mean energies of the runs.
  Numbers energies;
};

// A material's keys are read before its table is finished, and judged after that.
class MaterialKeys {
 public:
  // `key` is that of its name.
  MaterialKeys(Table& table, std::string key);

  bool are_given() const { return name_ || density_ || delta_ || attenuation_; }
  Material material(const Table& table, const Light& light) const;

 private:
  std::string key_;
  std::optional<std::string> name_;
  std::optional<double> density_;
  std::optional<double> delta_;
  std::optional<double> attenuation_;
};

}  // namespace beamcl::beamline
