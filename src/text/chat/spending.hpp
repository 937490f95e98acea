#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

namespace fewrun::text {

/// Keeps concurrent requests within a budget: each sets aside the most that it should cost before
/// it starts. Where a bill exceeds that, later requests set aside more in proportion.
class SpendingLimit {
 public:
  explicit SpendingLimit(std::optional<double> budget_usd) : budget_usd_(budget_usd) {}

  struct Hold {
    double asked_usd;
    double held_usd;
  };

  /// Waits while requests under way may yet leave room. Nothing if there is none.
  std::optional<Hold> reserve(double most_usd);
  void settle(const Hold& hold, double cost_usd);

 private:
  std::optional<double> budget_usd_;
  std::mutex mutex_;
  std::condition_variable settled_;
  double spent_usd_ = 0;
  double held_usd_ = 0;
  int holds_ = 0;
  double worst_ratio_ = 1;  ///< Of a bill to what was asked for it.
};

}  // namespace fewrun::text
