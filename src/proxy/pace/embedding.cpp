#include "proxy/pace/embedding.hpp"

#include <Eigen/Cholesky>
#include <utility>

namespace fewrun::pace {

namespace {

Eigen::MatrixXd pseudo_inverse(const Eigen::MatrixXd& gram) {
  // Most Gram matrices here are well conditioned, and Cholesky then gives the same result faster.
  const Eigen::LLT<Eigen::MatrixXd> factor(gram);
  if (factor.info() == Eigen::Success) {
    Eigen::MatrixXd inverse = factor.solve(Eigen::MatrixXd::Identity(gram.rows(), gram.cols()));
    if (gram.trace() * inverse.trace() < 1e6) return inverse;
  }
  const Components components = leading_components(gram);
  const Eigen::MatrixXd scaled =
      components.vectors * components.eigenvalues.cwiseInverse().asDiagonal();
  return scaled * components.vectors.transpose();
}

}  // namespace

Embedding local_embedding(const Pool& pool, std::span<const int> instances) {
  const Eigen::MatrixXd scores = pool.filled(instances);
  if (scores.cols() < scores.rows()) {  // Either Gram matrix gives the SVD; take the smaller.
    const Components right = leading_components(scores.transpose() * scores);
    Embedding embedding{.projection = right.vectors *
                                      right.eigenvalues.cwiseSqrt().cwiseInverse().asDiagonal()};
    embedding.training = scores * embedding.projection;
    return embedding;
  }
  Components components = leading_components(scores * scores.transpose());
  const Eigen::MatrixXd scaled =
      components.vectors * components.eigenvalues.cwiseInverse().asDiagonal();
  return {.projection = scores.transpose() * scaled, .training = std::move(components.vectors)};
}

Embedding global_embedding(const Pool& pool, std::span<const int> instances, int rank) {
  const Eigen::MatrixXd basis = pool.basis(instances, instances.empty() ? 0 : rank);
  Embedding embedding{.projection = basis * pseudo_inverse(basis.transpose() * basis)};
  embedding.training = pool.filled(instances) * embedding.projection;
  return embedding;
}

}  // namespace fewrun::pace
