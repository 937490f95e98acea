#include "methods/traces/evidence_fit.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "core/lineage.hpp"
#include "core/random.hpp"
#include "fewrun/parallel.hpp"
#include "math/distributions.hpp"
#include "math/irt.hpp"
#include "methods/traces/shared_phrases.hpp"

namespace fewrun {
namespace {

constexpr double trace_doubt = 1;
/// Effort has several channels, one of which may look good by luck, and a price is no skill.
constexpr double effort_doubt = 6;
/// Fewer line up by luck too often, and say too little of how far a style can mislead.
constexpr std::size_t fewest_held_out_models = 6;
/// Five runs' reading must add this share to the information in the references' scores.
constexpr double least_information_share = 0.04;
constexpr std::array evidence_sizes{1, 2, 5, 12, 30, 100};

std::vector<Fold> family_and_model_folds(std::vector<SystemInfo> systems) {
  std::vector<Fold> folds = inner_folds(systems, 5);
  if (strictest_holdout(systems) != Holdout::family) return folds;
  for (SystemInfo& system : systems) system.family = model_or_name(system);
  std::ranges::move(inner_folds(systems, 5), std::back_inserter(folds));
  return folds;
}

/// Enough tasks to cross-validate on, in random order. A sample bounds the work.
std::vector<int> validation_tasks(const TraceTable& table, std::uint64_t seed) {
  constexpr int enough_runs = 6000;
  constexpr std::size_t enough_tasks = 30;
  std::vector<int> tasks;
  for (int runs = 0;
       const int task : Random(seed).fork("traced tasks").permutation(table.tasks())) {
    if (runs >= enough_runs && tasks.size() >= enough_tasks) break;
    if (table.count(task) > 0) tasks.push_back(task);
    runs += table.count(task);
  }
  return tasks;
}

/// A channel's runs, and how a reader is to be fitted to them.
struct ChannelRuns : ReadableRuns {
  Eigen::MatrixXf concealed;  ///< To fit to in place of the table's vectors, if it is not empty.
  TaskDetail detail = TaskDetail::centre_and_weights;
};

ChannelRuns channel_runs(const RunChannel& channel, const References& references, bool conceals) {
  ChannelRuns runs{channel.runs_of(references)};
  if (channel.is_effort()) {
    runs.detail = TaskDetail::centre;
  } else if (const TraceView& view = *find_view(references, channel.input.space); conceals) {
    if (view.terms.empty())
      runs.detail = TaskDetail::offset;
    else
      runs.concealed = with_shared_phrases_only(runs.table, view);
  }
  return runs;
}

/// By task, the likely mean outcome of the references in `table`. Their real mean would give away
/// those who are not in it, or the first of several trials, to anyone who knows the task's pass
/// rate.
std::vector<float> likely_pass_rates(const TraceTable& table, const OutcomeMatrix& outcomes,
                                     const Eigen::VectorXd& scores) {
  Eigen::ArrayXd surprises = Eigen::ArrayXd::Zero(table.tasks());
  Eigen::ArrayXd counts = surprises;
  for (int system = 0; system < outcomes.systems(); ++system) {
    for (const Cell& cell : outcomes.cells(system)) {
      surprises[cell.task] += cell.mean - scores[system];
      ++counts[cell.task];
    }
  }
  std::vector<float> rates(table.tasks());
  for (int task = 0; task < table.tasks(); ++task) {
    if (table.count(task) == 0) continue;
    const double score =
        scores(std::span(table.system).subspan(table.first[task], table.count(task))).mean();
    rates[task] = static_cast<float>(
        std::clamp(score + surprises[task] / std::max(counts[task], 1.0), 0.0, 1.0));
  }
  return rates;
}

/// These systems' runs of these tasks, to fit to. The tasks are numbered by their place.
ReadableRuns runs_among(const ChannelRuns& all, std::span<const int> systems,
                        std::span<const int> tasks) {
  ReadableRuns kept{{.systems = all.table.systems}};
  std::vector<int> columns;
  for (const int task : tasks) {
    for (int column = all.table.first[task]; column < all.table.first[task + 1]; ++column) {
      if (!std::ranges::binary_search(systems, all.table.system[column])) continue;
      columns.push_back(column);
      kept.table.system.push_back(all.table.system[column]);
      kept.outcomes.push_back(all.outcomes[column]);
    }
    kept.table.first.push_back(static_cast<int>(columns.size()));
  }
  kept.table.vectors = (all.concealed.size() > 0 ? all.concealed : all.table.vectors)(
      Eigen::placeholders::all, columns);
  return kept;
}

/// One reference, as a reader that was fitted without it reads its runs.
struct HeldOutReading {
  int system = 0;
  double lead = 0;  ///< Its score less the reader's mean score.
  Eigen::ArrayXd predictions;
  Eigen::ArrayXd surprises;
  Eigen::ArrayXd novelties;
};

std::vector<HeldOutReading> read_held_out(const ChannelRuns& runs, const Eigen::VectorXd& scores,
                                          Fold fold, std::span<const int> tasks) {
  std::ranges::sort(fold.training);
  const ScoreReader reader =
      fit_score_reader(runs_among(runs, fold.training, tasks), scores, runs.detail);
  std::vector<HeldOutReading> readings;
  for (const int system : fold.held_out) {
    Eigen::ArrayX3d read(tasks.size(), 3);
    int count = 0;
    for (int place = 0; place < std::ssize(tasks); ++place) {
      const int column = runs.table.column(system, tasks[place]);
      if (column < 0) continue;
      const auto trace = runs.table.vectors.col(column);
      if (const auto prediction = reader.predict(place, std::span(trace.data(), trace.size()))) {
        read.row(count++) << prediction->centred_score,
            runs.outcomes[column] - reader.pass_rates[place], prediction->novelty;
      }
    }
    if (count < 2) continue;
    readings.push_back({system, scores[system] - reader.mean_score, read.col(0).head(count),
                        read.col(1).head(count), read.col(2).head(count)});
  }
  return readings;
}

/// Half as much again as the largest mean over so many of one reference's runs.
double novelty_limit(std::span<const HeldOutReading> readings, int size) {
  double largest = 0;
  for (const HeldOutReading& one : readings) {
    const Eigen::Index count = std::min<Eigen::Index>(size, one.novelties.size());
    for (Eigen::Index first = 0; first + count <= one.novelties.size(); first += count)
      largest = std::max(largest, one.novelties.segment(first, count).mean());
  }
  return 1.5 * largest;
}

/// The slope of the predictions on the surprises within systems, and the variance about it.
std::pair<double, double> fit_within_systems(std::span<const HeldOutReading> readings) {
  Eigen::Matrix2d products = Eigen::Matrix2d::Zero();
  double freedom = 0;
  for (const HeldOutReading& one : readings) {
    Eigen::MatrixX2d pairs(one.surprises.size(), 2);
    pairs << one.surprises - one.surprises.mean(), one.predictions - one.predictions.mean();
    products += pairs.transpose() * pairs;
    freedom += static_cast<double>(pairs.rows() - 1);
  }
  const double slope = products(0, 1) / (products(0, 0) + 1e-9);
  return {slope, std::max(products(1, 1) - slope * products(0, 1), 0.0) / freedom};
}

/// All but the reader; unset where the readings say too little.
std::optional<RunEvidence> fit_likelihood(const RunChannel& channel,
                                          std::span<const HeldOutReading> readings,
                                          std::span<const SystemInfo> systems) {
  if (readings.empty()) return std::nullopt;
  const auto [outcome_slope, run_variance] = fit_within_systems(readings);
  Eigen::ArrayXd leads(readings.size());
  Eigen::ArrayXd means(readings.size());
  for (int at = 0; at < leads.size(); ++at) {
    leads[at] = readings[at].lead;
    means[at] = (readings[at].predictions - outcome_slope * readings[at].surprises).mean();
  }
  const double product = (means * leads).sum();
  if (product <= 1e-9) return std::nullopt;
  const double slope = product / leads.square().sum();
  const Eigen::ArrayXd errors = means - slope * leads;

  std::map<std::string, double> by_model;
  for (int at = 0; at < leads.size(); ++at)
    by_model[model_or_name(systems[readings[at].system])] += errors[at] * leads[at] / product;
  if (by_model.size() < fewest_held_out_models) return std::nullopt;
  const auto models = static_cast<double>(by_model.size());
  double inverse_t_squared = 0;
  for (const double share : std::views::values(by_model))
    inverse_t_squared += square(share) * models / (models - 1);
  const double trust = 1 - (channel.is_effort() ? effort_doubt : trace_doubt) * inverse_t_squared;
  // The floor keeps references that line up exactly from pinning a target to within a point.
  const double system_variance =
      errors.square().mean() * models / (models - 2) + square(0.01 * slope);

  RunEvidence evidence{.channel = channel, .slope = slope, .outcome_slope = outcome_slope};
  for (const int size : evidence_sizes) {
    evidence.precision.sizes.push_back(size);
    evidence.precision.values.push_back(trust / (system_variance + run_variance / size));
    evidence.novelty_limit.values.push_back(novelty_limit(readings, size));
  }
  evidence.novelty_limit.sizes = evidence.precision.sizes;
  if (square(slope) * evidence.precision.at(5) * leads.square().mean() < least_information_share)
    return std::nullopt;
  return evidence;
}

}  // namespace

std::vector<RunEvidence> fit_evidence(const References& references, const FitOptions& options) {
  const std::vector<RunChannel> channels = run_channels(references);
  if (channels.empty()) return {};
  const std::vector<Fold> folds = family_and_model_folds(references.systems);
  const std::vector<double> completed = completed_scores(references);
  const Eigen::VectorXd scores = Eigen::VectorXd::Map(completed.data(), std::ssize(completed));
  std::vector<RunEvidence> all;
  for (const RunChannel& channel : channels) {
    ChannelRuns runs = channel_runs(channel, references, !options.public_runs);
    const std::vector<int> tasks = validation_tasks(runs.table, options.seed);
    std::vector<std::vector<HeldOutReading>> by_fold(folds.size());
    parallel_for(std::ssize(folds), [&](int fold) {
      by_fold[fold] = read_held_out(runs, scores, folds[fold], tasks);
    });
    std::optional<RunEvidence> evidence = fit_likelihood(
        channel, std::views::join(by_fold) | std::ranges::to<std::vector>(), references.systems);
    if (!evidence) continue;
    std::vector<float> pass_rates = likely_pass_rates(runs.table, references.outcomes, scores);
    if (runs.concealed.size() > 0) runs.table.vectors = std::move(runs.concealed);
    evidence->reader =
        fit_score_reader({std::move(runs.table), std::move(runs.outcomes)}, scores, runs.detail);
    evidence->reader.pass_rates = std::move(pass_rates);
    // Saving and loading gives a backtest the same rounding as a calibration file.
    all.push_back(RunEvidence::load(evidence->save()));
  }
  return all;
}

}  // namespace fewrun
