#include "files/metric_choice.hpp"

#include "core/names.hpp"
#include "fewrun/error.hpp"

namespace fewrun {

std::optional<std::string> MetricChoice::pick(std::span<const std::string> offered) {
  if (wanted_.empty()) return std::nullopt;
  offered_.insert_range(offered);
  for (const std::string& name : wanted_) {
    if (const std::string* found = find_named(offered, name, {}, NameMatch::normalized))
      return *found;
  }
  return std::nullopt;
}

std::optional<std::string> MetricChoice::check_all_picked() const {
  for (const std::string& name : wanted_) {
    if (find_named(offered_, name, {}, NameMatch::normalized) != nullptr) continue;
    if (offered_.empty()) {
      return fmt::format("--metric {} was not used: the results hold one score for each run", name);
    }
    fail("{}: no file has that; they offer {}", option_name("metric", name),
         abbreviated_list(offered_));
  }
  return std::nullopt;
}

}  // namespace fewrun
