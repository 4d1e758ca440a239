#include "base/elements.hpp"
#include "fresnel2d/algorithms.hpp"
#include "fresnel2d/fast_sum.hpp"
#include "ops/optics/wave_sum_runner.hpp"
#include "ranks/communicator.hpp"

namespace beamcl::fresnel2d {
namespace {

// Along each axis, for the check of the fast method.
constexpr std::size_t sampled_lines = 16;

Numbers places_at(const Numbers& places, const std::vector<std::size_t>& indices) {
  Numbers some;
  for (const std::size_t index : indices) some.push_back(places[index]);
  return some;
}

// Some rows of the image.
class Band : public DeviceWaveSum {
 public:
  Band(Device& device, const Problem& problem, Range rows)
      : problem_(problem),
        rows_(rows),
        z_(&problem.z[rows.first], problem.z.data() + rows.end()),
        rays_(device, problem),
        totals_(device, rays_.precision, {rows.count, problem.x.size(), 3}) {}

  Device& device() const override { return rays_.device; }
  const WavePrecision& precision() const override { return rays_.precision; }

  double direct_seconds() const override {
    return static_cast<double>(problem_.rays.size() * pixels()) /
           precision().pairs_per_second(device()) / (is_separable(problem_) ? 3 : 1);
  }

  std::optional<FastPlan> plan_fast() override {
    expansion_ = expand_curvature(problem_, z_);
    if (!expansion_) return std::nullopt;
    const auto transforms = static_cast<double>(3 * expansion_->terms() * problem_.groups.size());
    const double check = direct_seconds() * 1024 / static_cast<double>(pixels());
    const double sorting = 3e-8 * static_cast<double>(problem_.rays.size());
    return FastPlan{
        expansion_->terms(),
        sorting + check + transforms * transform_seconds(device(), problem_.rays.size(), pixels())};
  }

  void prepare_direct() override { direct_.emplace(rays_, problem_.x, z_, is_separable(problem_)); }

  void prepare_fast() override {
    fast_.emplace(rays_, z_, expansion_.value());
    sample_.emplace(rays_, places_at(problem_.x, sample_columns_), places_at(z_, sample_rows_),
                    is_separable(problem_));
    sample_totals_.emplace(device(), precision(),
                           Shape{sample_rows_.size(), sample_columns_.size(), 3});
  }

  void drop_fast() override {
    fast_.reset();
    sample_.reset();
  }

  void clear() override { totals_.clear(); }
  void add_sources(Range sources) override { direct_.value().add(sources, totals_); }
  void add_term(std::size_t term, Range all) override {
    fast_.value().add_term(term, all, totals_);
  }
  double read(std::span<Complex> field) override {
    return totals_.read(field.subspan(index_of(0, 0), 3 * pixels()), rays_.scale);
  }

  double sampled_error(Range all, std::span<const Complex> field) override {
    WaveTotals& totals = sample_totals_.value();
    totals.clear();
    sample_.value().add(all, totals);
    std::vector<Complex> errors(element_count(totals.shape()));
    totals.read(errors, rays_.scale);
    auto error = errors.begin();
    for (const std::size_t row : sample_rows_) {
      for (const std::size_t column : sample_columns_) {
        for (const Complex& value : field.subspan(index_of(row, column), 3)) *error++ -= value;
      }
    }
    return peak_of(errors);
  }

 private:
  std::size_t pixels() const { return rows_.count * problem_.x.size(); }
  std::size_t index_of(std::size_t row, std::size_t column) const {
    return 3 * ((rows_.first + row) * problem_.x.size() + column);
  }

  const Problem& problem_;
  Range rows_;
  Numbers z_;
  DeviceRays rays_;
  WaveTotals totals_;
  std::optional<DirectSum> direct_;
  std::optional<ChebyshevExpansion> expansion_;
  std::optional<FastSum> fast_;
  std::vector<std::size_t> sample_columns_ = sample_of(problem_.x.size(), sampled_lines);
  std::vector<std::size_t> sample_rows_ = sample_of(rows_.count, sampled_lines);
  std::optional<DirectSum> sample_;
  std::optional<WaveTotals> sample_totals_;
};

WaveSumRunner::Shares make_bands(const Devices& devices, const Problem& problem) {
  WaveSumRunner::Shares bands;
  const auto rows = share_by_speed(devices, problem.z.size());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (rows[i].count > 0) bands.push_back(std::make_unique<Band>(*devices[i], problem, rows[i]));
  }
  return bands;
}

// Processes take every n-th row. Each then sees about the image's peak, which its tolerance is a
// share of. One that is left without a row repeats the last.
std::vector<std::size_t> rows_of_process(std::size_t process, std::size_t processes,
                                         std::size_t rows) {
  std::vector<std::size_t> own{std::min(process, rows - 1)};
  while (own.back() + processes < rows) own.push_back(own.back() + processes);
  return own;
}

Problem own_part(Problem problem, const Communicator& processes) {
  problem.z =
      places_at(problem.z, rows_of_process(processes.rank(), processes.size(), problem.z.size()));
  return problem;
}

// On the first process.
Array joined_fields(const Array& own, std::size_t rows, const Communicator& processes) {
  const std::vector<Array> parts = processes.gather(own);
  if (processes.size() == 1) return own;
  Shape shape = own.shape();
  shape[1] = rows;
  Array whole(own.dtype(), shape);
  for (std::size_t process = 0; process < parts.size(); ++process) {
    const std::vector<std::size_t> theirs = rows_of_process(process, parts.size(), rows);
    for (std::size_t group = 0; group < shape[0]; ++group) {
      Array image = slice(whole, group);
      for (std::size_t i = 0; i < theirs.size(); ++i)
        copy_rows(slice(slice(parts[process], group), i).data(), image, {theirs[i], 1});
    }
  }
  return whole;
}

class Propagation : public Algorithm {
 public:
  Propagation(const Runtime& runtime, Problem problem)
      : processes_(runtime.processes()),
        whole_(std::move(problem)),
        problem_(own_part(whole_, processes_)),
        choice_(make_bands(runtime.devices(), problem_), problem_.options.method, runtime.log()) {}

  Result execute(const Arrays& /*data*/, const ProgressCallback& progress) override {
    Array fields(DType::complex128,
                 {problem_.groups.size(), problem_.z.size(), problem_.x.size(), 3});
    choice_.take_figures("rays");
    double peak = 0;
    bool going = progress({0, problem_.rays.size()});
    for (std::size_t i = 0; i < problem_.groups.size() && going; ++i) {
      const Range group = problem_.groups[i];
      if (group.count == 0) continue;
      going = choice_.sum(group, problem_.pixels(), slice(fields, i).values<Complex>(),
                          [&](std::size_t done) {
                            return progress({group.first + done, problem_.rays.size()});
                          });
      peak = std::max(peak, choice_.peak());
    }
    peak = processes_.max(peak);
    going = !processes_.any(!going);
    fields = joined_fields(fields, whole_.z.size(), processes_);
    if (!processes_.is_first_process()) return {};
    if (going) choice_.warn_of_rounding(whole_.rays.extent().sizes, peak);
    // The processes will have stopped at different rays.
    const bool is_void = !going && processes_.size() > 1;
    Result result = whole_.result(is_void ? Array(fields.dtype(), fields.shape()) : fields);
    if (is_void) result.figures["rays_summed"] = std::int64_t{0};
    result.figures.merge(choice_.take_figures("rays"));
    result.cancelled = !going;
    return result;
  }

 private:
  const Communicator& processes_;
  Problem whole_;
  Problem problem_;
  WaveSumRunner choice_;
};

}  // namespace

std::unique_ptr<Algorithm> make_propagation(const Runtime& runtime, Problem problem) {
  return std::make_unique<Propagation>(runtime, std::move(problem));
}

}  // namespace beamcl::fresnel2d
