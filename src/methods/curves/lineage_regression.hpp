#pragma once

#include <Eigen/Core>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/runs.hpp"

// What a system's model, harness and date say about a number such as its score: a Gaussian process
// with one variance component for each way in which two systems can be related. An attribute that
// is not stated, or never seen before, keeps its whole variance.

namespace fewrun {

/// Same model, like model names, same family, same harness, trend in time, same period, and noise.
using LineageVariances = std::array<double, 7>;

struct NormalForecast {
  double mean = 0;
  double sd = 1;
};

class LineageRegression {
 public:
  LineageRegression(std::span<const SystemInfo> systems, const Eigen::VectorXd& values);

  /// By marginal likelihood, under a weak pull towards equal shares.
  [[nodiscard]] LineageVariances fit_variances() const;

  /// Unset where nothing that the target states relates it to any system.
  [[nodiscard]] std::optional<NormalForecast> predict(const SystemInfo& target,
                                                      const LineageVariances& variances) const;

 private:
  struct Traits {
    explicit Traits(const SystemInfo& system);

    std::string model;
    std::vector<std::string> model_words;
    std::string family;
    std::string harness;
    std::optional<double> year;
  };

  [[nodiscard]] LineageVariances relate(const Traits& first, const Traits& second) const;
  [[nodiscard]] std::vector<Eigen::MatrixXd> kernels() const;
  [[nodiscard]] Eigen::MatrixXd precision(std::span<const Eigen::MatrixXd> kernels,
                                          const LineageVariances& variances) const;

  std::vector<Traits> systems_;
  Eigen::VectorXd centred_;
  double mean_ = 0;
  double variance_ = 0;
  double middle_year_ = 0;
  double year_spread_ = 1;
};

}  // namespace fewrun
