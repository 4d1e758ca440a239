#include "nufft/transform.hpp"

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "device/transfer/threaded_batches.hpp"

namespace beamcl::nufft {
namespace {

Array as_vectors(const Problem& problem, const Data& data, DType dtype) {
  const Array given = data.as_arrays().at("data");
  const Array vectors = given.dtype() == dtype ? given : given.converted(dtype);
  if (const auto bad = first_not_finite(vectors)) {
    fail<DataError>("data: element {} is not a finite {}", *bad, dtype_name(dtype));
  }
  return vectors.reshaped({problem.design.batch, problem.data_size()});
}

class Transform : public Computation {
 public:
  explicit Transform(Problem problem) : problem_(std::move(problem)) {}

  // The other type, with the other sign in its exponent.
  std::pair<Settings, Data> adjoint_setup(const Settings& settings) const final {
    const NufftDesign& design = problem_.design;
    const Shape& modes = design.modes.shape;
    const bool is_plus = (design.modes.sign > 0) != problem_.is_type1();
    return {changed(settings, {{"type", std::int64_t{problem_.is_type1() ? 2 : 1}},
                               {"shape", Numbers(modes.begin(), modes.end())},
                               {"sign", is_plus ? "plus" : "minus"}}),
            {{{"points", problem_.points}, {"data", Array(design.dtype, problem_.result_shape)}}}};
  }

 protected:
  Problem problem_;
};

class DirectSums final : public Transform {
 public:
  using Transform::Transform;

  Result execute(const Data& data, const Execution& execution) override {
    const NufftDesign& design = problem_.design;
    const Array vectors = as_vectors(problem_, data, DType::complex128);
    Array all(DType::complex128, problem_.result_shape);
    bool going = execution.progress({0, design.batch});
    for (std::size_t i = 0; i < design.batch && going; ++i) {
      const auto sums = (problem_.is_type1() ? direct_type1 : direct_type2)(
          design.modes, problem_.points.values<double>(), slice(vectors, i).values<Complex>());
      std::ranges::copy(sums, all.values<Complex>().data() + i * sums.size());
      going = execution.progress({i + 1, design.batch});
    }
    return {{{"transformed", all}}, {{"tolerance", design.tolerance}}, !going};
  }
};

// As many vectors as fill a GPU; more would only leave its cache.
std::size_t vectors_at_once(const Devices& devices, const Problem& problem) {
  const Shape& modes = problem.design.modes.shape;
  const std::size_t bytes = element_bytes(problem.design.dtype) *
                            ((element_count(modes) << modes.size()) + problem.point_count() + 1024);
  std::size_t room = std::size_t{256} << 20;
  for (const auto& device : devices) room = std::min<std::size_t>(room, device->free_memory() / 32);
  const std::size_t own = ceil_div(problem.design.batch, devices.size());
  return std::clamp<std::size_t>(room / bytes / 2 * 2, 1, std::min<std::size_t>(own, 4096));
}

class OnDevices final : public Transform {
 public:
  OnDevices(const Devices& devices, Problem problem)
      : Transform(std::move(problem)),
        first_device_(*devices[0]),
        batch_(vectors_at_once(devices, problem_)) {
    NufftDesign design = problem_.design;
    design.batch = batch_;
    for (std::size_t i = 0; i < std::min(devices.size(), problem_.design.batch); ++i) {
      plans_.emplace_back(*devices[i], design, problem_.points.values<double>());
    }
    const std::size_t bytes = element_bytes(design.dtype);
    conveyor_.emplace(devices, ThreadedBatches::Load{problem_.design.batch, design.batch,
                                                     problem_.data_size() * bytes,
                                                     problem_.result_size() * bytes});
  }

  Result execute(const Data& data, const Execution& execution) override {
    const NufftDesign& design = problem_.design;
    const Array vectors = as_vectors(problem_, data, design.dtype);
    Array all(design.dtype, {design.batch, problem_.result_size()});
    const auto outcome = conveyor_->run(
        {.fill = [&](Range part, void* input) { copy_rows(vectors, part, input); },
         .compute = std::bind_front(&OnDevices::compute, this),
         .drain = [&](Range part, const void* output) { copy_rows(output, all, part); },
         .go_on =
             [&](std::size_t done) {
               return execution.progress({done, design.batch});
             }});
    return {{{"transformed", all.reshaped(problem_.result_shape)}}, figures(), outcome.cancelled};
  }

  std::optional<DeviceStep> device_step() override {
    const ItemBatches vectors{
        problem_.design.batch,  batch_,
        problem_.design.dtype,  problem_.data_size(),
        problem_.result_size(), std::bind_front(&OnDevices::compute, this, 0)};
    return vectors.as_step(first_device_, problem_.result_shape, figures());
  }

 private:
  void compute(std::size_t device, Range part, const Buffer& input, const Buffer& output) {
    Nufft& plan = plans_[device];
    problem_.is_type1() ? plan.type1(input, output, part.count)
                        : plan.type2(input, output, part.count);
  }

  Settings figures() const {
    const GridLayout& grid = plans_[0].grid();
    return {{"tolerance", problem_.design.tolerance},
            {"expected_error", plans_[0].expected_error()},
            {"grid", Numbers(grid.shape.begin(), grid.shape.end())},
            {"window_width", static_cast<std::int64_t>(grid.window.width())}};
  }

  Device& first_device_;
  std::size_t batch_;
  std::vector<Nufft> plans_;
  std::optional<ThreadedBatches> conveyor_;
};

}  // namespace

std::unique_ptr<Computation> make_transform(const Devices& devices, Problem problem) {
  if (devices.empty()) return std::make_unique<DirectSums>(std::move(problem));
  return std::make_unique<OnDevices>(devices, std::move(problem));
}

}  // namespace beamcl::nufft
