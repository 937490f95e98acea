#include "proxy/pace/predictor.hpp"

#include <algorithm>
#include <utility>

namespace fewrun::pace {

double local_weight(const Choice& choice, int tenths) {
  if (choice.local.empty()) return 0;
  return choice.global.empty() ? 1 : tenths / 10.0;
}

Predictor::Predictor(const Pool& pool, Choice choice, int global_rank, const Predictor* neighbour)
    : choice_(std::move(choice)),
      local_(neighbour != nullptr && neighbour->choice_.local == choice_.local
                 ? neighbour->local_
                 : fit_lines(pool, local_embedding(pool, choice_.local))),
      global_(fit_lines(pool, global_embedding(pool, choice_.global, global_rank))) {}

Predictor::Lines Predictor::fit_lines(const Pool& pool, const Embedding& embedding) {
  const double mean_target = pool.target().mean();
  Lines lines{.slopes = Eigen::MatrixXd(embedding.projection.rows(), max_rank),
              .intercepts = Eigen::RowVectorXd(max_rank)};
  Eigen::VectorXd direction = Eigen::VectorXd::Zero(embedding.projection.rows());
  Eigen::VectorXd weighted_sum = Eigen::VectorXd::Zero(pool.target().size());
  for (int rank = 0; rank < max_rank; ++rank) {
    if (rank < embedding.rank()) {
      // Spearman's correlation over all systems and draws, up to a factor that the line absorbs:
      // a coordinate is the same in every draw, so only each system's mean label rank matters.
      const double weight =
          snapped(unit_ranks(embedding.training.col(rank)).dot(pool.label_ranks()));
      direction += weight * embedding.projection.col(rank);
      weighted_sum += weight * embedding.training.col(rank);
    }
    const double centre = weighted_sum.mean();
    const double sum_squares = (weighted_sum.array() - centre).square().sum();
    const double slope =
        sum_squares < 1e-12
            ? 0
            : ((weighted_sum.array() - centre) * pool.target().array()).sum() / sum_squares;
    lines.slopes.col(rank) = slope * direction;
    lines.intercepts[rank] = mean_target - slope * centre;
  }
  return lines;
}

Eigen::RowVectorXd Predictor::readouts(const Scores& scores) const {
  const Eigen::RowVectorXd local_scores = scores(choice_.local);
  const Eigen::RowVectorXd local = local_.intercepts + local_scores * local_.slopes;
  const double global = global_.intercepts[max_rank - 1] +
                        scores(choice_.global).dot(global_.slopes.col(max_rank - 1));
  Eigen::RowVectorXd blends(readout_count);
  for (int readout = 0; readout < readout_count; ++readout) {
    const double weight = local_weight(choice_, readout / max_rank);
    blends[readout] =
        std::clamp(weight * local[readout % max_rank] + (1 - weight) * global, 0.0, 1.0);
  }
  return blends;
}

}  // namespace fewrun::pace
