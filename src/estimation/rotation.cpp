#include "estimation/rotation.hpp"

#include <algorithm>
#include <set>

#include "fewrun/error.hpp"
#include "methods/method.hpp"

namespace fewrun {
namespace {

/// The sets take turns to pick, as teams do in a draft. Each has its own copy of the session, so it
/// picks the task that adds most to those it already holds.
class RotationDraft {
 public:
  RotationDraft(const Session& session, int sets)
      : start_(session),
        pickers_(sets, session),
        sets_(sets),
        times_taken_(session.calibration().tasks.size()) {}

  void pick(int set, int count) {
    for (int most_taken = 0; count > 0 && most_taken < sets_.size(); ++most_taken) {
      if (most_taken > 0) reopen(set, most_taken);
      for (const int task : pickers_[set].ask(count)) {
        take(set, task);
        --count;
      }
    }
  }

  [[nodiscard]] const std::vector<std::vector<int>>& sets() const { return sets_; }

 private:
  void take(int set, int task) {
    sets_[set].push_back(task);
    ++times_taken_[task];
    for (int other = 0; other < sets_.size(); ++other) {
      if (!std::ranges::contains(sets_[other], task)) pickers_[other].release(task, true);
    }
  }

  /// Once the unused tasks run out, a set may share those that the fewest others hold.
  void reopen(int set, int most_taken) {
    Session& picker = pickers_[set] = start_;
    for (const int task : sets_[set]) picker.reserve(task);
    for (int task = 0; task < times_taken_.size(); ++task) {
      if (times_taken_[task] > most_taken && !std::ranges::contains(sets_[set], task)) {
        picker.release(task, true);
      }
    }
  }

  const Session& start_;
  std::vector<Session> pickers_;
  std::vector<std::vector<int>> sets_;
  std::vector<int> times_taken_;
};

}  // namespace

std::vector<std::vector<int>> plan_rotation(const Session& session, int tasks_per_set, int sets) {
  if (sets == 1 || tasks_per_set == 0) return {Session(session).ask(tasks_per_set)};
  check_rotation(tasks_per_set, sets);
  if (session.options().guarantee) {
    fail("a guarantee draws its tasks at random, so it needs no rotation: change {} instead",
         option_name("seed"));
  }
  // A random or clustered set is balanced only as a whole, so it is picked in a single turn.
  const Model& model = *session.calibration().model;
  const bool one_by_one = model.chooses(session.options().selection) && model.chooses_nested_sets();
  const int size = std::min(tasks_per_set, static_cast<int>(session.calibration().tasks.size()));
  RotationDraft draft(session, sets);
  for (int round = 0; round < (one_by_one ? size : 1); ++round) {
    for (int turn = 0; turn < sets; ++turn) {
      draft.pick(round % 2 == 0 ? turn : sets - 1 - turn, one_by_one ? 1 : size);
    }
  }
  return draft.sets();
}

void check_rotation(int set_size, int sets) {
  constexpr int most_sets = 100;
  if (set_size < 1) fail("the size of a set is {}, but must be 1 or more", set_size);
  if (sets < 1 || sets > most_sets) {
    fail("the number of sets to rotate is {}, but must be from 1 to {}", sets, most_sets);
  }
}

double largest_overlap(std::span<const std::vector<int>> sets) {
  double largest = 0;
  for (std::size_t first = 0; first < sets.size(); ++first) {
    const std::set<int> members(sets[first].begin(), sets[first].end());
    for (const std::vector<int>& other : sets.first(first)) {
      const auto shared =
          std::ranges::count_if(other, [&](int at) { return members.contains(at); });
      if (shared > 0) largest = std::max(largest, static_cast<double>(shared) / members.size());
    }
  }
  return largest;
}

}  // namespace fewrun
