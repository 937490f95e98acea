#pragma once

#include <optional>
#include <string>

#include "fewrun/compare.hpp"
#include "report/findings.hpp"

namespace fewrun::report {

Json judgement_json(const Judgement& judgement);

/// The wording of a judgement, on one benchmark or on a suite.
struct ComparisonAnswer {
  Judgement judgement;
  double level = 0;
  double margin = 0;
  std::optional<double> no_worse_than;
  std::optional<live::LoopResult> loop;
  bool has_run_every_task = false;

  [[nodiscard]] Json json() const;
  [[nodiscard]] std::string verdict(const SideNames& names) const;
  /// `no_worse_than` must be set.
  [[nodiscard]] std::string gate(const SideNames& names) const;
  /// The gate's answer, or else the verdict. It quotes no name but `names`.
  [[nodiscard]] std::string heading(const SideNames& names) const;
  /// Empty if no command was run.
  [[nodiscard]] std::string stop_reason() const;

  /// The gate's answer and the verdict.
  [[nodiscard]] TextRows rows(const SideNames& names) const;
  /// The difference, the sides' `scores`, and the tasks won and lost.
  [[nodiscard]] TextRows figures(const SideNames& names, const SideNames& scores, long tasks) const;
  /// What was spent, and why it stopped.
  [[nodiscard]] TextRows loop_rows() const;
};

}  // namespace fewrun::report
