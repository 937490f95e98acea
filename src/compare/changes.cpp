#include "compare/changes.hpp"

#include <algorithm>
#include <cmath>

namespace fewrun {
namespace {

/// How sure a change must be. At this, up to a tenth of simulated flat series claim one.
constexpr double least_change_chance = 0.62;
constexpr int longest_stretch = 5;

struct StepCandidate {
  int version = 0;
  double sign = 0;
  double chance = 0;
};

class ChangeFinder {
 public:
  ChangeFinder(const Eigen::ArrayXXd& paths, double margin)
      : paths_(paths), margin_(margin), taken_(paths.cols()) {}

  /// The share of draws with such a change from `first` to `last`.
  [[nodiscard]] double chance(int first, int last, double sign) const {
    const int count = last - first + 1;
    const Eigen::ArrayXd largest =
        (sign * (paths_.middleCols(first, count) - paths_.middleCols(first - 1, count)))
            .rowwise()
            .maxCoeff();
    return (largest > margin_ && sign * net(first, last) > margin_).cast<double>().mean();
  }

  /// Grows a stretch from the step, each time to the side that adds more, and takes it if it
  /// becomes sure enough.
  std::optional<Change> take(const StepCandidate& step, double level) {
    if (taken_[step.version]) return std::nullopt;
    Change change{step.version, step.version, step.version, {}, step.chance};
    int& first = change.earliest;
    int& last = change.latest;
    while (change.chance < least_change_chance) {
      const double earlier = is_free(first - 1) ? chance(first - 1, last, step.sign) : 0;
      const double later = is_free(last + 1) ? chance(first, last + 1, step.sign) : 0;
      if (last - first + 1 == longest_stretch || std::max(earlier, later) <= change.chance)
        return std::nullopt;
      earlier > later ? --first : ++last;
      change.chance = std::max(earlier, later);
    }
    std::fill(taken_.begin() + first, taken_.begin() + last + 1, true);
    change.size = summarise_draws(net(first, last), level);
    return change;
  }

 private:
  [[nodiscard]] bool is_free(int version) const {
    return version > 0 && version < std::ssize(taken_) && !taken_[version];
  }
  [[nodiscard]] Eigen::ArrayXd net(int first, int last) const {
    return paths_.col(last) - paths_.col(first - 1);
  }

  const Eigen::ArrayXXd& paths_;
  double margin_;
  std::vector<bool> taken_;
};

}  // namespace

Estimate summarise_draws(Eigen::ArrayXd draws, double level) {
  const double mean = draws.mean();
  std::ranges::sort(draws);
  const auto tail = static_cast<Eigen::Index>((1 - level) / 2 * draws.size());
  return {mean, std::min(draws[tail], mean), std::max(draws[draws.size() - 1 - tail], mean), level};
}

std::vector<Change> find_changes(const Eigen::ArrayXXd& paths, double margin, double level) {
  ChangeFinder finder(paths, margin);
  std::vector<StepCandidate> steps;
  for (int version = 1; version < paths.cols(); ++version) {
    for (const double sign : {-1.0, 1.0})
      steps.push_back({version, sign, finder.chance(version, version, sign)});
  }
  std::ranges::stable_sort(steps, std::greater(), &StepCandidate::chance);
  std::vector<Change> changes;
  for (const StepCandidate& step : steps) {
    if (step.chance < least_change_chance / longest_stretch) break;
    if (const auto change = finder.take(step, level)) changes.push_back(*change);
  }
  std::ranges::sort(changes, {}, &Change::version);
  return changes;
}

}  // namespace fewrun
