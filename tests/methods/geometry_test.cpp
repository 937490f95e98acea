#include <gtest/gtest.h>

#include <numeric>

#include "core/random.hpp"
#include "math/linear_algebra.hpp"
#include "methods/geometry/linear_probe.hpp"
#include "methods/geometry/perspective.hpp"
#include "methods/geometry/ridge.hpp"
#include "support/scratch.hpp"

namespace fewrun {
namespace {

Eigen::MatrixXd normal_matrix(int rows, int columns, std::uint64_t seed) {
  Random random(seed);
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return random.normal(); });
}

Eigen::MatrixXd squared_row_distances(const Eigen::MatrixXd& points) {
  return Eigen::MatrixXd::NullaryExpr(points.rows(), points.rows(), [&](auto row, auto column) {
    return (points.row(row) - points.row(column)).squaredNorm();
  });
}

TEST(LinearAlgebra, SpectrumAndInverseRebuildTheMatrix) {
  const Eigen::MatrixXd root = normal_matrix(6, 9, 1);
  const Eigen::MatrixXd matrix = root * root.transpose();
  const auto [values, vectors] = symmetric_spectrum(matrix);
  EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
  EXPECT_TRUE(matrix.isApprox(vectors * values.asDiagonal() * vectors.transpose()));
  EXPECT_TRUE((matrix * invert_positive_definite(matrix)).isIdentity(1e-9));
  EXPECT_THAT([&] { invert_positive_definite(-matrix); }, test::fails_with("positive definite"));
}

TEST(Ridge, LeftOutErrorsEqualThoseOfRefitting) {
  const Eigen::MatrixXd points = normal_matrix(9, 4, 2);
  const Eigen::VectorXd values = normal_matrix(9, 1, 3);
  const Ridge whole = fit_ridge(points, values, 0.7);
  const Ridge without_last = fit_ridge(points.topRows(8), values.head(8), 0.7);
  EXPECT_NEAR(whole.left_out_errors[8], values[8] - without_last.predict(points.row(8)), 1e-10);
}

TEST(Perspective, ScalingRecoversDistancesInAsFewAxesAsThereAre) {
  const Eigen::MatrixXd distances = squared_row_distances(normal_matrix(10, 3, 4));
  const Eigen::MatrixXd coordinates = classical_scaling(distances, 8);
  EXPECT_EQ(coordinates.cols(), 3);
  EXPECT_TRUE(squared_row_distances(coordinates).isApprox(distances, 1e-9));
}

TEST(Perspective, ProductsOfSystemsOnDifferentTasksFollowTheFormula) {
  // One system ran tasks 0 and 1, with the one-entry vectors 2 and 3; the other ran task 2, with 5.
  const Panel panel{.present = Eigen::MatrixXf{{1, 0}, {1, 0}, {0, 1}},
                    .vectors = Eigen::MatrixXf{{2, 0}, {3, 0}, {0, 5}}};
  const Eigen::MatrixXd products =
      perspective_products(panel, Eigen::MatrixXf{{1, 0.5, 0.1}, {0.5, 1, 0.3}, {0.1, 0.3, 1}});
  EXPECT_NEAR(products(0, 0), (4 + 9 + 6) / 3.0, 1e-5);
  EXPECT_NEAR(products(0, 1), ((0.1 * 10) + (0.3 * 15)) / 0.4, 1e-5);
  EXPECT_EQ(perspective_products(panel, Eigen::MatrixXf::Identity(3, 3))(0, 1), 0);
}

TEST(TraceTable, CentresEachTaskAndFindsEachTrace) {
  TraceView view;
  for (const float value : {1.F, 2.F, 9.F}) {
    VectorsByTask traces{{0, {value}}};
    if (value == 2) traces[2] = {8};
    view.systems.push_back(std::make_shared<VectorsByTask>(traces));
  }
  TraceTable table = make_trace_table(view, 3, 1);
  EXPECT_EQ(table.column(1, 2), 3);
  EXPECT_EQ(table.column(0, 2), -1);
  TraceTable copy = table;
  EXPECT_EQ(centre_by_task(table), (Eigen::MatrixXf{{4, 5, 5}}));
  EXPECT_EQ(centre_by_task(copy, Centre::median), (Eigen::MatrixXf{{2, 5, 5}}));
  EXPECT_EQ(table.vectors, (Eigen::MatrixXf{{-3, -2, 5, 3}}));
}

TEST(TraceTable, ShorteningRoughlyKeepsLengthsEvenOfConstantVectors) {
  EXPECT_NEAR(shortened(std::vector(2000, 1.F), 250).squaredNorm() / 2000, 1, 0.25);
}

TEST(LinearProbe, FindsARareLabelButNotOneKnownOnlyThroughItsGroup) {
  constexpr int count = 600;
  Eigen::MatrixXf vectors = 0.2F * normal_matrix(41, count, 5).cast<float>();
  std::vector<int> rare;
  std::vector<int> groups;
  std::vector<int> by_group;
  for (int column = 0; column < count; ++column) {
    rare.push_back(column % 13 == 0 ? 1 : 0);
    groups.push_back(column % 40);
    by_group.push_back(groups.back() % 2);
    vectors(40, column) += static_cast<float>(rare.back());
    vectors(groups.back(), column) += 2;
  }
  std::vector<int> ungrouped(count);
  std::ranges::generate(ungrouped, [next = 0]() mutable { return next++ / 40; });
  EXPECT_GT(linear_probe(vectors, rare, ungrouped)->accuracy, 0.9);
  EXPECT_GT(linear_probe(vectors, by_group, ungrouped)->accuracy, 0.9);
  EXPECT_LT(linear_probe(vectors, by_group, groups)->accuracy, 0.6);
  EXPECT_FALSE(linear_probe(vectors, std::vector(count, 0), groups));
}

}  // namespace
}  // namespace fewrun
