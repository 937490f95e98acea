#include "math/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "math/simd.hpp"

namespace fewrun {
namespace {

FEWRUN_VECTORISED LogisticSums task_lanes(int size, const float* abilities, const float* scores,
                                          const float* weights, float slope, float offset) {
  float r = 0, rx = 0, h = 0, hx = 0, hxx = 0;
#pragma omp simd reduction(+ : r, rx, h, hx, hxx)
  for (int cell = 0; cell < size; ++cell) {
    const float x = abilities[cell];
    const float p = lane_sigmoid(slope * x + offset);
    const float residual = weights[cell] * (scores[cell] - p);
    const float curvature = weights[cell] * p * (1 - p);
    r += residual;
    rx += residual * x;
    h += curvature;
    hx += curvature * x;
    hxx += curvature * x * x;
  }
  return {r, rx, h, hx, hxx};
}

FEWRUN_VECTORISED LogisticSums system_lanes(int size, const float* slopes, const float* offsets,
                                            const float* scores, const float* weights,
                                            float ability) {
  float rx = 0, hxx = 0;
#pragma omp simd reduction(+ : rx, hxx)
  for (int cell = 0; cell < size; ++cell) {
    const float x = slopes[cell];
    const float p = lane_sigmoid(x * ability + offsets[cell]);
    rx += weights[cell] * (scores[cell] - p) * x;
    hxx += weights[cell] * p * (1 - p) * x * x;
  }
  return {.rx = rx, .hxx = hxx};
}

FEWRUN_VECTORISED void exp_lanes(int size, const float* values, float shift, float* results) {
#pragma omp simd
  for (int index = 0; index < size; ++index) {
    // Exact zeros keep later products clear of slow subnormal numbers.
    const float x = values[index] - shift;
    results[index] = x < -40.F ? 0.F : lane_exp(x);
  }
}

/// Four columns at a time, so that the sums are loaded and stored a quarter as often.
using FourColumns = std::array<const float*, 4>;

FEWRUN_VECTORISED void add_scaled_lanes(int size, FourColumns columns, std::array<float, 4> scales,
                                        float* sums) {
#pragma omp simd
  for (int index = 0; index < size; ++index) {
    sums[index] += scales[0] * columns[0][index] + scales[1] * columns[1][index] +
                   scales[2] * columns[2][index] + scales[3] * columns[3][index];
  }
}

FEWRUN_VECTORISED std::array<float, 4> dot_lanes(int size, FourColumns columns,
                                                 const float* values) {
  float first = 0, second = 0, third = 0, fourth = 0;
#pragma omp simd reduction(+ : first, second, third, fourth)
  for (int index = 0; index < size; ++index) {
    first += columns[0][index] * values[index];
    second += columns[1][index] * values[index];
    third += columns[2][index] * values[index];
    fourth += columns[3][index] * values[index];
  }
  return {first, second, third, fourth};
}

constexpr int padding = 8;

FEWRUN_VECTORISED void product_lanes(int rows, int columns, const double* matrix,
                                     const double* vector, double* product) {
  for (int first = 0; first < rows; first += padding) {
    std::array<double, padding> sums{};
    const double* entries = matrix + first;
    for (int column = 0; column < columns; ++column, entries += rows) {
#pragma omp simd
      for (int lane = 0; lane < padding; ++lane) sums[lane] += entries[lane] * vector[column];
    }
    std::ranges::copy(sums, product + first);
  }
}

FEWRUN_VECTORISED void outer_lanes(int rows, int columns, double* matrix, const double* vector,
                                   double scale) {
  for (int column = 0; column < columns; ++column, matrix += rows) {
    const double factor = scale * vector[column];
    for (int first = 0; first < rows; first += padding) {
#pragma omp simd
      for (int lane = 0; lane < padding; ++lane)
        matrix[first + lane] -= factor * vector[first + lane];
    }
  }
}

FEWRUN_VECTORISED void chance_lanes(int size, const float* means, const float* variances,
                                    float ceiling, float* chances, float* slopes) {
#pragma omp simd
  for (int index = 0; index < size; ++index) {
    const float scale = 1 / std::sqrt(1 + logistic_flattening * variances[index]);
    const float p = lane_sigmoid(scale * means[index]);
    chances[index] = ceiling * p;
    slopes[index] = ceiling * scale * p * (1 - p);
  }
}

/// The trapezoid rule, which converges fast for a smooth integrand with normal tails.
FEWRUN_VECTORISED TiltedNormal tilt_lanes(float centre, float sd, float ceiling, float passes,
                                          float failures) {
  constexpr int nodes = 32;
  constexpr float spacing = 0.33F;
  float mass = 0, first = 0, second = 0;
#pragma omp simd reduction(+ : mass, first, second)
  for (int node = 0; node < nodes; ++node) {
    const float x = (static_cast<float>(node) - (nodes - 1) / 2.F) * spacing;
    const float odds_against = lane_exp(-centre - sd * x);
    const float p = 1 / (1 + odds_against);
    const float weight =
        lane_exp(passes * lane_log(ceiling * p) +
                 failures * lane_log(1 - ceiling + ceiling * odds_against * p) - x * x / 2);
    mass += weight;
    first += weight * x;
    second += weight * x * x;
  }
  const double mean = first / mass;
  return {std::log(mass * spacing / std::sqrt(2 * std::numbers::pi)), mean,
          second / mass - mean * mean};
}

}  // namespace

LogisticSums sums_over_systems(std::span<const float> abilities, const float* scores,
                               const float* weights, float slope, float offset) {
  return task_lanes(std::ssize(abilities), abilities.data(), scores, weights, slope, offset);
}

LogisticSums sums_over_tasks(std::span<const float> slopes, const float* offsets,
                             const float* scores, const float* weights, float ability) {
  return system_lanes(std::ssize(slopes), slopes.data(), offsets, scores, weights, ability);
}

Eigen::VectorXf softmax(const Eigen::VectorXf& log_weights) {
  Eigen::VectorXf weights(log_weights.size());
  exp_lanes(weights.size(), log_weights.data(), log_weights.maxCoeff(), weights.data());
  weights *= 1 / weights.sum();
  return weights;
}

Eigen::VectorXf combine_columns(const Eigen::MatrixXf& matrix, const Eigen::VectorXf& weights) {
  Eigen::VectorXf sums = Eigen::VectorXf::Zero(matrix.rows());
  const float negligible = 1e-5F * weights.cwiseAbs().maxCoeff();
  for (Eigen::Index column = 0; column < matrix.cols();) {
    FourColumns columns;
    columns.fill(matrix.data());
    std::array<float, 4> scales{};
    for (int filled = 0; filled < 4 && column < matrix.cols(); ++column) {
      if (std::abs(weights[column]) <= negligible) continue;
      columns[filled] = matrix.col(column).data();
      scales[filled++] = weights[column];
    }
    add_scaled_lanes(sums.size(), columns, scales, sums.data());
  }
  return sums;
}

Eigen::VectorXf dot_columns(const Eigen::MatrixXf& matrix, const Eigen::ArrayXf& values) {
  Eigen::VectorXf products(matrix.cols());
  for (Eigen::Index first = 0; first < matrix.cols(); first += 4) {
    const Eigen::Index count = std::min<Eigen::Index>(matrix.cols() - first, 4);
    FourColumns columns;
    columns.fill(matrix.data());
    for (int place = 0; place < count; ++place) columns[place] = matrix.col(first + place).data();
    std::copy_n(dot_lanes(values.size(), columns, values.data()).begin(), count, &products[first]);
  }
  return products;
}

PaddedCovariance::PaddedCovariance(const Eigen::MatrixXd& matrix)
    : padded_(
          Eigen::MatrixXd::Zero((matrix.rows() + padding - 1) / padding * padding, matrix.cols())) {
  padded_.topRows(matrix.rows()) = matrix;
}

void PaddedCovariance::multiply(const Eigen::VectorXd& vector, Eigen::VectorXd& product) const {
  product.resize(padded_.rows());
  product_lanes(padded_.rows(), padded_.cols(), padded_.data(), vector.data(), product.data());
}

void PaddedCovariance::subtract_outer(const Eigen::VectorXd& product, double scale) {
  outer_lanes(padded_.rows(), padded_.cols(), padded_.data(), product.data(), scale);
}

MeanChances mean_chances(const Eigen::ArrayXf& means, const Eigen::ArrayXf& variances,
                         double ceiling) {
  MeanChances result{Eigen::ArrayXf(means.size()), Eigen::ArrayXf(means.size())};
  chance_lanes(means.size(), means.data(), variances.data(), static_cast<float>(ceiling),
               result.chances.data(), result.slopes.data());
  return result;
}

TiltedNormal tilt_normal(double centre, double sd, double ceiling, double passes, double failures) {
  return tilt_lanes(centre, sd, ceiling, passes, failures);
}

}  // namespace fewrun
