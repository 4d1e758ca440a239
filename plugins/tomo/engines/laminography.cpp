#include "tomo/engines/laminography.hpp"

#include <numbers>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "kernels/tomo/tomo_filter_lines.cl.hpp"
#include "kernels/tomo/tomo_lamino.cl.hpp"
#include "ops/fft/host_fft.hpp"
#include "ops/fft/line_transform.hpp"
#include "physics/constants.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t slices_in_an_item = 8;
constexpr std::size_t views_at_once = 32;
constexpr std::size_t most_slab_bytes = std::size_t{2} << 30;

struct Leaning {
  explicit Leaning(const Problem& problem)
      : size(problem.slice_size(0)),
        cosine(std::cos(problem.options.lamino_angle / degrees_per_radian)),
        sine(std::sin(problem.options.lamino_angle / degrees_per_radian)),
        middle_row(static_cast<double>(problem.frame[0] - 1) / 2) {}

  // Where the axis crosses a slice.
  double row_of(std::size_t slice) const {
    return middle_row + (static_cast<double>(slice) - middle_row) * cosine;
  }

  std::size_t size;
  double cosine;
  double sine;
  double middle_row;
};

class GoldLaminography final : public Laminography {
 public:
  explicit GoldLaminography(const Problem& problem)
      : problem_(problem), lean_(problem), filter_(problem.filter(lean_.size)) {}

  std::size_t slab() const override { return 64; }

  std::optional<Array> operator()(const FrameSource& views, double centre, Range slices,
                                  const std::function<bool()>& go_on) override {
    const std::size_t size = lean_.size;
    const double middle = static_cast<double>(size - 1) / 2;
    Numbers volume(slices.count * size * size);
    for (std::size_t view = 0; view < problem_.views(); ++view) {
      if (!go_on()) return std::nullopt;
      const Numbers image = filtered(to_vector<double>(read_frame(views, view)));
      const double cosine = std::cos(problem_.angles[view]), sine = std::sin(problem_.angles[view]);
      parallel_each(slices.count * size, [&](std::size_t line) {
        for (std::size_t column = 0; column < size; ++column) {
          const double x = static_cast<double>(column) - middle,
                       y = static_cast<double>(line % size) - middle;
          const double v =
              lean_.row_of(slices.first + line / size) - (x * sine + y * cosine) * lean_.sine;
          volume[line * size + column] +=
              filter_.weights[view] * value_at(image, v, centre + x * cosine - y * sine);
        }
      });
    }
    return to_array(volume, {slices.count, size, size}).converted(DType::float32);
  }

 private:
  Numbers filtered(Numbers image) const {
    const std::size_t columns = problem_.columns(), length = problem_.geometry(lean_.size).padded();
    const HostFft fft({length});
    parallel_each(problem_.frame[0], [&](std::size_t number) {
      const auto row = std::span(image).subspan(number * columns, columns);
      std::vector<Complex> line(row.begin(), row.end());
      line.resize((columns + length + 1) / 2, row.back());
      line.resize(length, row.front());
      fft.forward(line);
      for (std::size_t k = 0; k < length; ++k) line[k] *= filter_.response[std::min(k, length - k)];
      fft.inverse(line);
      for (std::size_t u = 0; u < columns; ++u) row[u] = line[u].real();
    });
    return image;
  }

  // Linearly, with zeros beyond the detector.
  double value_at(const Numbers& image, double v, double u) const {
    double value = 0;
    for (const double row : {std::floor(v), std::floor(v) + 1}) {
      for (const double column : {std::floor(u), std::floor(u) + 1}) {
        if (std::min(row, column) < 0 || row >= static_cast<double>(problem_.frame[0]) ||
            column >= static_cast<double>(problem_.columns()))
          continue;
        value += (1 - std::abs(row - v)) * (1 - std::abs(column - u)) *
                 image[static_cast<std::size_t>(row) * problem_.columns() +
                       static_cast<std::size_t>(column)];
      }
    }
    return value;
  }

  const Problem& problem_;
  Leaning lean_;
  ViewFilter filter_;
};

// A slab of slices stays on the device while the views pass through.
class DeviceLaminography final : public Laminography {
 public:
  DeviceLaminography(Device& device, const Problem& problem, std::size_t most_slices)
      : device_(device),
        problem_(problem),
        lean_(problem),
        batch_(std::clamp<std::size_t>(
            device.fillable_memory() / 4 / (element_count(problem.frame) * sizeof(float)), 1,
            views_at_once)),
        views_(device.allocate((batch_ * element_count(problem.frame) + 1) * sizeof(float))),
        filter_(device, {.name = "filter_rows",
                         .kind = LineTransform::Kind::filter,
                         .length = problem.geometry(lean_.size).padded(),
                         .most_lines = batch_ * problem.frame[0],
                         .ends = {kernels::tomo_filter_lines}}),
        back_project_(
            Program(device, {{"SLICES", macro(slices_in_an_item)}}, {kernels::tomo_lamino})
                .kernel("back_project_leaning")) {
    const ViewFilter filter = problem.filter(lean_.size);
    responses_ =
        device.allocate_copy(std::vector<float>(filter.response.begin(), filter.response.end()));
    weights_ =
        device.allocate_copy(std::vector<float>(filter.weights.begin(), filter.weights.end()));
    std::vector<std::complex<float>> turns;
    for (const double angle : problem.angles) turns.emplace_back(std::polar(1.0, angle));
    turns_ = device.allocate_copy(turns);
    const std::size_t bytes = lean_.size * lean_.size * sizeof(float);
    const auto room = std::min<std::size_t>(
        {most_slab_bytes, device.fillable_memory(), device.info().max_allocation});
    slices_ = std::clamp<std::size_t>(room / bytes, 1, most_slices);
    slab_ = device.allocate(slices_ * bytes);
  }

  std::size_t slab() const override { return slices_; }

  std::optional<Array> operator()(const FrameSource& views, double centre, Range slices,
                                  const std::function<bool()>& go_on) override {
    const Range band = band_for(slices);
    const std::size_t columns = problem_.columns(), size = lean_.size;
    device_.zero(slab_);
    for (const Range some : pieces({0, problem_.views()}, batch_)) {
      if (!go_on()) return std::nullopt;
      device_.write_items(
          views_, some.count * band.count, views.row_bytes(),
          [&](Range lines, void* place) { read_lines(views, some.first, band, lines, place); });
      filter_(some.count * band.count, views_, responses_, weights_, some.first, band.count,
              columns);
      back_project_(Grid::covering(size * size, device_.group_size(256),
                                   ceil_div(slices.count, slices_in_an_item)),
                    views_, some.count, band.count, columns, turns_, some.first, centre,
                    lean_.row_of(slices.first) - static_cast<double>(band.first),
                    std::array{static_cast<float>(lean_.cosine), static_cast<float>(lean_.sine)},
                    size, slices.count, slab_);
    }
    return device_.read(slab_, DType::float32, {slices.count, size, size});
  }

 private:
  // The detector's rows that these slices land on.
  Range band_for(Range slices) const {
    const double reach =
        static_cast<double>(lean_.size) / std::numbers::sqrt2 * std::abs(lean_.sine) + 2;
    const auto first = static_cast<std::size_t>(std::max(lean_.row_of(slices.first) - reach, 0.0));
    return {first, std::min(static_cast<std::size_t>(lean_.row_of(slices.end()) + reach),
                            problem_.frame[0]) -
                       first};
  }

  static void read_lines(const FrameSource& views, std::size_t first_view, Range band, Range lines,
                         void* place) {
    for (std::size_t i = 0; i < lines.count; ++i) {
      const std::size_t line = lines.first + i;
      views.read_band({first_view + line / band.count, 1}, {band.first + line % band.count, 1},
                      static_cast<char*>(place) + i * views.row_bytes());
    }
  }

  Device& device_;
  const Problem& problem_;
  Leaning lean_;
  std::size_t batch_;
  std::size_t slices_ = 0;
  Buffer views_;
  LineTransform filter_;
  Kernel back_project_;
  Buffer responses_;
  Buffer weights_;
  Buffer turns_;
  Buffer slab_;
};

}  // namespace

std::unique_ptr<Laminography> make_laminography(Device* device, const Problem& problem,
                                                std::size_t most_slices) {
  if (!device) return std::make_unique<GoldLaminography>(problem);
  return std::make_unique<DeviceLaminography>(*device, problem, most_slices);
}

}  // namespace beamcl::tomo
