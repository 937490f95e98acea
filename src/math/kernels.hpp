#pragma once

#include <Eigen/Core>
#include <numbers>
#include <span>

// The inner loops. Each is compiled for several instruction sets, and the processor's best is
// picked when the program loads.

namespace fewrun {

/// Sums over cells with logit z = slope * x + offset, residual r = weight * (score - p) and
/// curvature h = weight * p * (1 - p).
struct LogisticSums {
  float r = 0;
  float rx = 0;
  float h = 0;
  float hx = 0;
  float hxx = 0;
};

/// The sums over one task's systems. Here x is a system's ability.
LogisticSums sums_over_systems(std::span<const float> abilities, const float* scores,
                               const float* weights, float slope, float offset);

/// The sums over one system's tasks. Here x is a task's slope; only `rx` and `hxx` are filled in.
LogisticSums sums_over_tasks(std::span<const float> slopes, const float* offsets,
                             const float* scores, const float* weights, float ability);

/// Turns log weights into weights that sum to 1.
Eigen::VectorXf softmax(const Eigen::VectorXf& log_weights);

/// Returns matrix * weights, skipping columns whose weight is negligible beside the largest.
Eigen::VectorXf combine_columns(const Eigen::MatrixXf& matrix, const Eigen::VectorXf& weights);

/// Returns the transpose of the matrix times `values`.
Eigen::VectorXf dot_columns(const Eigen::MatrixXf& matrix, const Eigen::ArrayXf& values);

/// A small covariance matrix. Its columns are padded to whole vectors, which makes the two
/// operations of a Kalman step several times faster than a general routine.
class PaddedCovariance {
 public:
  explicit PaddedCovariance(const Eigen::MatrixXd& matrix);

  [[nodiscard]] auto matrix() const { return padded_.topRows(padded_.cols()); }
  /// Sets `product` to the matrix times `vector`, with zeros for padding.
  void multiply(const Eigen::VectorXd& vector, Eigen::VectorXd& product) const;
  /// Subtracts `scale` times the outer product of a result of `multiply` with itself.
  void subtract_outer(const Eigen::VectorXd& product, double scale);

 private:
  Eigen::MatrixXd padded_;
};

/// For normal z, the mean of sigmoid(z) is about sigmoid(mean / sqrt(1 + this * variance)).
inline constexpr float logistic_flattening = std::numbers::pi_v<float> / 8;

struct MeanChances {
  Eigen::ArrayXf chances;
  Eigen::ArrayXf slopes;  ///< The derivative of each chance in its mean.
};

/// The means of ceiling * sigmoid(z), for normal z with these means and variances.
MeanChances mean_chances(const Eigen::ArrayXf& means, const Eigen::ArrayXf& variances,
                         double ceiling);

/// A standard normal x, reweighted by a likelihood.
struct TiltedNormal {
  double log_mass = 0;  ///< The log of the likelihood's mean.
  double mean = 0;
  double variance = 1;
};

/// The likelihood is p^passes (1 - p)^failures, with p = ceiling * sigmoid(centre + sd * x).
TiltedNormal tilt_normal(double centre, double sd, double ceiling, double passes, double failures);

}  // namespace fewrun
