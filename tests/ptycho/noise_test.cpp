// What photon noise alone leaves of a fit.
#include "ptycho/data/counts.hpp"
#include "tests/support/support.hpp"

namespace beamcl::test {

TEST(PtychoNoise, TheRoughResidualIsThatOfPoissonsDraws) {
  constexpr int draws = 200;
  std::mt19937 random(1);
  for (const double brightest : {0.5, 30.0, 1e4}) {
    // Four decades, and a masked pixel.
    ptycho::Summary summary{.mean_frame = {0}, .are_photons = true};
    double misfit = 0, counts = 0;
    for (int pixel = 0; pixel < 4001; ++pixel) {
      const double mean = summary.mean_frame.emplace_back(brightest * std::pow(10, -1e-3 * pixel));
      std::poisson_distribution<int> photons(mean);
      for (int draw = 0; draw < draws; ++draw)
        misfit += std::pow(std::sqrt(mean) - std::sqrt(photons(random)), 2);
      counts += draws * mean;
    }
    EXPECT_NEAR(ptycho::rough_noise_residual(summary) / std::sqrt(misfit / counts), 1, 0.005)
        << brightest;
  }
}

}  // namespace beamcl::test
