#pragma once

#include <array>

#include "fewrun/json.hpp"

// Every tuned constant of the model and of the questions put to it. None is negative. A calibration
// stores the `CurveConstants` that it was fitted with, so changing one of those changes no stored
// answer. The rest describe agents and not a benchmark, and are not stored.
//
// bench/tune_model.py lists and sets those that are tuned, on the data that bench/model_cases.py
// allows it. `./dev bench parts` shows what each part of the model is worth.
//
// "Log odds" are those of one task. A score's spread is on the arcsine scale, where 0.01 is one
// point at a middling score, and less near 0 or 1.

namespace fewrun {

struct FitConstants {
  /// The prior variance of a task's log odds. It keeps a task that all or none passed finite.
  double intercept_variance = 8;
  /// The prior variance of a task's slope. It is small, since the steepest tasks get chosen, and
  /// they look steep partly by luck. Learning it from the references hurts stronger targets.
  double slope_variance = 0.3;
  /// The slope that the fit starts from, and keeps with one reference. The mean of all curves has
  /// slope 1, and averaging easy and hard tasks flattens it, so a single task is steeper.
  double usual_slope = 1.4;
  /// Between one system's trials of one task, so that five trials are not five systems.
  double trial_correlation = 0.5;
  /// Residuals are divided by no less than the root of this, so that no one surprise dominates.
  double least_outcome_variance = 0.12;
  /// Distinct relatives' residuals correlate up to about this; only more counts towards a copy.
  double copy_threshold = 0.79;
  /// More factors cost time and gain nothing.
  int most_factors = 12;
  /// The share of the first factor left out that is taken off each one kept, as noise.
  double noise_share = 0.84;
  /// The floors on the two measures of noise in curve_model.hpp. Below them, one run would count
  /// for nearly nothing, or for many runs.
  double least_persistence = 0.1;
  double least_dispersion = 0.2;
};

struct FeatureConstants {
  /// Tasks of like difficulty may move together in this many overlapping bands.
  int bands = 4;
  /// The outer bands' centres, and each band's width, in standard deviations of difficulty.
  double band_reach = 1.6;
  double band_width = 0.9;
  /// Added to that standard deviation, so that tasks which hardly differ share their bands.
  double least_difficulty_spread = 0.3;
  /// A group with a smaller share of the tasks cannot move the total enough to be worth its time.
  double least_group_share = 0.03;
};

/// How far a target may depart from the references' curves: standard deviations of the features'
/// weights in task_features.hpp, and the variance of each task's own log odds.
struct PriorSds {
  double stretch = 0;  ///< The gap between easy and hard tasks, as a share of itself.
  double bands = 0;    ///< Each band of difficulty.
  double factors = 0;  ///< As a multiple of the references' spread on each factor.
  double groups = 0;   ///< Each group of tasks.
  double curve_variance_scale =
      0;  ///< The multiple of a curve's posterior variance that counts as noise.
  /// Multiplies the posterior's standard deviation in an interval, since no model is quite right.
  double sd_inflation = 1;
};

/// The explanations of explanations.hpp. Each weight is prior odds against an ordinary target.
struct MixtureConstants {
  PriorSds ordinary{.stretch = 0.16,
                    .bands = 0.21,
                    .factors = 0.7,
                    .groups = 0.15,
                    .curve_variance_scale = 0.6,
                    .sd_inflation = 1};

  double stranger_weight = 0.65;
  PriorSds stranger{.stretch = 0.93,
                    .bands = 1.8,
                    .factors = 0.65,
                    .groups = 0.5,
                    .curve_variance_scale = 1,
                    .sd_inflation = 1.25};

  double group_weight = 0.22;
  /// Wide enough for a group to go from mostly passed to all failed.
  double group_sd = 2.5;

  /// Two rates of crashes span the range. A rate under the lower is within the ordinary noise. The
  /// weights are higher than the least error would ask, so that intervals hold when runs do crash.
  double few_crashes = 0.12;
  double few_crashes_weight = 0.3;
  double many_crashes = 0.32;
  double many_crashes_weight = 0.15;

  /// Applies only where the target is said to be a later version of a reference.
  double version_weight = 1.5;
  /// The spread of a close version's score about its predecessor's.
  double version_step = 0.036;
};

/// The priors on the score, in target_prior.hpp.
struct PriorConstants {
  /// The log of how much more the newest reference weighs than the oldest.
  double recency = 4.2;
  /// Added to the references' spread, which may be near 0.
  double least_spread = 0.1;
  /// Also added, over the root of the number of references: a few say little of the next.
  double small_sample_spread = 0.49;
  /// A stranger is expected to lead the references by this many of their spreads, plus a margin.
  double stranger_lead = 0.46;
  double stranger_margin = 0.039;
  /// Added to the spread for a stranger: the wide tail.
  double stranger_spread = 0.26;
  /// The spread of a later version's score about its predecessor's, if it is not a close one.
  double version_drift = 0.15;
  /// No hint is taken to be more exact than this.
  double least_hint_spread = 0.02;
  /// The prior odds that the hints are wrong, so that runs can overrule them.
  double wrong_hint_weight = 0.1;
};

/// The regression on model, harness and date, in lineage_regression.hpp.
struct LineageConstants {
  /// The work is cubic in the number of systems, and the newest say most about the next.
  int most_systems = 300;
  /// Added to the spread of the dates, so that a few days' difference is no trend.
  double least_years = 0.25;
  /// A pseudo-observation far from the mean, so that a few similar references leave some doubt.
  double extra_squares = 0.1;
  /// How hard each kernel's variance is drawn towards an equal share.
  double shrinkage = 0.5;
};

struct ChoiceConstants {
  /// A less likely explanation is left out of the choice, to save time.
  double least_weight = 0.02;
  /// The number of hypothetical targets that stand in for outcomes still to come.
  int hypothetical_targets = 6;
};

struct ReportConstants {
  /// An explanation is put into words once it is this likely.
  double group_chance = 0.5;
  /// Crashes show slowly, and a look at the logs is cheap, so a suspicion is enough. With
  /// `sure_pass`, it is set so that under a tenth of undamaged systems are suspected.
  double crash_chance = 0.25;
  /// A mild stranger is common and no cause for alarm, so it must be likelier still.
  double stranger_chance = 0.95;
  /// A group is named only if it is this many standard deviations from the usual.
  double group_deviations = 2.5;
  /// A task counts as evidence of crashes if it would otherwise be passed this often.
  double sure_pass = 0.87;
};

struct CurveConstants {
  FitConstants fit;
  FeatureConstants features;
  MixtureConstants mixture;
  PriorConstants prior;
  LineageConstants lineage;
  ChoiceConstants choice;
  ReportConstants report;
};

struct RerunConstants {
  /// The share of a task's outcome variance that is drawn afresh in a rerun, where no repeated
  /// trials say. It is what the tuning sets with repeated trials show.
  double usual_fresh_share = 0.7;
  /// That the references never vary does not show that the target never will.
  double least_fresh_share = 0.1;
  /// Either of those counts for as much as this sum of variances, which is about 15 repeated tasks.
  double prior_weight = 3;
  /// Repeats show a system to be deterministic if none differs where this many were expected to.
  double telling_flips = 5;
};

/// Graders get mended and broken, so no one task may carry an estimate.
struct OddTaskConstants {
  /// Each task also stretches by itself, this many times as far as all do together. Without that,
  /// one outcome on the hardest or easiest task would set the stretch, and a failure could raise
  /// the score.
  double own_stretch = 1.5;
  /// The factor by which the most telling task may raise an explanation's odds against an ordinary
  /// target. It takes two tasks to suggest a stranger. Damage must show sooner, or intervals fail
  /// when runs crash.
  double most_stranger_odds = 1;
  double most_odds = 4;
  /// No reference is broken outright, but builds often are. With this many failures and no pass,
  /// the interval reaches down to 0.
  int failures_of_a_broken_agent = 8;
};

/// A batch that is larger than the runs so far must suit any score that the target may have.
struct FirstBatchConstants {
  /// It has this many times the hypothetical targets, since a few miss the tails.
  int more_targets = 4;
  /// They are this many standard deviations higher. The target is usually newer and stronger than
  /// the references, and a batch that is too easy says little of how much.
  double lead = 0.25;
  /// A smaller batch is soon followed by another.
  int least_size = 8;
};

struct CostConstants {
  /// Per dollar, a task's gain is divided by its cost to this power, and no task counts as cheaper
  /// than the median. The cheapest tasks are alike in ways that the curves do not know, so choosing
  /// by the plain cost errs more for the money, and its intervals hold too seldom.
  double power = 0.5;
};

/// Numbers measured on runs, in measurements/. Spreads here are of scores, not of their arcsines.
struct MeasurementConstants {
  /// Fewer line up by luck too often, and say too little of how far a style can mislead.
  int fewest_models = 6;
  /// The squared t that a slope must exceed. Effort has several counts, one of which may look good
  /// by luck, and a price is no skill.
  double trace_doubt = 1;
  double number_doubt = 2;
  double effort_doubt = 6;
  /// Five runs' guess must add this share to the information in the references' scores.
  double least_information_share = 0.04;
  /// At least this share of the references' error is taken for style, which never averages out.
  double least_style_share = 0.4;
  /// Keeps references that line up exactly from pinning a target to within a point.
  double least_style = 0.01;
  /// As a share of what a pass adds. A number that only restates the outcome leaves nothing but
  /// rounding errors, and those line up with the scores.
  double least_run_noise = 0.01;
  /// Measurements tend to mislead together. This correlation counts for so many models' styles.
  double usual_correlation = 0.4;
  double correlation_models = 10;
  /// One held-out reference's squared error counts up to this; `fault_chance` allows for the rest.
  double most_misfit = 9;
  /// Of the t by which guesses that disagree lose trust.
  double degrees_of_freedom = 6;
  /// The chance that a reading is off by about this much more, as from a grader that has changed.
  double fault_chance = 0.2;
  double fault_size = 0.25;
  /// A measurement is set aside if it is constant or inverted against these odds, or if its guess
  /// is this many standard deviations outside the references' scores.
  double telling_chance = 1e-3;
  double range_deviations = 3.5;
  /// A reading this many standard deviations from the outcomes gets a warning.
  double conflict_deviations = 2;
};

/// One answer to how alike the systems of a study are (joint/shared_errors.hpp).
struct Kinship {
  double weight = 0;          ///< Its prior odds.
  double carry = 0;           ///< The correlation of their outcomes on a task, given their chances.
  double shared_profile = 0;  ///< The correlation of their weights, other than the ability.
  double usual_step = 0;      ///< The typical gap between two of their scores.
};

struct StudyConstants {
  /// Strangers, other models, reruns or new prompts, near copies, and copies.
  std::array<Kinship, 5> kinships{{{1, 0, 0, 0.3},
                                   {1, 0.2, 0.6, 0.1},
                                   {1, 0.5, 0.85, 0.08},
                                   {0.15, 0.92, 0.97, 0.04},
                                   {0.01, 0.985, 0.995, 0.02}}};
  /// Two systems may also be near copies but for one group of tasks, which a change broke or
  /// mended.
  Kinship but_for_a_group{0.15, 0.9, 0.97, 0.08};
  /// The share of that group's passes that a unit of its weight takes away. More would leave a
  /// gate in doubt about groups that it has hardly seen.
  double odd_group_slope = 0.15;
  /// Kinship fades for a system whose score is this far from the study's mean.
  double kinship_reach = 0.3;
  /// The values tried for the gap between two scores, from standing still to leaping.
  std::array<double, 7> steps{0.002, 0.006, 0.015, 0.035, 0.06, 0.1, 0.18};
  /// The width of the prior on the log of that gap. Its tails are heavy, so runs can overrule it.
  double log_step_width = 0.5;
  /// The same for three or more systems, whose runs can tell the gap.
  double learnt_log_step_width = 1.2;
  /// The gap that stands for systems drawn afresh from the references' prior.
  double unrelated_step = 0.3;
  /// Tasks for a later version are chosen for a score about this far from the earlier one's.
  double planning_step = 0.08;
  /// A version may jump, and a candidate may stand apart from the rest, by about this much.
  double jump_chance = 0.06;
  double jump_size = 0.15;
  /// Among more candidates than this, the chance that one stands apart grows no further.
  int most_candidates_apart = 5;
  /// People compare candidates that are alike, so three or more lie closer than two versions.
  double candidates_step_share = 0.6;
  /// A build may break outright, or be mended, and so land anywhere.
  double breakage_chance = 0.015;
  /// Keeps one outcome on a task that the curves take for certain from dominating a linear fit.
  double least_chance = 0.05;
  /// The share of the further room that a system's runs call for, as with a broken group, that
  /// counts as its own. The rest is doubt that comes from having few runs.
  double own_room = 0.5;
  /// A system's own error goes with its outcomes, so weights from it bias a mean. It is drawn this
  /// far, as a power, towards the usual one for its number of tasks.
  double own_error_pooling = 0.5;
  /// The share of a score's error variance that is added to what many systems have in common.
  double unknown_common_share = 0.22;
  /// The work is cubic in the number of tasks with a shared effect of their own.
  int most_shared_tasks = 128;
};

struct SuiteConstants {
  /// Between one system's errors on two benchmarks. An agent that is stronger than the references
  /// lead one to expect, or odd in some way, tends to be so on all.
  double error_correlation = 0.3;
  /// The prior counts as this many tasks, where a width is foreseen without playing runs out.
  double prior_tasks = 2;
};

/// The priors of joint/factorial.hpp. Spreads are in log odds.
struct SweepConstants {
  double level_sd = 2;
  /// The usual spread of a factor's effects, of two factors' interactions, and of what is a
  /// system's own. Each has a half-t prior, so the runs can take it to nothing or far above.
  double effect_sd = 1;
  double interaction_sd = 0.4;
  double own_sd = 0.3;
  /// Real effects have heavier tails than a normal, and so a level that stands out is drawn in too
  /// far. An effect's interval is this much wider than the posterior's.
  double effect_widening = 1.25;
  /// An interaction is named only if it moves a score by this much.
  double least_interaction = 0.05;
  /// A race soon leaves a weak level behind, and then says little of its effect. So one run in this
  /// many goes to the cell whose levels have had fewest.
  int balancing_interval = 3;
  /// Until every level has had this many runs, all go so.
  int first_runs = 4;
};

/// The priors of history/.
struct HistoryConstants {
  /// A task's chance starts as a beta distribution worth so many runs, each with its prior chance.
  /// Most are U-shaped, since one agent nearly always passes most tasks, or nearly never.
  /// The narrowest would hold every task to the first day's luck, so it also stands some standard
  /// errors to either side of that day's level.
  struct Start {
    double concentration;
    double weight;
    double level_shift = 0;
  };
  std::array<Start, 7> starts{{{0.15, 0.15},
                               {0.6, 0.33},
                               {1.5, 0.28},
                               {5, 0.12},
                               {25, 0.04},
                               {25, 0.04, -1.4},
                               {25, 0.04, 1.4}}};
  /// The chance that an accepted change has nothing to do with what the tasks did before.
  double fresh_start = 0.2;
  /// An uneven move of 1 in log odds scatters the tasks by this much, and breaks or mends this
  /// share.
  double scatter = 1;
  double breakage = 0.18;
  /// An even move of 1 shifts the log odds by this much, and turns this share of the outcomes.
  double even_shift = 0.6;
  double turning = 0.15;
  /// The chance that a task behaves anew on a day that is like the last, and that this lasts. The
  /// first keeps one task from deciding a verdict.
  double odd_task = 0.015;
  double lasting_odd_task = 0.004;
  /// The prior chance that a day differs from the one before, and that nearly everything fails.
  double daily_move = 0.5;
  double outage = 0.01;
  double learning_rate = 0.25;  ///< Of how far the agent usually moves in a day.
  /// A baseline of n runs is usually off by a move of this strength over the root of n, within
  /// limits.
  double level_doubt = 1.5;
  double least_doubt = 0.04;
  double most_doubt = 0.3;
};

/// The rules of `watch`, tuned with those priors. Evidence is a Bayes factor against no change.
struct WatchConstants {
  /// The default drop to look for is this over the root of the number of tasks, so that a quiet day
  /// takes about the same share of any benchmark.
  double margin_scale = 1.1;
  double rise_margins = 1.2;  ///< A rise must be this many margins to be looked for.
  double evidence_for_worse = 40;
  double evidence_for_better = 80;
  double evidence_to_repeat = 15;  ///< For yesterday's verdict.
  double last_look_share = 0.5;    ///< Of those, where no more runs will come.
  double evidence_for_slide = 100;
  double largest_slide_step = 0.15;
  double evidence_left_for_drop = 0.2;  ///< Below this, a drop of that size is ruled out.
  double evidence_left_for_rise = 0.5;
  /// A day goes on until its score's standard deviation is at most this many margins.
  double score_sd_margins = 0.4;
  double share_for_change = 0.25;  ///< Of the tasks, at random, on the first day of a change.
  double most_passes = 1.5;        ///< A day's runs, in full passes.
  int longest_gap = 7;             ///< In days, between two runs of a task.
  double surprise = 0.25;          ///< An outcome with a lower chance is rerun before a verdict.
  int surprises_rerun = 4;
};

struct GateConstants {
  /// The model cannot see every kind of change, such as a small steady gain in partial credit. So
  /// the paired test may give a verdict too, on this share of the error rate.
  double paired_test_share = 0.1;
  /// A change can break tasks that the curves take for certain. So one task in this many is instead
  /// the one that tells most about a system's total, crashes and broken groups included.
  int probing_interval = 4;
  /// Tasks are chosen to tell apart systems that are at least this far apart.
  double least_gap = 0.02;
  /// Results that share this fraction of the tasks are taken as complete, and so get a last look.
  double share_of_a_full_run = 0.95;
  /// Tasks may have been picked by outcome if at most this share of them went the other way.
  double picked_exceptions = 0.1;
  /// The number of standard deviations that counts as evidence of that, or of more than that.
  double picked_deviations = 3;
};

struct ChangeConstants {
  /// How sure it must be that a stretch of versions holds a single step.
  double least_chance = 0.62;
  /// A change that cannot be placed within this many versions is a drift.
  int longest_stretch = 7;
};

inline constexpr RerunConstants rerun_constants;
inline constexpr OddTaskConstants odd_task_constants;
inline constexpr FirstBatchConstants first_batch_constants;
inline constexpr CostConstants cost_constants;
inline constexpr MeasurementConstants measurement_constants;
inline constexpr StudyConstants study_constants;
inline constexpr SuiteConstants suite_constants;
inline constexpr SweepConstants sweep_constants;
inline constexpr HistoryConstants history_constants;
inline constexpr WatchConstants watch_constants;
inline constexpr GateConstants gate_constants;
inline constexpr ChangeConstants change_constants;

Json save_constants(const CurveConstants& constants);

/// Throws where a constant is missing or out of range.
CurveConstants load_constants(Json saved);

}  // namespace fewrun
