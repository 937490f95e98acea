#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <utility>

#include "core/packed.hpp"
#include "fewrun/error.hpp"
#include "methods/geometry/trace_table.hpp"
#include "methods/pta/subset.hpp"
#include "methods/traces/held_out_samples.hpp"
#include "methods/traces/trace_input.hpp"
#include "methods/traces/trace_methods.hpp"

// PTA-IRT trains the networks of methods/pta/training.hpp twice, with different loss weights. One
// fit selects the tasks. The other is frozen, and a target's ability is fitted to its task
// parameters. The estimate is the mean chance at that ability over the tasks run, or over all tasks
// if `extrapolates` is set. The interval is a HeldOutSpread.

namespace fewrun {
namespace {

constexpr pta::LossWeights selection_weights{.teacher = 0.5, .distillation = 0.5};
constexpr pta::LossWeights estimation_weights{.teacher = 0.7, .distillation = 0.75};
constexpr int widest_trace_input = 384;

struct PtaFit {
  TraceInput input;
  bool extrapolates = false;
  std::vector<pta::Item> items;
  pta::Network trace_network;
  pta::TaskStatistics statistics;
  double mean_pass_rate = 0;
  HeldOutSpread spread;
};

pta::TrainingData training_data(const References& references, const TraceView& view, int length) {
  const OutcomeMatrix& outcomes = references.outcomes;
  TraceTable table = make_trace_table(view, outcomes.tasks(), std::min(length, widest_trace_input));
  for (auto trace : table.vectors.colwise()) trace.normalize();
  pta::TrainingData data{.systems = outcomes.systems(), .tasks = outcomes.tasks()};
  for (int system = 0; system < outcomes.systems(); ++system) {
    for (const Cell& cell : outcomes.cells(system)) {
      data.cells.push_back({system, cell.task, cell.mean, table.column(system, cell.task)});
    }
  }
  data.traces = std::move(table.vectors);
  return data;
}

/// Trains the estimation networks, and takes the task statistics from them too. That is close
/// enough for cross-validation; the final fit takes them from the selection networks instead.
PtaFit fit_estimation(const pta::TrainingData& data, PtaFit fit, const Random& random) {
  const pta::Networks networks = pta::train(data, estimation_weights, random.fork("estimation"));
  fit.items = pta::items(networks);
  fit.trace_network = networks.trace;
  fit.statistics = pta::task_statistics(data, networks);
  for (const double rate : fit.statistics.pass_rates) fit.mean_pass_rate += rate / data.tasks;
  return fit;
}

class PtaEstimator final : public Estimator {
 public:
  explicit PtaEstimator(const PtaFit& fit) : fit_(&fit) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override {
    return std::make_unique<PtaEstimator>(*this);
  }

  /// Selects a subset for all tasks so far plus the new ones, and returns members not yet run or
  /// pending. Tasks requested one at a time then also spread over the strata.
  [[nodiscard]] std::vector<int> choose(const ChoiceRequest& request) const override {
    std::vector<int> pool(request.candidates.begin(), request.candidates.end());
    pool.insert(pool.end(), request.pending.begin(), request.pending.end());
    for (const int task : std::views::keys(trials_)) pool.push_back(task);
    std::ranges::sort(pool);
    pool.erase(std::ranges::unique(pool).begin(), pool.end());
    const int taken = static_cast<int>(pool.size() - request.candidates.size());
    std::vector<int> subset = pta::select_subset(fit_->statistics, pool, taken + request.count);
    std::erase_if(subset,
                  [&](int task) { return !std::ranges::binary_search(request.candidates, task); });
    subset.resize(request.count);
    return subset;
  }

  void observe(const Observation& observation) override {
    const std::vector<float>* values = fit_->input.find(observation);
    if (!observation.score) return;
    Trials& trials = trials_[observation.task];
    trials.mean += (*observation.score - trials.mean) / ++trials.count;
    if (values == nullptr || trials.shift) return;
    const pta::Network& network = fit_->trace_network;
    const Eigen::MatrixXf trace =
        shortened(*values, network.parameters.front().cols()).normalized();
    trials.shift = pta::shifts(network, trace).front();
  }

  [[nodiscard]] Estimate estimate(double level) const override {
    if (trials_.empty()) return fit_->spread.around(fit_->mean_pass_rate, 0, level);
    const std::vector<double> chances = expected_scores();
    double total = 0;
    int counted = 0;
    for (int task = 0; task < chances.size(); ++task) {
      if (!fit_->extrapolates && !trials_.contains(task)) continue;
      total += chances[task];
      ++counted;
    }
    return fit_->spread.around(total / counted, std::ssize(trials_), level);
  }

  [[nodiscard]] std::vector<double> expected_scores() const override {
    if (trials_.empty()) return fit_->statistics.pass_rates;
    std::vector<pta::Response> responses;
    for (const auto& [task, trials] : trials_) {
      responses.push_back({fit_->items[task], trials.mean, trials.shift});
    }
    const double ability = pta::fit_ability(responses);
    std::vector<double> chances;
    for (const pta::Item& item : fit_->items) chances.push_back(item.chance(ability));
    return chances;
  }

 private:
  struct Trials {
    double mean = 0;
    int count = 0;
    std::optional<pta::Shift> shift;
  };

  const PtaFit* fit_;
  std::map<int, Trials> trials_;
};

class PtaModel final : public Model {
 public:
  explicit PtaModel(PtaFit fit) : fit_(std::move(fit)) {}

  [[nodiscard]] std::unique_ptr<Estimator> start(const TargetInfo& /*target*/) const override {
    return std::make_unique<PtaEstimator>(fit_);
  }
  [[nodiscard]] Json save() const override {
    Json items = Json::array();
    for (const pta::Item& item : fit_.items) {
      items.push_back({item.slope, item.difficulty, item.floor, item.ceiling});
    }
    Json network = Json::array();
    for (const Eigen::MatrixXf& part : fit_.trace_network.parameters) {
      network.push_back(pack_matrix(part));
    }
    return {{"input", fit_.input.save()},
            {"extrapolates", fit_.extrapolates},
            {"items", items},
            {"trace_network", network},
            {"pass_rates", fit_.statistics.pass_rates},
            {"worth", fit_.statistics.information},
            {"mean_pass_rate", fit_.mean_pass_rate},
            {"spread", fit_.spread.save()}};
  }
  [[nodiscard]] int task_count() const override { return std::ssize(fit_.items); }
  [[nodiscard]] bool chooses(Selection rule) const override { return rule == Selection::best; }
  [[nodiscard]] bool chooses_nested_sets() const override { return false; }
  [[nodiscard]] std::vector<VectorSpace> spaces() const override { return {fit_.input.space}; }

 private:
  PtaFit fit_;
};

/// The wider of the spreads on random tasks and on the method's own subsets, since a results file
/// does not say how its tasks were chosen.
HeldOutSpread held_out_pta_spread(const References& references, const TraceView& view,
                                  const PtaFit& blank, std::uint64_t seed) {
  const TraceValidation validation(references, view,
                                   {.folds = inner_folds(references.systems, 3),
                                    .sizes = {0, 1, 2, 5, 10, 20, 50, 150},
                                    .samples_per_size = 100,
                                    .seed = seed});
  const auto view_index = &view - references.views.data();
  const FoldModels models =
      fit_folds(references, validation.folds(), [&](const References& training) {
        return std::make_unique<PtaModel>(
            fit_estimation(training_data(training, training.views[view_index], blank.input.length),
                           blank, Random(seed)));
      });
  HeldOutSpread spread = validation.spread(validation.on_random_tasks(models));
  const HeldOutSpread own = validation.spread(validation.on_chosen_tasks(models));
  for (auto [error, own_error] : std::views::zip(spread.error.values, own.error.values)) {
    error = std::max(error, own_error);
  }
  return spread;
}

std::unique_ptr<Model> fit_pta_model(const References& references, const FitOptions& options,
                                     bool extrapolates) {
  const TraceView& view = preferred_view(
      references,
      std::to_array<std::string_view>({"pta", "rubric", "generic-rubric", "features", "raw"}));
  const PtaFit blank{.input = {view.space, view_shape(view).length}, .extrapolates = extrapolates};
  const pta::TrainingData data = training_data(references, view, blank.input.length);
  const Random random(options.seed);
  PtaFit fit = fit_estimation(data, blank, random);
  fit.statistics =
      pta::task_statistics(data, pta::train(data, selection_weights, random.fork("selection")));
  if (options.calibrate_intervals)
    fit.spread = held_out_pta_spread(references, view, blank, options.seed);
  return std::make_unique<PtaModel>(std::move(fit));
}

pta::Network load_trace_network(const Json& saved) {
  pta::Network network{.activation = pta::Activation::gelu};
  for (int part = 0; part < network.parameters.size(); ++part) {
    network.parameters[part] = unpack_matrix(saved.at(part));
  }
  const auto& [first, first_bias, second, second_bias] = network.parameters;
  if (first.size() == 0 || first_bias.rows() != first.rows() || first_bias.cols() != 1 ||
      second.cols() != first.rows() || second.rows() != 2 || second_bias.rows() != 2 ||
      second_bias.cols() != 1) {
    fail("its trace network is malformed");
  }
  return network;
}

}  // namespace

std::unique_ptr<Model> fit_pta_irt(const References& references, const FitOptions& options) {
  return fit_pta_model(references, options, false);
}

std::unique_ptr<Model> fit_pta_irt_full(const References& references, const FitOptions& options) {
  return fit_pta_model(references, options, true);
}

std::unique_ptr<Model> load_pta_irt(const Json& saved) {
  PtaFit fit{.input = TraceInput::load(saved.at("input")),
             .extrapolates = saved.at("extrapolates"),
             .trace_network = load_trace_network(saved.at("trace_network")),
             .statistics = {.pass_rates = saved.at("pass_rates"), .information = saved.at("worth")},
             .mean_pass_rate = saved.at("mean_pass_rate"),
             .spread = HeldOutSpread::load(saved.at("spread"))};
  for (const Json& item : saved.at("items")) {
    fit.items.push_back({item.at(0), item.at(1), item.at(2), item.at(3)});
  }
  if (fit.statistics.pass_rates.size() != fit.items.size() ||
      fit.statistics.information.size() != fit.items.size()) {
    fail("its task parameters are malformed");
  }
  return std::make_unique<PtaModel>(std::move(fit));
}

}  // namespace fewrun
