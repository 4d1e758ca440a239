#include "base/elements.hpp"
#include "mri/engine.hpp"

namespace beamcl::mri {
namespace {

// ADMM is about quickest when its threshold is this part of the image's rms.
constexpr double usual_threshold = 0.35;
// Ranks agree whether to go on only this often, so a step has a single exchange.
constexpr std::size_t steps_between_votes = 5;

class Reconstruction final : public Algorithm {
 public:
  Reconstruction(const Runtime& runtime, Problem problem)
      : processes_(runtime.processes()), problem_(std::move(problem)) {
    const Devices& devices = runtime.devices();
    const double l2 = problem_.options.l2 / std::pow(problem_.sensitivity_scale, 2);
    if (devices.empty()) {
      engines_.push_back(make_gold_engine(problem_, l2));
      return;
    }
    const Range own = processes_.ranks_here(devices.size());
    const auto ranks = static_cast<std::size_t>(processes_.max(static_cast<double>(own.end())));
    for (std::size_t i = 0; i < own.count; ++i)
      engines_.push_back(make_device_engine(*devices[i], problem_, l2,
                                            even_part(problem_.coils, ranks, own.first + i)));
  }

  Result execute(const Arrays& data, const ProgressCallback& progress) override {
    const Array kspace =
        as_type(data.at("kspace"), DType::complex64).reshaped({problem_.coils, problem_.samples()});
    const double scale = scale_of(kspace, "kspace");
    Result result;
    processes_.run_ranks(engines_.size(), [&](Communicator& ranks) {
      Engine& engine = *engines_[ranks.thread()];
      engine.load(ranks, kspace, scale);
      Result own = solve(engine, ranks, scale, progress);
      if (problem_.estimates_sensitivities())
        own.arrays["sensitivities"] = joined_maps(ranks.gather(engine.own_sensitivities()));
      if (ranks.rank() != 0) return;
      own.arrays["image"] = in_given_units(engine.image(), scale);
      result = own;
    });
    return result;
  }

 private:
  Result solve(Engine& engine, Communicator& ranks, double scale,
               const ProgressCallback& progress) const {
    const Options& options = problem_.options;
    const std::size_t total = problem_.is_iterative() ? options.iterations : 1;
    const auto goes_on = [&](std::size_t done) {
      return !ranks.any(ranks.thread() == 0 && !progress({done, total}));
    };
    Result result{.figures = {{"coils", static_cast<std::int64_t>(problem_.coils)},
                              {"samples", static_cast<std::int64_t>(problem_.samples())}}};
    if (!problem_.is_iterative()) return result;

    const double gain = problem_.sensitivity_scale;
    AdmmSettings admm{options.tv / (scale * gain), 1, options.cg_steps};
    if (options.tv > 0) {
      const double typical = options.beta ? 0 : ranks.max(engine.typical_value());
      if (typical > 0) admm.penalty = admm.weight / (usual_threshold * typical);
      if (options.beta) admm.penalty = *options.beta / (gain * gain);
      result.figures["beta"] = admm.penalty * gain * gain;
    }
    engine.start(admm);
    const std::size_t stride = options.tv > 0 || ranks.size() == 1 ? 1 : steps_between_votes;
    std::size_t done = 0;
    for (; done < total && (done % stride != 0 || goes_on(done)); ++done) engine.iterate();
    result.cancelled = done < total || !goes_on(total);
    result.figures["iterations"] = static_cast<std::int64_t>(done);
    return result;
  }

  Array joined_maps(const std::vector<Array>& parts) const {
    if (parts.empty()) return {};
    Array maps(DType::complex64, problem_.stack_shape(problem_.coils));
    for (std::size_t rank = 0; rank < parts.size(); ++rank)
      copy_rows(parts[rank].data(), maps, even_part(problem_.coils, parts.size(), rank));
    return maps;
  }

  Array in_given_units(Array image, double scale) const {
    const auto values = image.values<std::complex<float>>();
    const auto factor = static_cast<float>(scale / problem_.sensitivity_scale);
    for (auto& value : values) value *= factor;
    if (!problem_.is_iterative() && problem_.sensitivities) {
      const auto maps = problem_.sensitivities->values<std::complex<float>>();
      std::vector<float> powers(values.size());
      for (std::size_t coil = 0; coil < problem_.coils; ++coil) {
        for (std::size_t i = 0; i < values.size(); ++i)
          powers[i] += std::norm(maps[coil * values.size() + i]);
      }
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] *= powers[i] > 1e-12F ? 1 / powers[i] : 0;
    }
    if (first_not_finite(image))
      fail<NumericalError>("the image is not finite; are the weights out of scale with the data?");
    return image;
  }

  const Communicator& processes_;
  Problem problem_;
  std::vector<std::unique_ptr<Engine>> engines_;
};

}  // namespace

std::unique_ptr<Algorithm> make_reconstruction(const Runtime& runtime, Problem problem) {
  return std::make_unique<Reconstruction>(runtime, std::move(problem));
}

}  // namespace beamcl::mri
