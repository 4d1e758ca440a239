// Init, Configure, Execute and Clean on arrays in memory: a point probe crosses an absorbing step.
#include <algorithm>
#include <beamcl/plugin.hpp>
#include <iostream>

int main() try {
  constexpr std::size_t count = 10;
  constexpr std::size_t side = 16;
  constexpr std::size_t centre = side / 2;
  beamcl::Array frames(beamcl::DType::float32, {count, side, side});
  beamcl::Array positions(beamcl::DType::float64, {count, 2});
  beamcl::Array probe(beamcl::DType::complex64, {side, side});
  probe.values<std::complex<float>>()[centre * side + centre] = side;
  for (std::size_t frame = 0; frame < count; ++frame) {
    positions.values<double>()[2 * frame + 1] = static_cast<double>(frame);
    const float transmission = frame < count / 2 ? 1 : 0.25;
    std::fill_n(&frames.values<float>()[frame * side * side], side * side, transmission);
  }

  beamcl::Plugin ptycho("ptycho");
  ptycho.init();
  ptycho.configure({{"iterations", 50}, {"fix_probe", true}},
                   {{"frames", frames}, {"positions", positions}, {"probe", probe}});
  const beamcl::Result result = ptycho.execute({{"frames", frames}});
  ptycho.clean();

  const beamcl::Array& object = result.arrays.at("object");
  const auto* line = &object.values<std::complex<float>>()[centre * object.shape()[1] + centre];
  const float ratio = std::abs(line[count - 1] / line[0]);
  const bool found = std::abs(ratio - 0.5) < 1e-3;
  std::cout << (found ? "found" : "missed") << " the step: amplitude ratio " << ratio << '\n';
  return found ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
