#include "text/chat/spending.hpp"

#include <algorithm>

namespace fewrun::text {

std::optional<SpendingLimit::Reservation> SpendingLimit::reserve(double most_usd) {
  std::unique_lock lock(mutex_);
  if (budget_usd_) {
    const auto fits = [&] {
      return spent_usd_ + reserved_usd_ + most_usd * worst_ratio_ <= *budget_usd_;
    };
    // Requests go one at a time until the first actual cost shows how the server counts tokens.
    const auto may_overlap = [&] { return spent_usd_ > 0 || most_usd == 0; };
    settled_.wait(lock, [&] { return reservations_ == 0 || (may_overlap() && fits()); });
    if (!fits()) return std::nullopt;
  }
  const Reservation reservation{.requested_usd = most_usd, .reserved_usd = most_usd * worst_ratio_};
  reserved_usd_ += reservation.reserved_usd;
  ++reservations_;
  return reservation;
}

void SpendingLimit::settle(const Reservation& reservation, double cost_usd) {
  const std::scoped_lock lock(mutex_);
  reserved_usd_ = --reservations_ == 0 ? 0 : reserved_usd_ - reservation.reserved_usd;
  spent_usd_ += cost_usd;
  if (reservation.requested_usd > 0)
    worst_ratio_ = std::max(worst_ratio_, cost_usd / reservation.requested_usd);
  settled_.notify_all();
}

}  // namespace fewrun::text
