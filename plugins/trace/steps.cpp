#include "trace/steps.hpp"

#include <algorithm>
#include <utility>

#include "physics/constants.hpp"

namespace beamcl::trace {
namespace {

using namespace beamline;

float finite_float(double value) {
  return static_cast<float>(std::clamp(value, -1e18, 1e18));
}

struct Packing {
  void set(StepKind kind, const Numbers& numbers, const Numbers& list = {}) const {
    step.kind = kind;
    std::ranges::transform(numbers, step.numbers.begin(), finite_float);
    step.list = static_cast<std::int32_t>(tables.size());
    step.list_size = static_cast<std::int32_t>(list.size());
    tables.insert(tables.end(), list.begin(), list.end());
  }

  static double kick_of(const Surface& surface) {
    return std::cos(surface.grazing_out) - std::cos(surface.grazing_in);
  }

  void operator()(const Aperture& own) const {
    set(StepKind::aperture, {own.low[0], own.low[1], own.high[0], own.high[1],
                             own.is_round ? 1.0 : 0, own.is_stop ? 1.0 : 0});
  }
  void operator()(const RefractiveLens& own) const {
    const Lens& lens = own.lens;
    set(StepKind::lens,
        {own.centre[0], own.centre[1], own.axes[0], own.axes[1], lens.radius, lens.aperture / 2,
         lens.web, lens.faces, lens.count, lens.is_circle ? 1.0 : 0},
        lens.figure_error);
  }
  void operator()(const ThinObject& own) const {
    set(StepKind::object,
        {own.offset[0], own.offset[1], own.pixel, static_cast<double>(own.columns)}, own.thickness);
  }
  void operator()(const IdealLens& own) const {
    set(StepKind::ideal_lens, {own.power[0], own.power[1]});
  }
  void operator()(const ZonePlate& own) const {
    set(StepKind::zone_plate,
        {1 / own.focal_length(kev), own.diameter / 2, own.stop_diameter / 2, own.thickness});
  }
  void operator()(const Mirror& own) const {
    set(StepKind::mirror,
        {own.xx, own.ss, own.sh, own.hh, own.is_toroid ? 1.0 : 0, own.curvatures[0],
         own.curvatures[1], own.pitch_error, own.roughness},
        own.heights);
  }
  void operator()(const Grating& own) const {
    set(StepKind::grating,
        {kick_of(own.surface), own.variation[0], own.variation[1], std::sqrt(own.efficiency)});
  }
  void operator()(const Crystal& own) const {
    const auto& [spacing, chi_0, chi_h] = own.reflection;
    const double bragg = metre_kev / (kev * (1 + own.surface.detuning)) / (2 * spacing),
                 sine = std::sin(own.planes_angle);
    set(StepKind::crystal,
        {kick_of(own.surface), 0, 0, bragg, bragg - sine, sine, std::cos(own.planes_angle),
         own.asymmetry_factor(), chi_0.real(), chi_0.imag(), chi_h.real(), chi_h.imag()});
  }

  Step& step;
  std::vector<float>& tables;
  double kev;
};

}  // namespace

DeviceSteps::DeviceSteps(const Setup& setup) : tables(1) {
  const Beamline& all = setup.beamline;
  std::map<const ConstantsTable*, std::int32_t> starts;
  double position = 0;
  for (const Element& element : all.elements) {
    const ConstantsTable* const table = setup.constants[steps.size()].get();
    Step& step = steps.emplace_back(Step{
        .drift = static_cast<float>(element.position - std::exchange(position, element.position))});
    if (table && starts.emplace(table, tables.size()).second) {
      for (const auto [delta, attenuation] : table->values)
        tables.insert(tables.end(), {static_cast<float>(delta), static_cast<float>(attenuation)});
    }
    if (table) step.constants = starts.at(table);
    if (const Surface* const own = element.surface()) {
      step.deflection = static_cast<std::int32_t>(own->deflection);
      std::ranges::transform(Numbers{own->width / 2, own->length / 2, std::cos(own->grazing_in),
                                     std::sin(own->grazing_in), std::cos(own->grazing_out),
                                     std::sin(own->grazing_out), own->detuning},
                             step.surface.begin(), finite_float);
    }
    std::visit(Packing{step, tables, all.source.spectrum.kev}, element.kind);
  }
  steps.push_back({.drift = static_cast<float>(all.screen - position)});
}

}  // namespace beamcl::trace
