#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "proxy/pace/data.hpp"

namespace fewrun::pace {

/// The most dimensions in either embedding.
inline constexpr int max_rank = 10;

/// The left singular vectors and squared singular values of a matrix, from its Gram matrix: at most
/// `max_rank` of them, and none that is only rounding error.
struct Components {
  Eigen::MatrixXd vectors;
  Eigen::VectorXd squares;
};

Components leading_components(const Eigen::MatrixXd& gram);

/// The source instances as one set of training systems shows them. No other system's scores are
/// read. The data must outlive it.
class Pool {
 public:
  Pool(const Data& data, std::vector<int> systems);

  [[nodiscard]] const Data& data() const { return *data_; }
  [[nodiscard]] const std::vector<int>& systems() const { return systems_; }
  [[nodiscard]] const Eigen::VectorXd& target() const { return target_; }
  /// Each system's mean rank among all bootstrap labels, up to scale and shift.
  [[nodiscard]] const Eigen::VectorXd& label_ranks() const { return label_ranks_; }

  /// Spearman's correlation with the target over the systems that ran the instance, shrunk where
  /// only some did, since a few systems often line up by chance.
  [[nodiscard]] double correlation(int instance) const { return correlation_[instance]; }
  /// Those of `allowed` on which at least three systems have scores, and not all the same.
  [[nodiscard]] std::vector<int> informative(std::span<const int> allowed) const;

  /// The `count` instances of `allowed` with the greatest relevance, best first.
  [[nodiscard]] std::vector<int> local_ranking(std::span<const int> allowed, int count) const;
  /// The same by relevance times leverage in the first `rank` singular vectors.
  [[nodiscard]] std::vector<int> global_ranking(std::span<const int> allowed, int rank,
                                                int count) const;
  /// The same by any merit, given in the order of `allowed`.
  [[nodiscard]] std::vector<int> ranking(std::span<const int> allowed, const Eigen::VectorXd& merit,
                                         int count) const;

  /// Training systems by instances. A gap holds the instance's level plus the system's offset.
  [[nodiscard]] Eigen::MatrixXd filled(std::span<const int> instances) const;
  /// Instances by at most `rank`: their rows of the right singular vectors of the whole pool.
  [[nodiscard]] Eigen::MatrixXd basis(std::span<const int> instances, int rank) const;

 private:
  void measure_relevance();
  void fit_levels(std::span<const int> instances);
  void decompose(std::span<const int> instances);

  const Data* data_;
  std::vector<int> systems_;
  Eigen::VectorXd target_;
  Eigen::VectorXd label_ranks_;
  std::vector<bool> informative_;
  Eigen::VectorXd correlation_;
  Eigen::VectorXd level_;
  Eigen::VectorXd offset_;
  Eigen::MatrixXd basis_;  ///< Rank by instances.
};

}  // namespace fewrun::pace
