#include "fft/plans.hpp"

#include <climits>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "fft/axis_fft.hpp"
#include "fft/matrix_product.hpp"
#include "ops/linalg/convert.hpp"

namespace beamcl::fft {
namespace {

// A longer line is folded into a matrix, whose sides fit the quick kernels.
constexpr std::size_t longest_unfolded = 4096;

std::size_t elements_after(const Shape& shape, std::size_t axis) {
  return element_count({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
}

// The divisor of `number` with the least cost.
std::size_t best_divisor(std::size_t number, const std::function<double(std::size_t)>& cost) {
  std::size_t best = 1;
  for (std::size_t divisor = 1; divisor * divisor <= number; ++divisor) {
    if (number % divisor != 0) continue;
    for (const std::size_t each : {divisor, number / divisor})
      best = cost(each) < cost(best) ? each : best;
  }
  return best;
}

// Rows n = classes l + c of the first axis make class c, and a rank takes some classes. With as
// many classes as rows, that is a slab.
class SpreadPlan : public Plan {
 public:
  // As (own classes, period, inner).
  void upload(const Array& data) final {
    Array own = rows_of(data, own_);
    if (period_ > 1 && classes_ > 1) {
      own = Array(data.dtype(), {own_.count, period_, inner_});
      with_element_type(data.dtype(), [&]<class T>(T) {
        const T* const from = data.values<T>().data() + own_.first * inner_;
        T* const to = own.values<T>().data();
        parallel_pieces(period_, 16, [&](Range rows) {
          for (std::size_t c = 0; c < own_.count; ++c) {
            for (std::size_t row = rows.first; row < rows.end(); ++row)
              std::copy_n(from + (row * classes_ + c) * inner_, inner_,
                          to + (c * period_ + row) * inner_);
          }
        });
      });
    }
    device_.write(values(), problem_.as_complex(classes_ == 1 && own_.count == 1 ? data : own));
  }

  // On one rank, only a line is folded into classes.
  void take(const Buffer& data, DType dtype) final {
    const std::size_t size = element_count(problem_.shape);
    const std::size_t rows = classes_ > 1 ? period_ : 1;
    convert_rows(device_, {data, dtype, size / rows}, {0, rows}, values(), problem_.dtype,
                 rows > 1);
  }

 protected:
  // Where the data go.
  virtual const Buffer& values() const = 0;

  SpreadPlan(Device& device, const Problem& problem, std::size_t rank, std::size_t ranks,
             std::size_t classes)
      : device_(device),
        problem_(problem),
        rank_(rank),
        ranks_(ranks),
        classes_(classes),
        period_(problem.shape[0] / classes),
        inner_(elements_after(problem.shape, 0)),
        own_(part(classes, rank)) {}

  Range part(std::size_t count, std::size_t rank) const { return even_part(count, ranks_, rank); }

  Buffer allocate(std::size_t elements) const {
    if (elements > INT_MAX - 1024) {
      fail<DeviceMemoryError>("a device's share would be {} elements, more than 2^31; add devices",
                              elements);
    }
    return device_.allocate(elements * element_bytes(problem_.dtype));
  }

  // The FFT of each of its classes.
  std::vector<AxisFft> plan_classes() const {
    Shape shape = problem_.shape;
    shape[0] = period_;
    std::vector<AxisFft> axes;
    std::size_t outer = own_.count;
    for (std::size_t axis = 0; axis < shape.size(); outer *= shape[axis++])
      axes.emplace_back(device_, problem_, outer, shape[axis], elements_after(shape, axis));
    return axes;
  }

  // The one-shuffle ring: each rank's classes pass every rank once, and always the same way round.
  // They travel on while `add` works on them.
  void pass_round(Communicator& ranks, const Buffer& values, std::size_t class_size,
                  const std::function<void(Range classes)>& add) const {
    Array travelling =
        ranks_ > 1 ? device_.read(values, problem_.dtype, {own_.count * class_size}) : Array();
    for (std::size_t step = 0; step < ranks_; ++step) {
      if (step > 0) device_.write(values, travelling = ranks.receive((rank_ + 1) % ranks_));
      if (step + 1 < ranks_) ranks.send((rank_ + ranks_ - 1) % ranks_, travelling);
      add(part(classes_, (rank_ + step) % ranks_));
      check(clFlush(device_.queue()), "start kernels");
    }
  }

  Device& device_;
  const Problem& problem_;
  std::size_t rank_;
  std::size_t ranks_;
  std::size_t classes_;
  std::size_t period_;
  std::size_t inner_;
  Range own_;
};

// Local transforms, one all-to-all, and transforms across the classes. A line takes twiddle factors
// between the two.
class TransposePlan final : public SpreadPlan {
 public:
  TransposePlan(Device& device, const Problem& problem, std::size_t rank, std::size_t ranks)
      : SpreadPlan(device, problem, rank, ranks, class_count(problem.shape, ranks)),
        width_(period_ * inner_),
        columns_(part(width_, rank)),
        values_(allocate(std::max(own_.count * width_, classes_ * columns_.count))),
        local_(plan_classes()),
        across_(device, problem, 1, classes_, columns_.count, period_ > 1 ? problem.shape[0] : 0,
                columns_.first) {}

  void begin() override {
    for (AxisFft& axis : local_) axis(values_);
  }

  void exchange(Communicator& ranks) override {
    if (ranks_ == 1) return across_(values_);
    const Array slab = device_.read(values_, problem_.dtype, {own_.count, width_});
    std::vector<Array> parts;
    while (parts.size() < ranks_) parts.push_back(cut_columns(slab, part(width_, parts.size())));
    parts = ranks.all_to_all(parts);
    std::size_t offset = 0;
    for (const Array& rows : parts) {
      device_.write(values_, rows, offset);
      offset += rows.bytes();
    }
    across_(values_);
  }

  const Buffer& values() const override { return values_; }
  const Buffer& result() const override { return values_; }
  Block block_of(std::size_t rank) const override {
    return {{0, classes_}, part(width_, rank), width_};
  }

 private:
  static std::size_t class_count(const Shape& shape, std::size_t ranks) {
    if (elements_after(shape, 0) > 1) return shape[0];
    if (ranks == 1 && shape[0] <= longest_unfolded) return 1;
    return best_divisor(shape[0], [&](std::size_t classes) {
      return static_cast<double>(std::max(classes, shape[0] / classes));
    });
  }

  std::size_t width_;
  Range columns_;
  Buffer values_;
  std::vector<AxisFft> local_;
  AxisFft across_;
};

// X[k] = sum over classes c of exp(-2 pi i c k / N) FFT(class c)[k mod period]
class RingPlan final : public SpreadPlan {
 public:
  RingPlan(Device& device, const Problem& problem, std::size_t rank, std::size_t ranks)
      : SpreadPlan(device, problem, rank, ranks, class_count(problem.shape[0], ranks)),
        values_(allocate(part(classes_, 0).count * period_ * inner_)),
        sums_(allocate(part(problem.shape[0], rank).count * inner_)),
        local_(plan_classes()),
        program_(MatrixProduct::build(device, problem)),
        phases_(device, program_, problem, 0, part(problem.shape[0], rank)) {}

  void begin() override {
    for (AxisFft& axis : local_) axis(values_);
    device_.zero(sums_);
  }

  void exchange(Communicator& ranks) override {
    pass_round(ranks, values_, period_ * inner_, [&](Range classes) {
      phases_.add_classes(values_, classes, period_, inner_, sums_);
    });
  }

  const Buffer& values() const override { return values_; }
  const Buffer& result() const override { return sums_; }
  Block block_of(std::size_t rank) const override {
    return {part(problem_.shape[0], rank), {0, inner_}, inner_};
  }

 private:
  // More classes share out more evenly, but each adds a term to every result.
  static std::size_t class_count(std::size_t length, std::size_t ranks) {
    return best_divisor(length, [&](std::size_t classes) {
      const std::size_t busiest = ceil_div(classes, ranks) * (length / classes);
      return static_cast<double>(16 * busiest + classes * ceil_div(length, ranks));
    });
  }

  Buffer values_;
  Buffer sums_;
  std::vector<AxisFft> local_;
  Program program_;
  MatrixProduct phases_;
};

// Matrix products: the later axes on each slab, and the first on the ring.
class MatrixPlan final : public SpreadPlan {
 public:
  MatrixPlan(Device& device, const Problem& problem, std::size_t rank, std::size_t ranks)
      : SpreadPlan(device, problem, rank, ranks, problem.shape[0]),
        width_(elements_after(problem.result_shape, 0)),
        program_(MatrixProduct::build(device, problem)) {
    const Shape& results = problem.result_shape;
    std::size_t widest = 1;
    for (std::size_t axis = 0; axis < results.size(); ++axis) {
      products_.emplace_back(device, program_, problem, axis,
                             axis == 0 ? part(results[0], rank) : Range{0, results[axis]});
      if (axis > 0) widest *= std::max(results[axis], problem.shape[axis]);
    }
    const std::size_t rows = part(std::max(classes_, results[0]), 0).count;
    values_ = allocate(rows * widest);
    sums_ = allocate(rows * widest);
  }

  void begin() override {
    std::size_t outer = own_.count;
    for (std::size_t axis = 1; axis < products_.size(); outer *= problem_.result_shape[axis++]) {
      device_.zero(sums_);
      products_[axis].add(values_, outer, {0, problem_.shape[axis]},
                          elements_after(problem_.shape, axis), sums_);
      std::swap(values_, sums_);
    }
    device_.zero(sums_);
  }

  void exchange(Communicator& ranks) override {
    pass_round(ranks, values_, width_,
               [&](Range rows) { products_[0].add(values_, 1, rows, width_, sums_); });
  }

  const Buffer& values() const override { return values_; }
  const Buffer& result() const override { return sums_; }
  Block block_of(std::size_t rank) const override {
    return {part(problem_.result_shape[0], rank), {0, width_}, width_};
  }

 private:
  std::size_t width_;
  Program program_;
  std::vector<MatrixProduct> products_;
  Buffer values_;
  Buffer sums_;
};

}  // namespace

std::unique_ptr<Plan> make_plan(Device& device, const Problem& problem, std::size_t rank,
                                std::size_t ranks) {
  if (problem.options.method == Options::Method::dft)
    return std::make_unique<MatrixPlan>(device, problem, rank, ranks);
  if (problem.options.exchange == Options::Exchange::ring)
    return std::make_unique<RingPlan>(device, problem, rank, ranks);
  return std::make_unique<TransposePlan>(device, problem, rank, ranks);
}

}  // namespace beamcl::fft
