#include "propagate1d/propagation.hpp"

#include <numeric>

#include "base/double_double.hpp"
#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "ops/optics/wave_sum_runner.hpp"
#include "propagate1d/sums.hpp"

namespace beamcl::propagate1d {
namespace {

constexpr std::size_t sampled_targets = 256;
constexpr std::size_t points_per_piece = 16384;

class TargetShare : public DeviceWaveSum {
 public:
  TargetShare(Device& device, const Problem& problem, Range range)
      : problem_(problem),
        range_(range),
        targets_(problem.targets.take(indices_in(range))),
        sources_(device, problem),
        totals_(device, sources_.precision, {1, range.count, 1}) {}

  void load(std::span<const Complex> values) {
    const auto value_of = [&](std::size_t i) { return values[i]; };
    precision().in_double
        ? device().write_each<Complex>(sources_.values, values.size(), value_of)
        : device().write_each<std::complex<float>>(sources_.values, values.size(), value_of);
  }

  Device& device() const override { return sources_.device; }
  const WavePrecision& precision() const override { return sources_.precision; }

  double direct_seconds() const override {
    return static_cast<double>(problem_.batch * problem_.sources.count() * range_.count) /
           precision().pairs_per_second(device()) * (problem_.is_planar ? 0.6 : 4);
  }

  std::optional<FastPlan> plan_fast() override {
    plan_ = FastSum::plan(problem_, targets_);
    if (!plan_) return std::nullopt;
    const std::size_t terms = plan_->expansion.terms();
    const double each =
        transform_seconds(device(), (problem_.sources.count() + range_.count) / 2, plan_->cells());
    return FastPlan{terms,
                    static_cast<double>(terms * problem_.batch) * each +
                        direct_seconds() * sampled_targets / static_cast<double>(range_.count)};
  }

  void prepare_direct() override { direct_.emplace(sources_, targets_); }

  void prepare_fast() override {
    fast_.emplace(sources_, targets_, plan_.value());
    // The errors are largest at the ends.
    sampled_ = sample_of(range_.count, sampled_targets - 2);
    const auto [left, right] = std::ranges::minmax_element(targets_.across);
    for (const auto end : {left, right}) sampled_.push_back(end - targets_.across.begin());
    sample_.emplace(sources_, targets_.take(sampled_));
    sample_totals_.emplace(device(), precision(), Shape{1, sampled_.size(), 1});
  }

  void drop_fast() override {
    fast_.reset();
    sample_.reset();
  }

  void clear() override { totals_.clear(); }
  void add_sources(Range sources) override { direct_.value().add(sources, totals_); }
  void add_term(std::size_t term, Range /*all*/) override { fast_.value().add_term(term, totals_); }
  double read(std::span<Complex> field) override {
    return totals_.read(field.subspan(range_.first, range_.count), 1);
  }

  double sampled_error(Range all, std::span<const Complex> field) override {
    WaveTotals& totals = sample_totals_.value();
    totals.clear();
    sample_.value().add(all, totals);
    std::vector<Complex> errors(sampled_.size());
    totals.read(errors, 1);
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] -= field[range_.first + sampled_[i]];
    return peak_of(errors);
  }

 private:
  const Problem& problem_;
  Range range_;
  PointSet targets_;
  DeviceSources sources_;
  WaveTotals totals_;
  std::optional<DirectSum> direct_;
  std::optional<FastSum::Plan> plan_;
  std::optional<FastSum> fast_;
  std::vector<std::size_t> sampled_;
  std::optional<DirectSum> sample_;
  std::optional<WaveTotals> sample_totals_;
};

class Propagation : public Algorithm {
 public:
  Propagation(const Devices& devices, Problem problem, const Log& log)
      : problem_(std::move(problem)) {
    if (devices.empty()) return;
    WaveSumRunner::Shares owned;
    const auto ranges = share_by_speed(devices, problem_.targets.count());
    for (std::size_t i = 0; i < devices.size(); ++i) {
      if (ranges[i].count == 0) continue;
      auto share = std::make_unique<TargetShare>(*devices[i], problem_, ranges[i]);
      shares_.push_back(share.get());
      owned.push_back(std::move(share));
    }
    choice_.emplace(std::move(owned), problem_.options.method, log);
  }

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    const std::size_t count = problem_.sources.count();
    if (const auto bad = first_not_finite(data.at("field")))
      fail<DataError>("field: element {} is not finite", *bad);
    const Array fields =
        as_type(data.at("field"), DType::complex128).reshaped({problem_.batch, count});
    Array all(DType::complex128, {problem_.batch, problem_.targets.count()});
    if (choice_) choice_->take_figures("sources");
    bool going = progress({0, fields.size()});
    for (std::size_t i = 0; i < problem_.batch && going; ++i) {
      going = propagate(slice(fields, i), slice(all, i).values<Complex>(), [&](std::size_t done) {
        return progress({i * count + done, fields.size()});
      });
    }
    Settings figures = choice_ ? choice_->take_figures("sources")
                               : Settings{{"method", "direct"}, {"precision", "double"}};
    figures["tolerance"] = problem_.options.tolerance;
    return {{{"propagated", all.reshaped(problem_.result_shape)}}, figures, !going};
  }

 private:
  bool propagate(const Array& field, std::span<Complex> result, const WaveSumRunner::GoOn& go_on) {
    const auto given = field.values<Complex>();
    // Near 1, for the range of floats.
    const double scale = std::max(peak_of(given) * widest_, 1e-300);
    const std::span values(weighted_);
    Numbers squares(ceil_div(values.size(), points_per_piece));
    parallel_pieces(values.size(), points_per_piece, [&](Range part) {
      double sum = 0;
      for (std::size_t i = part.first; i < part.end(); ++i) {
        values[i] = given[i] * (problem_.sources.factors[i] / scale);
        sum += values[i].real() * values[i].real() + values[i].imag() * values[i].imag();
      }
      squares[part.first / points_per_piece] = sum;
    });
    for (TargetShare* share : shares_) share->load(values);
    const bool going = choice_ ? choice_->sum({0, values.size()}, result.size(), result, go_on)
                               : sum_on_host(values, result, go_on);
    if (choice_ && going) {
      choice_->warn_of_rounding(
          {.root_sum_of_squares = std::sqrt(std::reduce(squares.begin(), squares.end()))},
          choice_->peak());
    }
    parallel_pieces(result.size(), points_per_piece, [&](Range part) {
      for (std::size_t i = part.first; i < part.end(); ++i)
        result[i] *= problem_.targets.factors[i] * scale;
    });
    return going;
  }

  // Gold.
  bool sum_on_host(std::span<const Complex> values, std::span<Complex> result,
                   const WaveSumRunner::GoOn& go_on) const {
    const PointSet& from = problem_.sources;
    const PointSet& to = problem_.targets;
    for (const Range some : pieces({0, values.size()}, ceil_div(10'000'000, result.size()))) {
      parallel_each(result.size(), [&](std::size_t target) {
        Complex sum;
        for (std::size_t i = some.first; i < some.end(); ++i) {
          const double depth = to.along[target] - from.along[i];
          sum += values[i] *
                 phasor({problem_.turns_between(to.across[target] - from.across[i], depth)}) /
                 std::sqrt(depth);
        }
        result[target] += sum;
      });
      if (!go_on(some.end())) return false;
    }
    return true;
  }

  Problem problem_;
  double widest_ = peak_of(problem_.sources.factors);
  std::vector<Complex> weighted_ = std::vector<Complex>(problem_.sources.count());
  std::vector<TargetShare*> shares_;
  std::optional<WaveSumRunner> choice_;
};

}  // namespace

std::unique_ptr<Algorithm> make_propagation(const Devices& devices, Problem problem,
                                            const Log& log) {
  return std::make_unique<Propagation>(devices, std::move(problem), log);
}

}  // namespace beamcl::propagate1d
