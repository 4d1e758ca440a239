#include "tomo/align/steps.hpp"

#include <algorithm>
#include <numeric>

#include "tomo/align/matcher.hpp"

namespace beamcl::tomo {
namespace {

constexpr std::size_t remembered_rounds = 7;
constexpr double step_damping = 1e-4;

using Matrix = std::vector<Numbers>;

// Gauss and Jordan's elimination of the first unknowns. Each later column then holds their weights
// in its own best fit, and below those the products of what the fits leave.
void eliminate(Matrix& matrix, std::size_t unknowns) {
  for (std::size_t k = 0; k < unknowns; ++k) {
    const double pivot = matrix[k][k];
    for (double& value : matrix[k]) value = pivot > 1e-30 ? value / pivot : 0;
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      const double factor = row == k ? 0 : matrix[row][k];
      for (std::size_t column = 0; column < matrix[row].size(); ++column)
        matrix[row][column] -= factor * matrix[k][column];
    }
  }
}

Numbers minus(Numbers first, const Numbers& second) {
  std::ranges::transform(first, second, first.begin(), std::minus());
  return first;
}

}  // namespace

Numbers fit_weights(const std::vector<Numbers>& functions, const Numbers& values, double damping) {
  Matrix matrix;
  for (const Numbers& own : functions) {
    const auto product = [&](const Numbers& other) {
      return std::inner_product(own.begin(), own.end(), other.begin(), 0.0);
    };
    Numbers& row = matrix.emplace_back();
    std::ranges::transform(functions, std::back_inserter(row), product);
    row.push_back(product(values));
    row[matrix.size() - 1] *= 1 + damping;
  }
  eliminate(matrix, matrix.size());
  Numbers weights;
  for (const Numbers& row : matrix) weights.push_back(row.back());
  return weights;
}

MatchStep step_from(const Numbers& products, bool finds_tilt) {
  std::vector<Matrix> views(products.size() / products_in_a_view,
                            Matrix(term_count, Numbers(term_count)));
  const double* next = products.data();
  double slopes = 0;
  for (Matrix& own : views) {
    for (std::size_t i = 0; i < term_count; ++i) {
      for (std::size_t j = i; j < term_count; ++j) own[i][j] = own[j][i] = *next++;
    }
    slopes += own[column_slope][column_slope] / static_cast<double>(views.size());
  }
  double turns = 1e-300, left_of_turns = 0, pull = 0;
  for (Matrix& own : views) {
    // A view without features along an axis must not move along it.
    for (const Term slope : {row_slope, column_slope}) own[slope][slope] += step_damping * slopes;
    turns += own[turn_slope][turn_slope];
    eliminate(own, turn_slope);
    left_of_turns += own[turn_slope][turn_slope];
    pull += own[turn_slope][difference];
  }
  MatchStep step{.tilt = finds_tilt ? -pull / (left_of_turns + step_damping * turns) : 0};
  step.lever = std::sqrt(std::max(left_of_turns, 0.0) /
                         (slopes * static_cast<double>(views.size()) + 1e-300));
  for (const Matrix& own : views) {
    const auto along = [&](Term slope) {
      return -own[slope][difference] - step.tilt * own[slope][turn_slope];
    };
    step.shifts.push_back({along(row_slope), along(column_slope)});
  }
  return step;
}

Numbers Accelerator::operator()(const Numbers& x, const Numbers& step) {
  history_.push_back({x, step});
  if (history_.size() > remembered_rounds) history_.pop_front();
  std::vector<Numbers> moves, changes;
  for (std::size_t i = 1; i < history_.size(); ++i) {
    moves.push_back(minus(history_[i][0], history_[i - 1][0]));
    changes.push_back(minus(history_[i][1], history_[i - 1][1]));
  }
  const Numbers weights = fit_weights(changes, step, step_damping);
  Numbers better = step;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (std::size_t k = 0; k < better.size(); ++k)
      better[k] -= weights[i] * (moves[i][k] + changes[i][k]);
  }
  return better;
}

}  // namespace beamcl::tomo
