#include "methods/traces/correction.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "fewrun/error.hpp"
#include "math/distributions.hpp"
#include "math/irt.hpp"
#include "methods/replay.hpp"

namespace fewrun {
namespace {

constexpr int longest_read_vector = 1024;

/// One held-out estimate, to which the gain is fitted.
struct GainSample {
  int group = 0;
  double error = 0;  ///< The true score less the estimate from outcomes.
  double innovation = 0;
  double variance = 0;  ///< The squared half-width of that estimate's 90% interval.
  double novelty = 0;
};

double variance_share(double variance, double usual) {
  return variance < usual ? variance / usual : 1;
}

double trace_innovation(double from_traces, double from_outcomes) {
  return from_traces - (from_outcomes / 2);
}

struct FoldReader {
  ScoreReader reader;
  double mean_score = 0;
};

FoldReader fit_reader(const OutcomeMatrix& outcomes, TraceTable table) {
  const std::vector<double> completed = completed_scores(outcomes);
  const Eigen::Map<const Eigen::VectorXd> scores(completed.data(), std::ssize(completed));
  return {fit_score_reader(std::move(table), scores), scores.mean()};
}

std::vector<FoldReader> fit_fold_readers(const References& references, const TraceView& view,
                                         const std::vector<Fold>& folds,
                                         const std::vector<int>& tasks, int size) {
  std::vector<FoldReader> readers(folds.size());
  const auto view_index = &view - references.views.data();
  for_each_training_set(references, folds, [&](int fold, const References& training) {
    readers[fold] = fit_reader(
        training.outcomes,
        make_trace_table(training.views[view_index], training.outcomes.tasks(), tasks, size));
  });
  return readers;
}

std::optional<TracePrediction> mean_prediction(const ScoreReader& reader,
                                               const VectorsByTask& traces,
                                               std::span<const int> tasks) {
  TracePrediction sum;
  int count = 0;
  for (const int task : tasks) {
    if (const auto prediction = reader.predict(task, traces.at(task))) {
      sum = {sum.centred_score + prediction->centred_score, sum.novelty + prediction->novelty};
      ++count;
    }
  }
  if (count == 0) return std::nullopt;
  return TracePrediction{sum.centred_score / count, sum.novelty / count};
}

using GainSamplesBySize = std::map<int, std::vector<GainSample>>;

GainSamplesBySize gather_gain_samples(std::span<const HeldOutSample> samples, const TraceView& view,
                                      const std::vector<FoldReader>& readers) {
  GainSamplesBySize by_size;
  for (const HeldOutSample& sample : samples) {
    const auto& [reader, mean_score] = readers[sample.fold];
    if (const auto prediction =
            mean_prediction(reader, *view.systems[sample.system], sample.tasks)) {
      by_size[std::ssize(sample.tasks)].push_back(
          {.group = sample.group,
           .error = sample.truth - sample.estimate.score,
           .innovation =
               trace_innovation(prediction->centred_score, sample.estimate.score - mean_score),
           .variance = square(sample.estimate.half_width()),
           .novelty = prediction->novelty});
    }
  }
  return by_size;
}

Eigen::ArrayXd column_of(const std::vector<GainSample>& samples, double GainSample::* field) {
  Eigen::ArrayXd values(samples.size());
  std::ranges::transform(samples, values.begin(), field);
  return values;
}

/// A gain is 0 unless significant at this one-sided confidence, with at least `groups` groups.
struct GainTest {
  double confidence = 0;
  int groups = 0;
};

constexpr GainTest gain_test_on_random_tasks{.confidence = 0.8, .groups = 3};
/// The test on chosen tasks is stricter. Every system gets one sample of much the same tasks, so
/// the errors are correlated in a way that a standard error from a few groups does not capture.
constexpr GainTest gain_test_on_chosen_tasks{.confidence = 0.975, .groups = 10};

struct Gain {
  double value = 0;
  double error_ratio = 1;
};

/// Returns the gain with the least absolute error, times max(1 - (t_critical / t)^2, 0). Here t is
/// the least-squares gain over its standard error, and t_critical is Student's quantile at the
/// test's confidence. The standard error is clustered by group, whose samples are correlated.
Gain fit_gain(const std::vector<GainSample>& samples, double usual_variance,
              const GainTest& gain_test) {
  const Eigen::ArrayXd errors = column_of(samples, &GainSample::error);
  Eigen::ArrayXd steps = column_of(samples, &GainSample::innovation);
  for (int sample = 0; sample < samples.size(); ++sample) {
    steps[sample] *= variance_share(samples[sample].variance, usual_variance);
  }
  const double cross_product = (steps * errors).sum();
  if (cross_product <= 0) return {};

  const double least_squares = cross_product / steps.square().sum();
  std::map<int, double> group_sums;
  for (int sample = 0; sample < samples.size(); ++sample) {
    group_sums[samples[sample].group] +=
        steps[sample] * (errors[sample] - (least_squares * steps[sample]));
  }
  const auto groups = static_cast<double>(group_sums.size());
  if (groups < gain_test.groups) return {};
  double shrinkage = 0;
  for (const double group_sum : std::views::values(group_sums))
    shrinkage += square(group_sum / cross_product);
  shrinkage *= square(student_quantile(gain_test.confidence, groups - 1)) * groups / (groups - 1);

  const double gain = best_share(steps, errors) * std::max(1 - shrinkage, 0.0);
  return {gain, (errors - gain * steps).abs().sum() / errors.abs().sum()};
}

void fit_at_size(TraceCorrection& correction, int size, const std::vector<GainSample>& random,
                 const std::vector<GainSample>& chosen) {
  const double usual = column_of(random, &GainSample::variance).mean();
  const Gain gain = fit_gain(random, usual, gain_test_on_random_tasks);
  const auto record = [&](BySize& table, double value) {
    table.sizes.push_back(size);
    table.values.push_back(value);
  };
  record(correction.gain, gain.value);
  record(correction.gain_when_chosen,
         std::min(gain.value, fit_gain(chosen, usual, gain_test_on_chosen_tasks).value));
  record(correction.usual_variance, usual);
  record(correction.error_ratio, gain.error_ratio);
  record(correction.novelty_limit, 1.5 * column_of(random, &GainSample::novelty).maxCoeff());
}

}  // namespace

Estimate TraceCorrection::apply(Estimate outcomes, const TargetTraces& target) const {
  if (target.mean.novelty > novelty_limit.at(target.count)) {
    outcomes.warnings.emplace_back(
        "the traces are unlike any reference's, so the estimate rests on outcomes alone");
    return outcomes;
  }
  const double step = (target.chosen ? gain_when_chosen : gain).at(target.count) *
                      variance_share(square(target.half_width), usual_variance.at(target.count)) *
                      trace_innovation(target.mean.centred_score, outcomes.score - mean_score);
  const double score = std::clamp(outcomes.score + step, 0.0, 1.0);
  for (double* end : {&outcomes.low, &outcomes.high}) {
    *end = std::clamp(*end + score - outcomes.score, 0.0, 1.0);
  }
  outcomes.score = score;
  return outcomes;
}

Json TraceCorrection::save() const {
  return {{"input", input.save()},
          {"centres", pack_vectors(reader.centres)},
          {"weights", pack_vectors(reader.weights)},
          {"spreads", reader.spreads},
          {"least_lead", reader.least_centred_score},
          {"most_lead", reader.most_centred_score},
          {"mean_score", mean_score},
          {"gain", gain.save()},
          {"gain_when_chosen", gain_when_chosen.save()},
          {"usual_variance", usual_variance.save()},
          {"error_ratio", error_ratio.save()},
          {"novelty_limit", novelty_limit.save()}};
}

TraceCorrection TraceCorrection::load(const Json& saved) {
  TraceCorrection loaded{.input = TraceInput::load(saved.at("input")),
                         .reader = {.centres = unpack_vectors(saved.at("centres")),
                                    .weights = unpack_vectors(saved.at("weights")),
                                    .spreads = saved.at("spreads"),
                                    .least_centred_score = saved.at("least_lead"),
                                    .most_centred_score = saved.at("most_lead")},
                         .mean_score = saved.at("mean_score"),
                         .gain = BySize::load(saved.at("gain")),
                         .gain_when_chosen = BySize::load(saved.at("gain_when_chosen")),
                         .usual_variance = BySize::load(saved.at("usual_variance")),
                         .error_ratio = BySize::load(saved.at("error_ratio")),
                         .novelty_limit = BySize::load(saved.at("novelty_limit"))};
  const ScoreReader& reader = loaded.reader;
  if (reader.centres.size() == 0 || reader.weights.rows() != reader.centres.rows() ||
      reader.weights.cols() != reader.centres.cols() ||
      reader.spreads.size() != reader.centres.cols() ||
      reader.least_centred_score > reader.most_centred_score) {
    fail("its trace weights are malformed");
  }
  return loaded;
}

std::optional<TraceCorrection> fit_correction(const References& references, const TraceView& view,
                                              const std::vector<Fold>& folds,
                                              const FoldModels& base_models, std::uint64_t seed) {
  const int tasks = references.outcomes.tasks();
  TraceCorrection correction{.input = {view.space, view_shape(view).length}};
  const int size = std::min(correction.input.length, longest_read_vector);
  // Cross-validating on a sample of tasks bounds the work. The folds' readers learn less than the
  // final one, so the gain errs on the low side.
  const std::vector<int> panel = sample_traced_tasks(view, tasks, 3000, 60, seed);
  const TraceValidation validation(references, view,
                                   {.folds = folds,
                                    .sizes = {1, 2, 5, 12, 30},
                                    .samples_per_size = 600,
                                    .tasks = panel,
                                    .seed = seed});
  const std::vector<FoldReader> readers = fit_fold_readers(references, view, folds, panel, size);

  const GainSamplesBySize random =
      gather_gain_samples(validation.on_random_tasks(base_models), view, readers);
  if (random.empty()) return std::nullopt;
  GainSamplesBySize chosen;
  if (base_models.front()->chooses(Selection::best)) {
    chosen = gather_gain_samples(validation.on_chosen_tasks(base_models), view, readers);
  }
  for (const auto& [count, samples] : random)
    fit_at_size(correction, count, samples, chosen[count]);
  if (std::ranges::min(correction.error_ratio.values) > 0.98) return std::nullopt;

  FoldReader whole = fit_reader(references.outcomes, make_trace_table(view, tasks, size));
  correction.reader = std::move(whole.reader);
  correction.mean_score = whole.mean_score;
  // Saving and loading gives a backtest the same rounding as a calibration file.
  return TraceCorrection::load(correction.save());
}

}  // namespace fewrun
