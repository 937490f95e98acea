#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "proxy/pace/data.hpp"

// What one set of n training systems says about each source instance. For an instance that m of
// them ran,
//
//     correlation = Spearman(instance's scores, target scores) * sqrt((m - 1) / (n - 1))
//     relevance   = |correlation|
//     leverage    = the squared length of its row in the first `rank` columns of V
//
// where X = U S V' is the SVD of the uncentred scores, systems by informative instances. A missing
// score in X is imputed as an instance effect plus a system effect, clamped to [0, 1].
//
// With few systems and many instances, the highest correlations are largely chance. They rank the
// instances, but overstate how well those will predict a new system.

namespace fewrun::pace {

/// The most dimensions in either embedding.
inline constexpr int max_rank = 10;

/// The leading eigenvectors and eigenvalues of a Gram matrix X X', which are the left singular
/// vectors and squared singular values of X. There are at most `max_rank`, and none is negligible.
struct Components {
  Eigen::MatrixXd vectors;
  Eigen::VectorXd eigenvalues;
};

Components leading_components(const Eigen::MatrixXd& gram);

/// The statistics above for one set of training systems. It reads no other system's scores. The
/// data must outlive it.
class Pool {
 public:
  Pool(const Data& data, std::vector<int> systems);

  [[nodiscard]] const Data& data() const { return *data_; }
  [[nodiscard]] const std::vector<int>& systems() const { return systems_; }
  [[nodiscard]] const Eigen::VectorXd& target() const { return target_; }
  /// Each system's mean rank among all bootstrap labels, up to scale and shift.
  [[nodiscard]] const Eigen::VectorXd& label_ranks() const { return label_ranks_; }

  /// It is shrunk if only some systems ran the instance, since a few often line up by chance.
  [[nodiscard]] double correlation(int instance) const { return correlation_[instance]; }
  /// The instances of `allowed` that at least three systems ran, and on which they differ.
  [[nodiscard]] std::vector<int> informative(std::span<const int> allowed) const;

  /// The `count` instances of `allowed` with the greatest relevance, best first.
  [[nodiscard]] std::vector<int> local_ranking(std::span<const int> allowed, int count) const;
  /// The same by relevance times leverage in the first `rank` singular vectors.
  [[nodiscard]] std::vector<int> global_ranking(std::span<const int> allowed, int rank,
                                                int count) const;
  /// The same by any merit, given in the order of `allowed`.
  [[nodiscard]] std::vector<int> ranking(std::span<const int> allowed, const Eigen::VectorXd& merit,
                                         int count) const;

  /// The scores, training systems by instances, with the missing ones imputed.
  [[nodiscard]] Eigen::MatrixXd filled(std::span<const int> instances) const;
  /// These instances' rows of V, in its first `rank` columns or as many as it has.
  [[nodiscard]] Eigen::MatrixXd basis(std::span<const int> instances, int rank) const;

 private:
  void measure_relevance();
  void fit_additive_effects(std::span<const int> instances);
  void decompose(std::span<const int> instances);

  const Data* data_;
  std::vector<int> systems_;
  Eigen::VectorXd target_;
  Eigen::VectorXd label_ranks_;
  std::vector<bool> informative_;
  Eigen::VectorXd correlation_;
  Eigen::VectorXd instance_effect_;
  Eigen::VectorXd system_effect_;
  Eigen::MatrixXd basis_;  ///< V transposed: components by instances.
};

}  // namespace fewrun::pace
