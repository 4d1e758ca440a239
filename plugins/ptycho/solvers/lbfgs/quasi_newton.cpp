#include "ptycho/solvers/lbfgs/quasi_newton.hpp"

#include <algorithm>
#include <numeric>

namespace beamcl::ptycho {
namespace {

// Of the scaled gradient, while no pair tells the curvature. Object and probe both move.
constexpr double first_step = 0.5;

}  // namespace

QuasiNewton::QuasiNewton(const Problem& problem, GradientEngine& engine,
                         const FrameUnknowns& frames, std::size_t pairs)
    : engine_(engine),
      frames_(frames),
      has_limits_(!problem.options.amplitude_range.empty()),
      pairs_(pairs),
      frame_parts_(vectors::first_pair + 2 * pairs, Numbers(frames.size())) {}

void QuasiNewton::combine(int target, const std::vector<Term>& terms, bool is_scaled) {
  engine_.combine(target, terms, is_scaled);
  Numbers sum(frames_.size());
  for (const auto& [factor, vector] : terms) {
    const Numbers& part = frame_parts_[vector];
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * part[i];
  }
  if (is_scaled) frames_.scale(sum);
  frame_parts_[target] = std::move(sum);
}

Numbers QuasiNewton::multiply(const std::vector<VectorPair>& pairs, Communicator& ranks) {
  if (pairs.empty()) return {};
  // These go first, while the device is still busy.
  Numbers of_frames;
  for (const auto& [first, second] : pairs) {
    const Numbers &a = frame_parts_[first], &b = frame_parts_[second];
    of_frames.push_back(std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0));
  }
  Numbers products = engine_.multiply(pairs);
  ranks.sum(products);
  std::ranges::transform(products, of_frames, products.begin(), std::plus());
  return products;
}

std::vector<VectorPair> QuasiNewton::steps_with_gradient(std::size_t count) const {
  std::vector<VectorPair> pairs;
  for (std::size_t age = 0; age < count; ++age)
    pairs.push_back({step(age), vectors::accepted_gradient});
  return pairs;
}

void QuasiNewton::keep_trial(double loss) {
  combine(vectors::accepted, {{1, vectors::trial}});
  combine(vectors::accepted_gradient, {{1, vectors::trial_gradient}});
  memory_.loss = loss;
  memory_.failures = 0;
}

void QuasiNewton::take_trial(double loss, Communicator& ranks) {
  keep_trial(loss);
  const Numbers along = multiply(steps_with_gradient(memory_.count), ranks);
  for (std::size_t age = 0; age < along.size(); ++age) memory_.along[place(age)] = along[age];
}

void QuasiNewton::choose_step(Communicator& ranks) {
  const std::size_t count = memory_.count;
  Numbers alphas(count);
  std::vector<Term> terms{{1, vectors::accepted_gradient}};
  for (std::size_t age = count; age-- > 0;) {
    double along = memory_.along[place(age)];
    for (std::size_t newer = age + 1; newer < count; ++newer)
      along -= alphas[newer] * curvature(age, newer);
    alphas[age] = along / curvature(age, age);
    terms.push_back({-alphas[age], change(age)});
  }
  // The trial's two vectors are free meanwhile.
  const int direction = vectors::trial, scaled_change = vectors::trial_gradient;
  combine(direction, terms, true);
  std::vector<VectorPair> pairs;
  for (std::size_t age = 0; age < count; ++age) pairs.push_back({change(age), direction});
  pairs.push_back({vectors::accepted_gradient, direction});
  if (count > 0) {
    combine(scaled_change, {{1, change(count - 1)}}, true);
    pairs.push_back({change(count - 1), scaled_change});
  }
  const Numbers products = multiply(pairs, ranks);
  const double gamma = count > 0 && products.back() > 0
                           ? curvature(count - 1, count - 1) / products.back()
                           : first_step;
  terms = {{-gamma, direction}};
  memory_.slope = -gamma * products[count];
  for (std::size_t age = 0; age < count; ++age) {
    double along = gamma * products[age];
    for (std::size_t older = 0; older < age; ++older)
      along -= terms[1 + older].factor * curvature(older, age);
    terms.push_back({along / curvature(age, age) - alphas[age], step(age)});
    memory_.slope += terms.back().factor * memory_.along[place(age)];
  }
  // In a full ring the new step takes the place of the oldest pair.
  combine(step(count), terms);
  if (count != pairs_) return;
  memory_.oldest = place(1);
  --memory_.count;
}

void QuasiNewton::propose(Communicator& ranks) {
  if (memory_.failures == failures_before_restart) memory_.count = 0;
  if (memory_.failures == 0 || memory_.failures == failures_before_restart) {
    choose_step(ranks);
  } else {
    combine(step(memory_.count), {{memory_.shrinking, step(memory_.count)}});
    memory_.slope *= memory_.shrinking;
  }
  const int tried = step(memory_.count);
  combine(vectors::trial, {{1, vectors::accepted}, {1, tried}});
  Numbers& point = frame_parts_[vectors::trial];
  frames_.limit(point);
  std::ranges::transform(point, frame_parts_[vectors::accepted], frame_parts_[tried].begin(),
                         std::minus());
  if (!has_limits_) return;
  engine_.limit_trial();
  engine_.combine(tried, {{1, vectors::trial}, {-1, vectors::accepted}}, false);
}

bool QuasiNewton::judge(double loss, Communicator& ranks) {
  if (!(loss < memory_.loss)) {
    // To the lowest point of the parabola through both losses and the slope.
    const double lowest = -memory_.slope / (2 * (loss - memory_.loss - memory_.slope));
    memory_.shrinking = lowest > 0.1 ? std::min(lowest, 0.5) : 0.1;
    ++memory_.failures;
    return false;
  }
  const std::size_t newest = memory_.count;
  combine(change(newest), {{1, vectors::trial_gradient}, {-1, vectors::accepted_gradient}});
  keep_trial(loss);
  std::vector<VectorPair> pairs = steps_with_gradient(newest + 1);
  pairs.push_back({step(newest), change(newest)});
  const Numbers products = multiply(pairs, ranks);
  for (std::size_t age = 0; age <= newest; ++age) {
    memory_.curvatures[place(age)][place(newest)] =
        age == newest ? products.back() : products[age] - memory_.along[place(age)];
    memory_.along[place(age)] = products[age];
  }
  // A pair that bends the wrong way would turn later steps uphill.
  if (products.back() > 0) ++memory_.count;
  return true;
}

Numbers QuasiNewton::numbers() const {
  Numbers all{memory_.loss, memory_.slope, memory_.shrinking};
  for (const std::size_t whole : {memory_.failures, memory_.oldest, memory_.count})
    all.push_back(static_cast<double>(whole));
  all.insert(all.end(), memory_.along.begin(), memory_.along.end());
  for (const auto& row : memory_.curvatures) all.insert(all.end(), row.begin(), row.end());
  return all;
}

void QuasiNewton::restore(const Numbers& numbers) {
  memory_ = {};
  if (numbers.empty()) return;
  auto next = numbers.begin();
  for (double* real : {&memory_.loss, &memory_.slope, &memory_.shrinking}) *real = *next++;
  for (std::size_t* whole : {&memory_.failures, &memory_.oldest, &memory_.count})
    *whole = static_cast<std::size_t>(std::clamp(*next++, 0.0, 1e9));
  memory_.count = std::min(memory_.count, pairs_);
  for (double& value : memory_.along) value = *next++;
  for (auto& row : memory_.curvatures) {
    for (double& value : row) value = *next++;
  }
}

}  // namespace beamcl::ptycho
