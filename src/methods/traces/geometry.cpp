#include "methods/traces/geometry.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "math/irt.hpp"
#include "methods/geometry/perspective.hpp"
#include "methods/traces/trace_input.hpp"
#include "methods/traces/trace_methods.hpp"
#include "text/hashed_words.hpp"

namespace fewrun {
namespace {

constexpr int task_vector_size = 128;
/// An estimate's time grows with the square of the number of traces, and its error stops falling
/// well below this limit.
constexpr int most_target_traces = 100;
/// A calibration keeps the references' traces on a panel of tasks that takes about so many bytes.
constexpr int panel_bytes = 4'000'000;
constexpr int fewest_panel_tasks = 20;

struct GeometryFit {
  TraceInput input;
  Eigen::MatrixXf centres;  ///< A column for each task.
  PerspectiveSpace space;
  HeldOutSpread spread;
};

/// Embedded task texts where there are any, else their hashed words.
Eigen::MatrixXf task_text_vectors(const References& references) {
  Eigen::MatrixXf vectors = Eigen::MatrixXf::Zero(task_vector_size, references.outcomes.tasks());
  for (const auto& [task, values] : references.task_vectors) {
    vectors.col(task) = shortened(values, task_vector_size).normalized();
  }
  for (int task = 0; references.task_vectors.empty() && task < references.tasks.size(); ++task) {
    text::HashedWords words;
    words.add(references.tasks[task].text);
    std::ranges::copy(words.vector(task_vector_size), vectors.col(task).begin());
  }
  return vectors;
}

GeometryFit place_references(const References& references, const TraceView& view,
                             const ViewShape& shape) {
  const int tasks = references.outcomes.tasks();
  const int size = kept_width(view.space, shape.length);
  TraceTable all = make_trace_table(view, tasks, size);
  Eigen::MatrixXf centres =
      centre_by_task(all, view.space.kind == "raw" ? Centre::median : Centre::mean);
  TraceTable table = make_trace_table(
      view, tasks, sample_traced_tasks(view, tasks, panel_bytes / size, fewest_panel_tasks, 0),
      size);
  for (int task = 0; task < tasks; ++task)
    table.vectors.middleCols(table.first[task], table.count(task)).colwise() -= centres.col(task);
  const std::vector<double> scores = completed_scores(references);
  return {.input = {view.space, shape.length},
          .centres = std::move(centres),
          .space = {.references = std::move(table),
                    .scores = Eigen::Map<const Eigen::VectorXd>(scores.data(), std::ssize(scores)),
                    .task_distances = TaskDistances(task_text_vectors(references))}};
}

class GeometryEstimator final : public Estimator {
 public:
  explicit GeometryEstimator(const GeometryFit& fit) : fit_(&fit) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override {
    return std::make_unique<GeometryEstimator>(*this);
  }

  /// The panel's tasks come first, since only there are traces compared on the same task.
  [[nodiscard]] std::vector<int> choose(const ChoiceRequest& request) const override {
    std::vector<int> tasks(std::from_range, request.candidates);
    Random(0).shuffle(tasks);
    std::ranges::stable_partition(tasks,
                                  [&](int task) { return fit_->space.references.count(task) > 0; });
    tasks.resize(request.count);
    return tasks;
  }

  void observe(const Observation& observation) override {
    observed_ = true;
    if (const std::vector<float>* values = fit_->input.find(observation)) {
      traces_.emplace(observation.task, shortened(*values, fit_->centres.rows()) -
                                            fit_->centres.col(observation.task));
    }
  }

  [[nodiscard]] Estimate estimate(double level) const override {
    const double score = perspective_score(fit_->space, thinned_traces());
    Estimate made = fit_->spread.around(score, std::ssize(traces_), level);
    if (observed_ && traces_.empty()) {
      made.warnings.push_back(
          fmt::format("no run has a '{}' trace vector, and this method reads nothing else: the "
                      "estimate is only the references' mean",
                      fit_->input.space.kind));
    }
    return made;
  }

 private:
  /// An evenly spaced subset of at most `most_target_traces` of the target's traces.
  [[nodiscard]] std::map<int, Eigen::VectorXf> thinned_traces() const {
    std::map<int, Eigen::VectorXf> sample;
    for (std::size_t passed = 0; const auto& trace : traces_) {
      if (sample.size() * traces_.size() <= most_target_traces * passed++) sample.insert(trace);
    }
    return sample;
  }

  const GeometryFit* fit_;
  std::map<int, Eigen::VectorXf> traces_;  ///< Each task's first trace, centred.
  bool observed_ = false;
};

class GeometryModel final : public Model {
 public:
  explicit GeometryModel(GeometryFit fit) : fit_(std::move(fit)) {}

  [[nodiscard]] std::unique_ptr<Estimator> start(const TargetInfo& /*target*/) const override {
    return std::make_unique<GeometryEstimator>(fit_);
  }
  [[nodiscard]] Json save() const override {
    const auto& [table, scores, task_distances] = fit_.space;
    return {{"input", fit_.input.save()},
            {"centres", pack_vectors(fit_.centres)},
            {"traces", pack_vectors(table.vectors)},
            {"trace_systems", table.system},
            {"first_traces", table.first},
            {"scores", std::vector(scores.data(), scores.data() + scores.size())},
            {"task_vectors", pack_vectors(task_distances.vectors())},
            {"spread", fit_.spread.save()}};
  }
  [[nodiscard]] int task_count() const override { return fit_.centres.cols(); }
  [[nodiscard]] bool chooses(Selection rule) const override {
    const std::vector<int>& first = fit_.space.references.first;
    return rule == Selection::best && std::ranges::adjacent_find(first) != first.end();
  }
  [[nodiscard]] std::vector<VectorSpace> spaces() const override { return {fit_.input.space}; }

 private:
  GeometryFit fit_;
};

bool is_consistent(const GeometryFit& fit) {
  const TraceTable& table = fit.space.references;
  return table.systems > 0 && table.tasks() == fit.centres.cols() && table.first.front() == 0 &&
         std::ranges::is_sorted(table.first) && table.first.back() == table.vectors.cols() &&
         table.system.size() == table.vectors.cols() && table.vectors.rows() > 0 &&
         table.vectors.rows() == fit.centres.rows() &&
         fit.space.task_distances.vectors().cols() == table.tasks() &&
         std::ranges::all_of(table.system, [&](int at) { return at >= 0 && at < table.systems; });
}

/// Saving and loading gives a backtest the same rounding as a calibration file.
std::unique_ptr<Model> as_stored(GeometryFit fit) {
  return load_geometry(GeometryModel(std::move(fit)).save());
}

std::unique_ptr<Model> fit_geometry_to(const References& references, const TraceView& view,
                                       const FitOptions& options) {
  if (options.calibrate_intervals) {
    return fit_validated_geometry(references, view, options.seed).model;
  }
  return as_stored(place_references(references, view, view_shape(view)));
}

}  // namespace

const TraceView& best_geometry_view(const References& references) {
  return preferred_view(references,
                        std::to_array<std::string_view>(
                            {"rubric", "generic-rubric", "features", "pta-parts", "pta", "raw"}));
}

ValidatedGeometry fit_validated_geometry(const References& references, const TraceView& view,
                                         std::uint64_t seed) {
  const ViewShape shape = view_shape(view);
  const auto view_index = &view - references.views.data();
  TraceValidation validation(references, view,
                             {.folds = inner_folds(references.systems, 5),
                              .sizes = {0, 1, 4, 16},
                              .samples_per_size = 100,
                              .seed = seed});
  std::vector<HeldOutSample> samples = validation.on_random_tasks(
      fit_folds(references, validation.folds(), [&](const References& training) {
        return std::make_unique<GeometryModel>(
            place_references(training, training.views[view_index], shape));
      }));
  GeometryFit fit = place_references(references, view, shape);
  fit.spread = validation.spread(samples);
  return {as_stored(std::move(fit)), std::move(validation), std::move(samples)};
}

std::unique_ptr<Model> fit_geometry_on(std::string_view kind, const References& references,
                                       const FitOptions& options) {
  return fit_geometry_to(references, preferred_view(references, std::array{kind}), options);
}

std::unique_ptr<Model> fit_geometry(const References& references, const FitOptions& options) {
  return fit_geometry_to(references, best_geometry_view(references), options);
}

std::unique_ptr<Model> fit_geometry_features(const References& references,
                                             const FitOptions& options) {
  return fit_geometry_on("features", references, options);
}

std::unique_ptr<Model> fit_geometry_raw(const References& references, const FitOptions& options) {
  return fit_geometry_on("raw", references, options);
}

std::unique_ptr<Model> fit_geometry_rubric(const References& references,
                                           const FitOptions& options) {
  return fit_geometry_on("rubric", references, options);
}

std::unique_ptr<Model> fit_geometry_generic_rubric(const References& references,
                                                   const FitOptions& options) {
  return fit_geometry_on("generic-rubric", references, options);
}

std::unique_ptr<Model> load_geometry(const Json& saved) {
  const std::vector<double> scores = saved.at("scores");
  GeometryFit fit{
      .input = TraceInput::load(saved.at("input")),
      .centres = unpack_vectors(saved.at("centres")),
      .space = {.references = {.systems = static_cast<int>(scores.size()),
                               .vectors = unpack_vectors(saved.at("traces")),
                               .system = saved.at("trace_systems"),
                               .first = saved.at("first_traces")},
                .scores = Eigen::Map<const Eigen::VectorXd>(scores.data(), std::ssize(scores)),
                .task_distances = TaskDistances(unpack_vectors(saved.at("task_vectors")))},
      .spread = HeldOutSpread::load(saved.at("spread"))};
  if (!is_consistent(fit)) fail("its trace vectors are malformed");
  return std::make_unique<GeometryModel>(std::move(fit));
}

}  // namespace fewrun
