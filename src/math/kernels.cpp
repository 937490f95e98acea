#include "math/kernels.hpp"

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

FEWRUN_VECTORISED void add_scaled_lanes(int size, const float* values, float scale, float* sums) {
#pragma omp simd
  for (int index = 0; index < size; ++index) sums[index] += scale * values[index];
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
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    if (std::abs(weights[column]) <= negligible) continue;
    add_scaled_lanes(sums.size(), matrix.col(column).data(), weights[column], sums.data());
  }
  return sums;
}

}  // namespace fewrun
