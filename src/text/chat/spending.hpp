#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

namespace fewrun::text {

/// Keeps concurrent requests within a budget: each reserves its likely maximum cost before it
/// starts. If a request costs more than that, later reservations are scaled up by the same ratio.
class SpendingLimit {
 public:
  explicit SpendingLimit(std::optional<double> budget_usd) : budget_usd_(budget_usd) {}

  struct Reservation {
    double requested_usd;
    double reserved_usd;
  };

  /// Reserves money for one request, waiting if need be for running requests to settle. Returns
  /// nothing if the budget still does not cover it.
  std::optional<Reservation> reserve(double most_usd);
  /// Releases a reservation, and records what the request really cost.
  void settle(const Reservation& reservation, double cost_usd);

 private:
  std::optional<double> budget_usd_;
  std::mutex mutex_;
  std::condition_variable settled_;
  double spent_usd_ = 0;
  double reserved_usd_ = 0;
  int reservations_ = 0;
  double worst_ratio_ = 1;  ///< The highest ratio so far of actual to requested cost.
};

}  // namespace fewrun::text
