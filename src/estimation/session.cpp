#include "fewrun/session.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "calibration/fitted_model.hpp"
#include "core/lineage.hpp"
#include "core/names.hpp"
#include "core/random.hpp"
#include "estimation/guarantee.hpp"
#include "estimation/picked_tasks.hpp"
#include "fewrun/error.hpp"
#include "math/distributions.hpp"
#include "math/sampling.hpp"
#include "methods/method.hpp"
#include "methods/task_scores.hpp"
#include "model/joint/joint_posterior.hpp"
#include "model/system/task_means.hpp"

namespace fewrun {
namespace {

/// So many tasks without a score are put down to chance.
constexpr std::size_t few_unscored_tasks = 2;

void check_run(const Run& run) {
  if (run.score && !(*run.score >= 0 && *run.score <= 1)) {
    fail("task '{}': the score is {}, but must lie between 0 and 1", run.task, *run.score);
  }
  if (run.cost_usd && !(*run.cost_usd >= 0 && std::isfinite(*run.cost_usd))) {
    fail("task '{}': the cost is {}, but must be 0 or more", run.task, *run.cost_usd);
  }
  for (const float count : {run.effort.steps, run.effort.tokens, run.effort.output_tokens}) {
    if (!(count >= 0 && std::isfinite(count)))
      fail("task '{}': a count of steps or tokens is {}, but must be 0 or more", run.task, count);
  }
}

void check_vector_spaces(const Run& run, const Model& model) {
  if (run.vectors.empty()) return;
  for (const VectorSpace& wanted : model.spaces()) {
    const auto label_of = [](const TraceVector& vector) { return vector.space.label(); };
    const auto same_kind = std::ranges::find(run.vectors, wanted.label(), label_of);
    const auto is_accepted = [&](const TraceVector& vector) {
      return wanted.accepts(vector.space);
    };
    if (same_kind == run.vectors.end() || std::ranges::any_of(run.vectors, is_accepted)) continue;
    if (wanted.is_number()) {
      fail("task '{}': its {} is from the grader '{}', but the calibration's are from '{}'",
           run.task, wanted.encoder, same_kind->space.summarizer, wanted.summarizer);
    }
    fail(
        "task '{}': its {} vector is from encoder '{}' and summariser '{}', but the calibration's "
        "are from '{}' and '{}'",
        run.task, wanted.kind, same_kind->space.encoder, same_kind->space.summarizer,
        wanted.encoder, wanted.summarizer);
  }
}

void check_target(const TargetInfo& target, const Calibration& calibration) {
  if (!target.date.empty() && !date_in_years(target.date)) {
    fail("the target's date is '{}', but must be written YYYY-MM-DD", target.date);
  }
  if (const auto& prior = target.prior;
      prior && !(prior->mean >= 0 && prior->mean <= 1 && prior->sd > 0)) {
    fail("the prior is {} ± {}, but needs a mean from 0 to 1 and a positive spread", prior->mean,
         prior->sd);
  }
  if (target.like.empty()) return;
  std::vector<std::string> names;
  for (const ReferenceSummary& other : calibration.references) names.push_back(other.system.name);
  if (std::ranges::contains(names, target.like)) return;
  fail("{} has no reference '{}', and there is no such file; the closest is '{}'",
       calibration.benchmark, target.like, closest_name(target.like, names));
}

/// Without references the default method has no curves, but an earlier version's runs need them.
std::shared_ptr<const Model> model_for(const TargetInfo& target, const Calibration& calibration) {
  if (target.like_runs.empty()) return calibration.model;
  if (!is_default_method(calibration)) {
    fail("{} takes results only with a calibration of the method 'auto', and this one is of '{}'",
         option_name("like"), calibration.method);
  }
  return curves_model_of(calibration);
}

std::shared_ptr<const OwnFit> fit_earlier_version(const Model& model, const TargetInfo& target,
                                                  const Calibration& calibration) {
  Posterior earlier = *model.start({.deterministic = target.deterministic})->posterior();
  for (const Run& run : target.like_runs) {
    check_run(run);
    if (run.score) earlier.observe(calibration.task_index(run.task), *run.score);
  }
  return std::make_shared<OwnFit>(OwnFit::of(earlier.settled()));
}

}  // namespace

struct Session::State {
  enum class TaskState : char { open, pending, scored, closed };

  /// Owns an estimator, and copies it when copied.
  struct OwnedEstimator : std::unique_ptr<Estimator> {
    explicit OwnedEstimator(std::unique_ptr<Estimator> owned) : unique_ptr(std::move(owned)) {}
    OwnedEstimator(const OwnedEstimator& other) : unique_ptr(other->clone()) {}
    OwnedEstimator(OwnedEstimator&&) = default;
  };

  std::shared_ptr<const Calibration> calibration;
  std::shared_ptr<const Model> model;
  SessionOptions options;
  OwnedEstimator estimator;
  TaskScores task_scores;
  std::vector<TaskState> states;
  std::vector<int> pending;
  std::vector<Run> runs;
  std::vector<double> costs;
  std::vector<int> order;      ///< The order of a non-adaptive selection, made on first use.
  std::size_t order_done = 0;  ///< Every task in `order` before this index is closed.
  std::optional<GuaranteePlan> guarantee;
  std::shared_ptr<const Estimator> fresh_estimator;  ///< The guarantee replays the runs from it.
  /// Chooses the tasks where it knows more than `estimator`: a gate's hints, or the earlier
  /// version's score.
  std::optional<OwnedEstimator> chooser;
  std::shared_ptr<const OwnFit> earlier;  ///< Null unless it has a part in the estimate.

  [[nodiscard]] std::vector<int> fixed_order() const {
    const Random random = Random(options.seed).fork("selection");
    std::vector<int> tasks;
    if (guarantee) {
      for (const Draw& draw : guarantee->draws()) tasks.push_back(draw.task);
    } else if (options.selection == Selection::random) {
      tasks = Random(random).permutation(task_scores.tasks());
    } else {
      std::vector<double> rates;
      for (const TaskSummary& task : calibration->tasks)
        rates.push_back(task.pass_rate.value_or(0.5));
      tasks = stratified_order(rates, random);
    }
    return tasks;
  }

  std::vector<int> choose_in_order(int count) {
    if (order.empty()) order = fixed_order();
    while (order_done < order.size() && states[order[order_done]] >= TaskState::scored)
      ++order_done;
    std::vector<int> chosen;
    for (const int task : std::span(order).subspan(order_done)) {
      if (std::ssize(chosen) == count) break;
      if (states[task] == TaskState::open) chosen.push_back(task);
    }
    return chosen;
  }

  [[nodiscard]] std::vector<int> choose_by_model(int count) const {
    std::vector<int> candidates(states.size());
    std::size_t open = 0;
    for (int task = 0; task < std::ssize(states); ++task) {
      candidates[open] = task;
      open += states[task] == TaskState::open ? 1 : 0;
    }
    candidates.resize(open);
    if (candidates.empty()) return {};
    return (chooser ? *chooser : estimator)
        ->choose({.rule = options.selection,
                  .count = std::min<int>(count, std::ssize(candidates)),
                  .candidates = candidates,
                  .pending = pending,
                  .costs = costs,
                  .outcomes_only = options.outcomes_only && options.evidence.empty()});
  }

  [[nodiscard]] bool may_rerun(int task) const {
    return states[task] == TaskState::scored && !guarantee &&
           task_scores.trials(task) < options.max_trials;
  }

  /// The order is blind to the outcomes, since reruns of only the failures would bias the score.
  [[nodiscard]] std::vector<int> choose_reruns(int count) const {
    std::vector<int> tasks = Random(options.seed).fork("reruns").permutation(task_scores.tasks());
    std::erase_if(tasks, [&](int task) { return !may_rerun(task); });
    std::ranges::stable_sort(tasks, {}, [&](int task) { return task_scores.trials(task); });
    tasks.resize(std::min<std::size_t>(tasks.size(), count));
    return tasks;
  }

  [[nodiscard]] GuaranteeRecord guaranteed_estimate(double level) const {
    std::vector<bool> tried;
    for (const TaskState state : states) tried.push_back(state != TaskState::open);
    for (const Run& run : runs) {
      if (!run.score) tried[calibration->task_index(run.task)] = true;
    }
    return guarantee->estimate(
        *fresh_estimator, {&task_scores, std::move(tried), pending, options.stops_early}, level);
  }

  /// A run is usually of the task last asked for, so checking that first saves a search.
  [[nodiscard]] int find_task(const std::string& id) const {
    const bool last_asked = !pending.empty() && calibration->tasks[pending.back()].id == id;
    return last_asked ? pending.back() : calibration->task_index(id);
  }

  [[nodiscard]] bool may_repeat(int task) const {
    return !guarantee && options.selection == Selection::best &&
           calibration->model->usual_trials() > 1 && task_scores.trials(task) < options.max_trials;
  }

  /// Moves an estimate of a finished pass into the range that the runs so far leave possible.
  [[nodiscard]] Estimate within_bounds(Estimate estimate) const {
    // The other tasks can at worst all fail and at best all pass.
    const double least = std::clamp(task_scores.total() / task_scores.tasks(), 0.0, 1.0);
    const double most = std::min(
        least + 1.0 * (task_scores.tasks() - task_scores.tasks_run()) / task_scores.tasks(), 1.0);
    for (double* value : {&estimate.score, &estimate.low, &estimate.high})
      *value = std::clamp(*value, least, most);
    return estimate;
  }

  /// A series of two, in which the target is the second.
  [[nodiscard]] JointPosterior after_earlier(const Posterior& settled) const {
    return {{earlier, std::make_shared<OwnFit>(OwnFit::of(settled))},
            Relation::series,
            Random(options.seed)};
  }

  [[nodiscard]] Estimate model_estimate(double level) const {
    Estimate own = estimator->estimate(level);
    if (const Posterior* posterior = estimator->posterior();
        options.for_gate && posterior != nullptr && posterior->reading())
      widen_to_cover(own, OwnFit::of(posterior->without_reading().settled()).estimate(level));
    if (!earlier) return own;
    const JointPosterior joint = after_earlier(estimator->posterior()->settled());
    Estimate estimate = joint.score(1, Score::this_pass, level);
    estimate.warnings = std::move(own.warnings);
    if (picking_may_explain(*earlier, joint.own(1)))
      estimate.warnings.push_back("the tasks run " + picked_by_outcome_text("the earlier version"));
    return estimate;
  }

  /// `wanted` completes the message of the error, where the method has no joint posterior.
  [[nodiscard]] Posterior settled_posterior(std::string_view wanted) const {
    if (estimator->posterior() == nullptr)
      fail("only a calibration fitted to references by the method 'auto' gives {}", wanted);
    Posterior settled = estimator->posterior()->settled();
    if (earlier) {
      const JointPosterior joint = after_earlier(settled);
      const Eigen::ArrayXf& own = joint.own(1).scores;
      settled.move_to(own + static_cast<float>(joint.carry()) * (earlier->scores - own),
                      joint.expected(1, Score::this_pass));
    }
    return settled;
  }

  [[nodiscard]] std::vector<double> expected_scores() const {
    std::vector<double> expected = (earlier ? *chooser : estimator)->expected_scores();
    if (expected.empty())
      expected.assign(task_scores.tasks(),
                      (task_scores.total() + 1) / (task_scores.tasks_run() + 2));
    return expected;
  }

  [[nodiscard]] Reruns reruns() const {
    if (const Posterior* posterior = estimator->posterior())
      return OwnFit::of(posterior->settled()).reruns;
    std::map<int, SeenTask> seen;
    for (const Run& run : runs) {
      const int task = calibration->task_index(run.task);
      if (run.score) seen.try_emplace(task, task).first->second.add(*run.score);
    }
    const std::vector<double> expected = expected_scores();
    const Eigen::ArrayXf chances =
        Eigen::ArrayXd::Map(expected.data(), std::ssize(expected)).cast<float>();
    return {chances * (1 - chances), std::vector(std::from_range, seen | std::views::values),
            std::nullopt, options.target.deterministic};
  }

  void check_task(int task) const {
    if (task < 0 || task >= task_scores.tasks()) {
      fail("task index {} is outside 0 to {}", task, task_scores.tasks() - 1);
    }
  }
};

Session::Session(std::shared_ptr<const Calibration> calibration, SessionOptions options) {
  const Calibration& fitted = *calibration;
  const int tasks = static_cast<int>(fitted.tasks.size());
  check_target(options.target, fitted);
  std::shared_ptr<const Model> model = model_for(options.target, fitted);
  State::OwnedEstimator estimator(model->start(options.target));
  state_ = std::make_unique<State>(std::move(calibration), std::move(model), std::move(options),
                                   std::move(estimator), TaskScores(tasks),
                                   std::vector(tasks, State::TaskState::open));
  const SessionOptions& chosen = state_->options;
  if (!chosen.target.like_runs.empty()) {
    state_->earlier = fit_earlier_version(*state_->model, chosen.target, fitted);
    TargetInfo near_earlier = chosen.target;
    const MeanDistribution& score = state_->earlier->score;
    if (!near_earlier.prior)
      near_earlier.prior = {score.mean(),
                            std::hypot(score.spread(), study_constants.planning_step)};
    state_->chooser.emplace(state_->model->start(near_earlier));
  }
  if (chosen.for_gate && chosen.target.has_hints()) {
    if (!state_->chooser) state_->chooser.emplace(state_->estimator);
    state_->estimator.reset(
        fitted.model->start({.deterministic = chosen.target.deterministic}).release());
    state_->earlier = nullptr;
  }
  for (const std::string& id : chosen.excluded) {
    state_->states[fitted.task_index(id)] = State::TaskState::closed;
  }
  state_->runs.reserve(64);
  if (chosen.per_dollar) state_->costs = costs_for_choice(fitted.task_costs());
  if (chosen.guarantee) {
    if (!chosen.excluded.empty()) fail("a guarantee must be free to draw any task: exclude none");
    state_->guarantee.emplace(fitted, chosen.seed);
    state_->fresh_estimator = (state_->earlier ? *state_->chooser : state_->estimator)->clone();
  }
}

Session::Session(const Session& other) : state_(std::make_unique<State>(*other.state_)) {}
Session::Session(Session&& other) noexcept = default;
Session::~Session() = default;

Session& Session::operator=(Session other) noexcept {
  state_.swap(other.state_);
  return *this;
}

std::vector<int> Session::ask(int count) {
  if (count <= 0) return {};
  std::vector<int> chosen;
  if (!state_->guarantee && state_->model->chooses(options().selection)) {
    chosen = state_->choose_by_model(count);
  }
  if (chosen.empty()) chosen = state_->choose_in_order(count);
  if (chosen.empty() && options().max_trials > 1) chosen = state_->choose_reruns(count);
  for (const int task : chosen) reserve(task);
  return chosen;
}

void Session::reserve(int task) {
  state_->check_task(task);
  if (state_->states[task] != State::TaskState::open && !state_->may_rerun(task)) return;
  state_->states[task] = State::TaskState::pending;
  state_->pending.push_back(task);
}

void Session::release(int task, bool for_good) {
  state_->check_task(task);
  if (std::erase(state_->pending, task) > 0) state_->states[task] = State::TaskState::open;
  if (for_good) state_->states[task] = State::TaskState::closed;
}

void Session::tell(Run run) {
  const int task = state_->find_task(run.task);
  check_run(run);
  check_vector_spaces(run, *calibration().model);

  const bool informative =
      run.score || (!run.vectors.empty() && run.fault != Fault::infrastructure);
  Observation observation{task, run.score, run.vectors, run.effort, run.cost_usd};
  if (options().outcomes_only && state_->estimator->posterior() != nullptr) {
    observation = {task, run.score};
    for (const auto& [name, value] : numbers_among(run.vectors)) {
      if (std::ranges::contains(options().evidence, normalized_name(name), normalized_name))
        observation.vectors.push_back(measured_number(name, value));
    }
  }
  if (informative) state_->estimator->observe(observation);
  if (state_->chooser && run.score) (*state_->chooser)->observe(observation);
  if (run.score) state_->task_scores.add(task, *run.score);
  release(task, informative && !run.score);
  State::TaskState& state = state_->states[task];
  if (run.score && state == State::TaskState::open && !state_->may_repeat(task))
    state = State::TaskState::scored;
  run.task = calibration().tasks[task].id;
  state_->runs.push_back(std::move(run));
}

void Session::revise(const std::map<std::size_t, Run>& revised) {
  if (revised.empty()) return;
  Session anew(shared_calibration(), options());
  for (std::size_t at = 0; at < runs().size(); ++at) {
    anew.tell(revised.contains(at) ? revised.at(at) : runs()[at]);
  }
  for (const int task : pending()) anew.reserve(task);
  for (int task = 0; task < state_->task_scores.tasks(); ++task) {
    const bool was_given_up =
        state_->states[task] == State::TaskState::closed && state_->task_scores.trials(task) == 0;
    if (was_given_up) anew.release(task, true);
  }
  *this = std::move(anew);
}

std::vector<int> Session::unscored_tasks() const {
  std::set<int> tasks;
  for (const Run& run : runs()) {
    if (run.score || run.fault != Fault::infrastructure) continue;
    const int task = calibration().task_index(run.task);
    if (state_->task_scores.trials(task) == 0) tasks.insert(task);
  }
  return {tasks.begin(), tasks.end()};
}

std::optional<Session> Session::with_unscored_failed() const {
  const std::vector<int> tasks = unscored_tasks();
  if (tasks.size() <= few_unscored_tasks) return std::nullopt;
  Session failed = *this;
  for (const int task : tasks) failed.tell({.task = calibration().tasks[task].id, .score = 0});
  return failed;
}

Estimate Session::estimate(double level) const {
  check_level(level);
  Estimate estimate = state_->guarantee ? state_->guaranteed_estimate(level).sampled
                                        : state_->model_estimate(level);
  if (!calibration().repeated_trials || options().target.deterministic) {
    const Estimate of_pass = state_->within_bounds(estimate);
    if (state_->guarantee || state_->estimator->posterior() == nullptr) {
      estimate = state_->reruns().widened(of_pass);
    } else {
      estimate.score = of_pass.score;
      widen_to_cover(estimate, of_pass);
    }
  }
  if (const auto failed = with_unscored_failed()) widen_to_cover(estimate, failed->estimate(level));
  if (options().for_gate) estimate.low = std::min(estimate.low, best_score());
  return estimate;
}

RerunNoise Session::rerun_noise() const { return state_->reruns().noise(); }

std::optional<GuaranteeRecord> Session::guarantee(double level) const {
  return state_->guarantee ? std::optional(state_->guaranteed_estimate(level)) : std::nullopt;
}

std::string Session::why_hints_are_unused() const {
  if (!options().target.has_hints()) return "";
  if (options().for_gate) return "a gate rests on the runs alone";
  if (state_->estimator->posterior() != nullptr) return "";
  return is_default_method(calibration())
             ? "the calibration has no references"
             : fmt::format("the method '{}' takes none", calibration().method);
}

double Session::best_score() const {
  double best = 0;
  for (const Run& run : runs()) best = std::max(best, run.score.value_or(0));
  return best;
}

std::string Session::evidence() const {
  return state_->guarantee ? "" : state_->estimator->evidence();
}

std::vector<double> Session::expected_scores() const { return state_->expected_scores(); }

std::vector<double> Session::task_chances() const {
  if (state_->estimator->posterior() != nullptr) {
    const Eigen::ArrayXf scores =
        mixed(state_->settled_posterior("").forecasts(), &TaskForecast::scores);
    return {scores.begin(), scores.end()};
  }
  std::vector<double> chances = expected_scores();
  for (int task = 0; task < std::ssize(chances) && !calibration().repeated_trials; ++task) {
    if (state_->task_scores.trials(task) > 0) chances[task] = state_->task_scores.mean(task);
  }
  return chances;
}

std::vector<std::vector<double>> Session::draw_chances(int draws) const {
  return state_->settled_posterior("draws of the tasks' chances")
      .draw_scores(draws, Random(options().seed).fork("posterior"));
}

std::vector<GroupEstimate> Session::estimate_groups(double level) const {
  check_level(level);
  const Posterior posterior = state_->settled_posterior("scores by category");
  const std::vector<TaskForecast> forecasts = posterior.forecasts();
  const OwnFit own = OwnFit::of(posterior);
  const auto was_run = [&](int task) { return state_->task_scores.trials(task) > 0; };
  std::vector<GroupEstimate> groups;
  for (const auto& [name, tasks] : group_tasks(calibration().tasks)) {
    groups.emplace_back(
        name, std::ssize(tasks), std::ranges::count_if(tasks, was_run),
        own.estimate(distribution_of_mean(posterior, forecasts, tasks), level, tasks));
  }
  if (groups.empty()) {
    fail(
        "the tasks of {} have no categories, and their ids make no groups; fit it with a category "
        "column in the runs or in {}",
        calibration().benchmark, option_name("tasks"));
  }
  if (const auto failed = with_unscored_failed()) {
    for (std::size_t at = 0; const GroupEstimate& group : failed->estimate_groups(level)) {
      widen_to_cover(groups[at++].estimate, group.estimate);
    }
  }
  return groups;
}

bool Session::has_groups() const {
  return state_->estimator->posterior() != nullptr && !group_tasks(calibration().tasks).empty();
}

bool Session::has_pass_rates() const {
  const Posterior* posterior = state_->estimator->posterior();
  return posterior != nullptr && posterior->calibration().model.repeatability > 0;
}

PassRates Session::estimate_pass_rates(int k, double level) const {
  constexpr int largest_k = 1000;
  check_level(level);
  if (k < 1 || k > largest_k) fail("the k of pass@k is {}, but must be from 1 to {}", k, largest_k);
  const Posterior posterior = state_->settled_posterior("pass@k");
  if (!has_pass_rates()) {
    fail(
        "pass@k needs references with repeated trials that pass or fail, and the calibration of {} "
        "records none",
        calibration().benchmark);
  }
  PassRates rates = fewrun::estimate_pass_rates(posterior, k, level);
  if (const auto failed = with_unscored_failed()) {
    const PassRates lower = failed->estimate_pass_rates(k, level);
    widen_to_cover(rates.any, lower.any);
    widen_to_cover(rates.all, lower.all);
  }
  return rates;
}

std::optional<MapPoint> Session::map_position() const { return state_->estimator->map_position(); }

const Calibration& Session::calibration() const { return *state_->calibration; }

const std::shared_ptr<const Calibration>& Session::shared_calibration() const {
  return state_->calibration;
}

const SessionOptions& Session::options() const { return state_->options; }
std::span<const Run> Session::runs() const { return state_->runs; }
std::span<const int> Session::pending() const { return state_->pending; }
int Session::tasks_run() const { return state_->task_scores.tasks_run(); }

}  // namespace fewrun
