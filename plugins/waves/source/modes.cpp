#include "waves/source/modes.hpp"

#include <Eigen/Eigenvalues>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"

namespace beamcl::waves {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXcf;
using Vector = Eigen::VectorXcf;
using View = Eigen::Map<const Matrix>;

constexpr float neglected_power = 1e-4F;
// Products of two fields are smoother than either, so sums over them may skip points.
constexpr std::size_t points_for_a_member = 4;
constexpr std::size_t least_summed_points = 1024;
constexpr std::size_t products_in_a_task = 8192, least_rows_in_a_task = 128;
constexpr Index most_lanczos_steps = 40;

Index index_of(std::size_t number) {
  return static_cast<Index>(number);
}

// A member is a column.
View view_of(const Lines& lines) {
  return {lines.samples.data(), index_of(lines.terms * lines.points), index_of(lines.members)};
}

// A term is a column.
View member_of(const Lines& lines, std::size_t member) {
  return {lines.line(member, 0), index_of(lines.points), index_of(lines.terms)};
}

Lines lines_like(const Lines& other, const Matrix& members) {
  return {static_cast<std::size_t>(members.cols()),
          other.terms,
          other.points,
          {members.data(), members.data() + members.size()}};
}

Matrix product_of(const Eigen::Ref<const Matrix>& left, const Matrix& right) {
  Matrix made(left.rows(), right.cols());
  parallel_for(static_cast<std::size_t>(left.rows()), [&](Range part) {
    made.middleRows(index_of(part.first), index_of(part.count)).noalias() =
        left.middleRows(index_of(part.first), index_of(part.count)) * right;
  });
  return made;
}

// The rows are shared in fixed pieces, so that the number of cores does not change the sums.
Vector mix_of_columns(const Eigen::Ref<const Matrix>& all, const Vector& amounts) {
  Vector made(all.rows());
  const std::size_t rows_in_a_task = std::max<std::size_t>(
      products_in_a_task / std::max<Index>(all.cols(), 1) / 16 * 16, least_rows_in_a_task);
  parallel_pieces(static_cast<std::size_t>(all.rows()), rows_in_a_task, [&](Range some) {
    made.segment(index_of(some.first), index_of(some.count)).noalias() =
        all.middleRows(index_of(some.first), index_of(some.count)) * amounts;
  });
  return made;
}

// Cholesky's factor with pivoting, which reads only the columns that it needs.
Matrix low_rank_root(Eigen::VectorXf rest, const std::function<Vector(Index)>& column, Index most) {
  const float enough = neglected_power * rest.sum();
  Matrix root(rest.size(), 16);
  Index rank = 0;
  for (Index pivot = 0; rest.sum() > enough; ++rank) {
    if (rank == most) return {};
    if (rank == root.cols()) root.conservativeResize(Eigen::NoChange, 2 * rank);
    const float largest = rest.maxCoeff(&pivot);
    const Vector known = root.row(pivot).head(rank).adjoint();
    root.col(rank) =
        (column(pivot) - mix_of_columns(root.leftCols(rank), known)) / std::sqrt(largest);
    rest = (rest - root.col(rank).cwiseAbs2()).cwiseMax(0.0F);
    rest[pivot] = 0;
  }
  return root.leftCols(rank);
}

// The eigenvectors of A A^H that matter, from the strongest down. Their squared norms are the
// eigenvalues.
Matrix principal_columns(const Eigen::Ref<const Matrix>& all) {
  const Matrix root = low_rank_root(
      all.rowwise().squaredNorm(),
      [&](Index row) { return mix_of_columns(all, all.row(row).adjoint()); }, all.rows());
  if (root.cols() == 0) return Matrix::Zero(all.rows(), 1);
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(product_of(Matrix(root.adjoint()), root));
  return product_of(root, solver.eigenvectors().rowwise().reverse());
}

// Each member's sums of the products of its terms, as a column.
Matrix term_products(const Lines& lines) {
  Matrix all(index_of(lines.terms * lines.terms), index_of(lines.members));
  parallel_each(lines.members, [&](std::size_t member) {
    const Matrix own = member_of(lines, member);
    all.col(index_of(member)) = product_of(Matrix(own.adjoint()), own).reshaped();
  });
  return all;
}

Lines orthogonal_members(const Lines& lines) {
  if (lines.members == 1) return lines;
  const View all = view_of(lines);
  const Index stride = index_of(std::max<std::size_t>(
      lines.points / std::max(least_summed_points, points_for_a_member * lines.members), 1));
  const Matrix some = all(Eigen::seq(0, all.rows() - 1, stride), Eigen::indexing::all).adjoint();
  Matrix mixes = principal_columns(some);
  for (Index i = 0; i < mixes.cols(); ++i) mixes.col(i).normalize();
  return lines_like(lines, product_of(all, mixes));
}

}  // namespace

void move_weights_to(std::size_t axis, Factors& factors) {
  const Lines& other = factors[1 - axis];
  Eigen::VectorXf powers = Eigen::VectorXf::Zero(index_of(other.terms));
  for (std::size_t member = 0; member < other.members; ++member)
    powers += member_of(other, member).colwise().squaredNorm();
  for (std::size_t own = 0; own < 2; ++own) {
    Lines& lines = factors[own];
    for (std::size_t i = 0; i < lines.members * lines.terms; ++i) {
      const float norm = std::max(std::sqrt(powers[index_of(i % lines.terms)]), 1e-18F);
      Eigen::Map<Vector>(&lines.samples[i * lines.points], index_of(lines.points)) *=
          own == axis ? norm : 1 / norm;
    }
  }
}

Lines schell_modes(const Lines& ensemble, const Numbers& coherence, std::size_t most) {
  const View all = view_of(ensemble);
  const Index points = index_of(ensemble.points);
  const auto column = [&](Index pivot) {
    Vector own = mix_of_columns(all, all.row(pivot).adjoint());
    for (Index first = 0, middle = pivot % points; first < own.size(); first += points) {
      for (Index i = 0; i < points; ++i)
        own[first + i] *= static_cast<float>(coherence[std::abs(i - middle)]);
    }
    return own;
  };
  if (all.squaredNorm() == 0) return lines_like(ensemble, all.leftCols(1));
  return lines_like(ensemble, low_rank_root(all.rowwise().squaredNorm(), column, index_of(most)));
}

Factors orthogonal_modes(Factors factors) {
  for (std::size_t axis = 0; axis < 2; ++axis) {
    move_weights_to(axis, factors);
    factors[axis] = orthogonal_members(factors[axis]);
  }
  return factors;
}

// Gauss's elimination with full pivoting.
Factors factors_of(std::vector<Complex> table, const Counts& counts) {
  Eigen::Map<Eigen::MatrixXcd> rest(table.data(), index_of(counts[0]), index_of(counts[1]));
  Factors made{Lines{1, 0, counts[0]}, Lines{1, 0, counts[1]}};
  const double enough = 1e-6 * rest.squaredNorm();
  do {
    Index x = 0, z = 0;
    const double pivot = std::max(std::sqrt(rest.cwiseAbs2().maxCoeff(&x, &z)), 1e-300);
    const Eigen::VectorXcd along_x = rest.col(z) / std::sqrt(pivot),
                           along_z = rest.row(x).transpose() *
                                     std::polar(1 / std::sqrt(pivot), -std::arg(rest(x, z)));
    rest.noalias() -= along_x * along_z.transpose();
    made[0].samples.insert(made[0].samples.end(), along_x.begin(), along_x.end());
    made[1].samples.insert(made[1].samples.end(), along_z.begin(), along_z.end());
    made[1].terms = ++made[0].terms;
  } while (rest.squaredNorm() > enough);
  return made;
}

StrongPairs strong_pairs(const Factors& factors, double neglected_share) {
  const Eigen::MatrixXf powers =
      product_of(Matrix(term_products(factors[0]).transpose()), term_products(factors[1])).real();
  std::vector<std::uint32_t> order(static_cast<std::size_t>(powers.size()));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t i) { return powers(i); });
  StrongPairs found{.total = powers.cast<double>().sum()};
  const auto members = static_cast<std::uint32_t>(factors[0].members);
  double rest = found.total;
  for (const std::uint32_t i : order) {
    found.pairs.push_back({i % members, i / members});
    rest -= found.powers.emplace_back(powers(i));
    if (rest <= neglected_share * found.total) break;
  }
  return found;
}

Factors mixed(const Factors& factors, const std::vector<MemberPair>& pairs,
              const std::vector<Sample>& amounts) {
  const Index used = std::ranges::max(pairs)[0] + 1;
  Matrix mixes = Matrix::Zero(index_of(factors[1].members), used);
  for (std::size_t i = 0; i < pairs.size(); ++i) mixes(pairs[i][1], pairs[i][0]) = amounts[i];
  Factors made{lines_like(factors[0], view_of(factors[0]).leftCols(used)),
               lines_like(factors[1], product_of(view_of(factors[1]), mixes))};
  for (Lines& lines : made) lines.terms *= std::exchange(lines.members, 1);
  return made;
}

Lines fields_at(const Factors& factors, const std::vector<MemberPair>& pairs,
                const std::array<std::vector<std::size_t>, 2>& points) {
  const Index size = index_of(points[0].size() * points[1].size());
  Matrix fields(size, index_of(pairs.size()));
  parallel_each(pairs.size(), [&](std::size_t i) {
    const Matrix along_x = member_of(factors[0], pairs[i][0])(points[0], Eigen::indexing::all),
                 along_z = member_of(factors[1], pairs[i][1])(points[1], Eigen::indexing::all)
                               .transpose();
    fields.col(index_of(i)) = product_of(along_x, along_z).reshaped();
  });
  return lines_like({.points = static_cast<std::size_t>(size)}, fields);
}

// For two terms that differ, 2 Re(X Z) takes two rows.
std::array<std::vector<float>, 2> intensity_factors(const Factors& factors) {
  std::array<std::vector<float>, 2> made;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Lines& lines = factors[axis];
    const Index points = index_of(lines.points), terms = index_of(lines.terms);
    made[axis].resize(lines.terms * lines.terms * lines.points);
    Eigen::Map<Eigen::MatrixXf> rows(made[axis].data(), points, terms * terms);
    parallel_each(lines.terms, [&](std::size_t term) {
      const Index one = index_of(term);
      for (Index other = 0; other <= one; ++other) {
        Vector sum = Vector::Zero(points);
        for (std::size_t member = 0; member < lines.members; ++member)
          sum += member_of(lines, member)
                     .col(one)
                     .cwiseProduct(member_of(lines, member).col(other).conjugate());
        rows.col(other * terms + one) = (axis == 0 ? -2.0F : 1.0F) * sum.imag();
        rows.col(one * terms + other) = (axis == 0 && one != other ? 2.0F : 1.0F) * sum.real();
      }
    });
  }
  return made;
}

Numbers mode_weights(const Lines& fields) {
  const Eigen::VectorXf weights =
      principal_columns(view_of(fields)).colwise().squaredNorm() / view_of(fields).squaredNorm();
  return {weights.begin(), weights.end()};
}

// By Lanczos's method on the fields' inner products, from the strongest field.
StrongestMode strongest_mode(const Lines& fields) {
  const View all = view_of(fields);
  Eigen::VectorXf powers(all.cols());
  parallel_each(fields.members,
                [&](std::size_t i) { powers[index_of(i)] = all.col(index_of(i)).squaredNorm(); });
  Index strongest = 0;
  powers.maxCoeff(&strongest);
  Matrix basis = Vector::Unit(all.cols(), strongest), images(all.cols(), 0);
  for (Index size = 1;; ++size) {
    const Vector mode = mix_of_columns(all, basis.col(size - 1));
    images.conservativeResize(Eigen::NoChange, size);
    parallel_each(fields.members, [&](std::size_t i) {
      images(index_of(i), size - 1) = all.col(index_of(i)).dot(mode);
    });
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(product_of(Matrix(basis.adjoint()), images));
    const float power = solver.eigenvalues()[size - 1];
    const Vector mix = solver.eigenvectors().col(size - 1), amounts = mix_of_columns(basis, mix);
    Vector rest = mix_of_columns(images, mix) - power * amounts;
    if (!(rest.norm() > 2e-3F * power) || size == most_lanczos_steps)
      return {power, {amounts.begin(), amounts.end()}};
    // Rounding leaves a little of the basis in it.
    for (Index i = 0; i < size; ++i) rest -= basis.col(i).dot(rest) * basis.col(i);
    basis.conservativeResize(Eigen::NoChange, size + 1);
    basis.col(size) = rest.normalized();
  }
}

}  // namespace beamcl::waves
