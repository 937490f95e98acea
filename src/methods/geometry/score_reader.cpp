#include "methods/geometry/score_reader.hpp"

#include <algorithm>

#include "math/linear_algebra.hpp"

namespace fewrun {
namespace {

/// Both penalties are in units of a centred trace's mean squared length. The shared fit sees every
/// task of every system, so it needs far less.
constexpr float shared_penalty = 0.002F;
constexpr float task_penalty = 1;

/// Solves (X X' / n + penalty) w = X y / n by conjugate gradients, which never form X X' and so
/// cost time in proportion to the size of X.
Eigen::VectorXf shared_weights(const Eigen::MatrixXf& traces, const Eigen::VectorXf& centred_scores,
                               float penalty) {
  const auto count = static_cast<float>(traces.cols());
  Eigen::VectorXf weights = Eigen::VectorXf::Zero(traces.rows());
  Eigen::VectorXf residual = traces * centred_scores / count;
  Eigen::VectorXf direction = residual;
  const float enough = 1e-5F * residual.squaredNorm();
  for (int step = 0; step < 40 && residual.squaredNorm() > enough; ++step) {
    Eigen::VectorXf image = penalty * direction;
    for (const auto& trace : traces.colwise()) image += trace * (trace.dot(direction) / count);
    const float before = residual.squaredNorm();
    const float length = before / direction.dot(image);
    weights += length * direction;
    residual -= length * image;
    direction = residual + direction * (residual.squaredNorm() / before);
  }
  return weights;
}

/// Solves the dual ridge problem, as a task has fewer traces than a trace has entries.
Eigen::VectorXf task_weights(const Eigen::MatrixXf& traces, const Eigen::VectorXf& centred_scores,
                             float penalty) {
  Eigen::MatrixXd products = (traces.transpose() * traces).cast<double>();
  products.diagonal().array() += penalty;
  const Eigen::VectorXf dual =
      solve_positive_definite(products, centred_scores.cast<double>()).cast<float>();
  return traces * dual;
}

}  // namespace

std::optional<TracePrediction> ScoreReader::predict(int task, std::span<const float> trace) const {
  if (spreads[task] <= 0) return std::nullopt;
  const Eigen::VectorXf centred = shortened(trace, centres.rows()) - centres.col(task);
  return TracePrediction{
      .centred_score = std::clamp<double>(centred.dot(weights.col(task)), least_centred_score,
                                          most_centred_score),
      .novelty = centred.squaredNorm() / spreads[task]};
}

ScoreReader fit_score_reader(TraceTable table, const Eigen::VectorXd& scores) {
  ScoreReader reader{.centres = centre_by_task(table),
                     .weights = Eigen::MatrixXf::Zero(table.vectors.rows(), table.tasks()),
                     .spreads = std::vector<float>(table.tasks()),
                     .least_centred_score = scores.minCoeff() - scores.mean(),
                     .most_centred_score = scores.maxCoeff() - scores.mean()};
  const float typical = table.vectors.squaredNorm() / std::max<float>(table.vectors.cols(), 1);
  if (typical < 1e-9F) return reader;

  const Eigen::VectorXf centred_scores =
      (scores(table.system).array() - scores.mean()).cast<float>();
  const Eigen::VectorXf shared =
      shared_weights(table.vectors, centred_scores, shared_penalty * typical);
  const Eigen::VectorXf residuals = centred_scores - table.vectors.transpose() * shared;
  for (int task = 0; task < table.tasks(); ++task) {
    const int count = table.count(task);
    if (count < 2) continue;
    const Eigen::MatrixXf traces = table.of_task(task);
    reader.weights.col(task) =
        shared +
        task_weights(traces, residuals.segment(table.first[task], count), task_penalty * typical);
    // This is shrunk towards the mean over all tasks, as a few references may agree exactly.
    reader.spreads[task] = (traces.squaredNorm() + 4 * typical) / static_cast<float>(count + 4);
  }
  return reader;
}

}  // namespace fewrun
