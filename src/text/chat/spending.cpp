#include "text/chat/spending.hpp"

#include <algorithm>

namespace fewrun::text {

std::optional<SpendingLimit::Hold> SpendingLimit::reserve(double most_usd) {
  std::unique_lock lock(mutex_);
  if (budget_usd_) {
    const auto fits = [&] {
      return spent_usd_ + held_usd_ + most_usd * worst_ratio_ <= *budget_usd_;
    };
    // Until one bill has shown how the server counts, requests go one at a time.
    const auto may_overlap = [&] { return spent_usd_ > 0 || most_usd == 0; };
    settled_.wait(lock, [&] { return holds_ == 0 || (may_overlap() && fits()); });
    if (!fits()) return std::nullopt;
  }
  const Hold hold{.asked_usd = most_usd, .held_usd = most_usd * worst_ratio_};
  held_usd_ += hold.held_usd;
  ++holds_;
  return hold;
}

void SpendingLimit::settle(const Hold& hold, double cost_usd) {
  const std::scoped_lock lock(mutex_);
  held_usd_ = --holds_ == 0 ? 0 : held_usd_ - hold.held_usd;
  spent_usd_ += cost_usd;
  if (hold.asked_usd > 0) worst_ratio_ = std::max(worst_ratio_, cost_usd / hold.asked_usd);
  settled_.notify_all();
}

}  // namespace fewrun::text
