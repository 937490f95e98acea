#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

// A linear probe measures how well a label can be told from vectors. It is ridge regression on
// one-hot labels, with every class weighted equally. With m_c the mean of class c, m the mean of
// the m_c, and n_i the size of training vector x_i's class,
//
//   S = sum (x_i - m) (x_i - m)' / n_i
//   label(x) = the c with the largest (m_c - m)' inverse(S + penalty I) (x - m)
//
// where the penalty is a tenth of S's mean diagonal entry. The probe finds only linear structure,
// so a low accuracy does not show that the vectors hide the label.

namespace fewrun {

struct ProbeScore {
  double accuracy = 0;  ///< The mean recall over the classes; chance is 1 / `classes`.
  int classes = 0;
};

/// Cross-validates the probe on the columns of `vectors`, over five folds that keep each group
/// whole. Labels and groups count from 0, and a negative label leaves its column out. The result is
/// unset with fewer than two classes or groups.
std::optional<ProbeScore> linear_probe(const Eigen::MatrixXf& vectors, std::span<const int> labels,
                                       std::span<const int> groups);

}  // namespace fewrun
