#include "calibrate/fit/least_squares.hpp"

#include <Eigen/Core>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace beamcl::calibrate {
namespace {

struct Functor : Eigen::DenseFunctor<double> {
  explicit Functor(const LeastSquares& given)
      : DenseFunctor(static_cast<int>(given.parameters), static_cast<int>(given.count)),
        problem(given) {}

  int operator()(const InputType& x, ValueType& residuals) const {
    problem.residuals({x.data(), problem.parameters}, {residuals.data(), problem.count});
    return 0;
  }

  // By forward differences. Eigen's own step shrinks with the parameter, and these start at zero.
  int df(InputType x, JacobianType& jacobian) const {
    constexpr double step = 1e-7;
    ValueType here(values()), there(values());
    (*this)(x, here);
    for (int i = 0; i < inputs(); ++i) {
      x[i] += step;
      (*this)(x, there);
      x[i] -= step;
      jacobian.col(i) = (there - here) / step;
    }
    return 0;
  }

  const LeastSquares& problem;
};

}  // namespace

Numbers LeastSquares::solve(int most_steps) const {
  Functor functor(*this);
  Eigen::LevenbergMarquardt<Functor> solver(functor);
  solver.setMaxfev(most_steps + 1);
  solver.setFtol(1e-5);
  Eigen::VectorXd x = Eigen::VectorXd::Zero(functor.inputs());
  if (count >= parameters) solver.minimize(x);
  return x.allFinite() ? Numbers(x.begin(), x.end()) : Numbers(parameters);
}

// With J P = Q R, the covariance is (P R^-1) (P R^-1)^T.
std::vector<Numbers> LeastSquares::deviations(const Numbers& solution) const {
  const Functor functor(*this);
  const int size = functor.inputs();
  Eigen::MatrixXd jacobian(functor.values(), size);
  functor.df(Eigen::Map<const Eigen::VectorXd>(solution.data(), size), jacobian);
  const Functor::QRSolver qr(jacobian);
  std::vector<Numbers> all;
  for (int i = 0; i < size; ++i) {
    Eigen::VectorXd column = Eigen::VectorXd::Unit(size, i);
    qr.matrixR().topLeftCorner(size, size).triangularView<Eigen::Upper>().solveInPlace(column);
    column = qr.colsPermutation() * column;
    all.emplace_back(column.begin(), column.end());
  }
  return all;
}

}  // namespace beamcl::calibrate
