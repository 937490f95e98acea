#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "proxy/pace/predictor.hpp"
#include "proxy/pace/regressions.hpp"

// A proxy's method is a way to choose instances, and one or more predictors on those, which count
// equally. The default gives a third of the budget each to the lasso, to PACE and to ridge, and
// averages the three. With a dozen references, picking one of them by its held-out error would
// mostly pick luck.

namespace fewrun::pace {

enum class Chooser { shared, pace, lasso, ridge, correlation, random, all, none };

struct ProxyMethod {
  std::string_view name;
  Chooser chooser = Chooser::pace;
  bool has_pace = false;
  std::vector<Regression> regressions;

  /// "best", "random", "all" or "none".
  [[nodiscard]] std::string_view selection() const;
};

std::span<const ProxyMethod> proxy_method_table();
/// Throws an Error that lists the methods where there is none of this name.
const ProxyMethod& find_proxy_method(std::string_view name);

/// A method, with the rule that was tuned for its PACE.
struct Selector {
  const ProxyMethod* method = nullptr;
  Rule rule;
  std::uint64_t seed = 0;  ///< Of a random choice.

  /// Every informative instance of `allowed`, beginning with the `count` that it would choose.
  [[nodiscard]] std::vector<int> order(const Pool& pool, std::span<const int> allowed,
                                       int count) const;
  /// Exactly `count` distinct instances, or all that are informative if they are fewer or the
  /// method has no budget.
  [[nodiscard]] Choice choose(const Pool& pool, std::span<const int> allowed, int count) const;
};

/// A method's predictors, fitted to one pool and one choice of instances.
class Ensemble {
 public:
  /// For each predictor, the score by each of its read-outs.
  using Readouts = std::vector<Eigen::RowVectorXd>;

  Ensemble(const Pool& pool, const Selector& selector, Choice choice);

  [[nodiscard]] Readouts readouts(const Scores& scores) const;
  [[nodiscard]] const Choice& choice() const { return choice_; }
  [[nodiscard]] bool converged() const;

 private:
  Choice choice_;
  std::optional<Predictor> pace_;
  std::vector<LinearPredictor> regressions_;
};

}  // namespace fewrun::pace
