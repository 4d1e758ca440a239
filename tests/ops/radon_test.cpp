#include <numeric>

#include "ops/radon/radon_fourier.hpp"
#include "tests/support/support.hpp"

namespace beamcl {
namespace {

struct RadonCase {
  RadonCase(std::size_t columns, std::size_t size, std::size_t count, double slope)
      : geometry{test::random_reals(53, 1), columns, size},
        centres{0.43 * static_cast<double>(columns)},
        sinograms(to_array(test::random_reals(count * 53 * columns, 2), {count, 53, columns})
                      .converted(DType::float32)),
        slices(to_array(test::random_reals(count * size * size, 3), {count, size, size})
                   .converted(DType::float32)) {
    for (double& angle : geometry.angles) angle *= 3;
    for (std::size_t i = 0; i < count; ++i)
      centres.of_slices.push_back(centres.common + slope * static_cast<double>(i));
  }

  std::size_t count() const { return centres.of_slices.size(); }

  template <class Apply>
  std::vector<float> run(const Array& input, const Array& like, const Apply& apply) const {
    const Buffer output = device->allocate_copy(like);
    apply(device->allocate_copy(input), output, Range{0, count()});
    std::vector<float> values(like.size());
    device->read(output, values);
    return values;
  }

  std::vector<float> expect_back_projection(BackProjector& projector, const ViewFilter& filter,
                                            ViewInterpolation interpolation) const {
    projector.set_centres(centres);
    auto found = run(sinograms, slices, std::bind_front(&BackProjector::back_project, &projector));
    std::vector<double> expected;
    for (std::size_t i = 0; i < count(); ++i) {
      std::ranges::copy(
          back_project_gold(geometry, filter, interpolation, centres.common, centres.of_slices[i],
                            to_vector<double>(slice(sinograms, i))),
          std::back_inserter(expected));
    }
    EXPECT_LT(test::relative_error(found, expected), 2e-5);
    return found;
  }

  std::unique_ptr<Device> device = test::open_device();
  RadonGeometry geometry;
  Centres centres;
  Array sinograms;
  Array slices;
};

void expect_fourier_pair_matches(const RadonCase& job) {
  const ViewFilter none = ViewFilter::none(job.geometry);
  FourierRadon radon(*job.device, job.geometry, none, job.count(), 1e-5, NufftDesign::Types::both);
  const auto back = job.expect_back_projection(radon, none, ViewInterpolation::band_limited);
  const auto forth =
      job.run(job.slices, job.sinograms, std::bind_front(&FourierRadon::project, &radon));
  std::vector<double> expected;
  for (std::size_t i = 0; i < job.count(); ++i) {
    std::ranges::copy(project_gold(job.geometry, job.centres.of_slices[i],
                                   to_vector<double>(slice(job.slices, i))),
                      std::back_inserter(expected));
  }
  EXPECT_LT(test::relative_error(forth, expected), 2e-5);

  const auto dot = [](const std::vector<float>& a, const std::vector<float>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto image = to_vector<float>(job.slices);
  EXPECT_NEAR(dot(back, image), dot(forth, to_vector<float>(job.sinograms)),
              2e-7 * std::sqrt(dot(back, back) * dot(image, image)));
}

void expect_direct_matches(const RadonCase& job, bool edge_padding) {
  ViewFilter filter =
      ViewFilter::ramp(job.geometry, RampWindow::shepp_logan, test::random_reals(53, 4));
  filter.edge_padding = edge_padding;
  job.expect_back_projection(
      *make_direct_back_projector(*job.device, job.geometry, filter, job.count()), filter,
      ViewInterpolation::linear);
}

void expect_radon_matches() {
  for (const RadonCase& job : {RadonCase(61, 62, 5, 0), RadonCase(50, 61, 19, 0.3)}) {
    expect_fourier_pair_matches(job);
    expect_direct_matches(job, job.count() == 5);
  }
}

TEST(Radon, MatchesGoldAndIsAdjoint) {
  expect_radon_matches();
}

TEST(Radon, MatchesGoldAndIsAdjointOnASmallGpu) {
  const ScopedDeviceLimits limits(test::as_small_gpu);
  expect_radon_matches();
}

}  // namespace
}  // namespace beamcl
