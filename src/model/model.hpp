#pragma once

#include "model/joint/study.hpp"

// The whole model. Every score, interval, chance and verdict of the default method is read from a
// `Study` of it. Its constants are in constants.hpp.
//
// Tasks (tasks/), fitted to the references. Task t has an intercept a_t and features F_t: the slope
// of its curve, its ease, bands of difficulty, residual factors and its group.
//
// One system s (system/). It has weights w_s, whose prior is a mixture of explanations k: ordinary,
// stranger, a broken group, crashes, or a version of a reference.
//
//   w_s | k ~ Normal(m_k, V_k)
//   p_st    = (1 - crash_k) sigmoid((a_t + F_t . w_s) / sqrt(1 + pi / 8 * noise_kt))
//   y_stn   = p_st + lasting_st + fresh_stn                 the outcome of trial n
//
// The last two terms have the variance p (1 - p) together, and `fresh_share` of what the curves'
// doubt leaves of it is drawn afresh in every trial. A system has two scores:
//
//   finished pass    = mean over t of y_st1
//   mean over reruns = mean over t of (p_st + lasting_st)
//
// Its runs' measurements (measurements/), such as grades, tokens or the reading of a trace. With T
// the mean of p_st over tasks, a style u_s and noise e_st, each correlated across measurements k:
//
//   m_stk = offset_tk + slope_k T_s + outcome_slope_k y_st + u_sk + e_stk
//
// Several systems (joint/). Under an unknown kinship, they share a part of each deviation:
//
//   Corr(w_s, w_r)   = shared_profile                        but for the ability
//   Corr(y_st, y_rt) = carry                                 given p_s and p_r
//
// A relation is a prior on their means over reruns, on the arcsine scale, with an unknown step:
//
//   candidates   mean_s = level      + Normal(0, step^2 / 2), or a jump
//   series       mean_s = mean_(s-1) + Normal(0, step^2),     or a jump
//
// In a sweep, a cell's mean is in log odds a sum of its levels' effects, their interactions and a
// part of its own. One system's errors on the benchmarks of a suite are correlated.
//
// One agent that is watched day by day (history/) starts from p_t, and then has a free chance on
// each task.
//
// Inference has three stages, of which only the first iterates:
//
// 1. system/own_fit.hpp: each system's mixture, by expectation propagation.
// 2. joint/shared_errors.hpp: for each kinship, what all runs say of the scores, in a model that is
//    linear around those fits.
// 3. joint/candidates.hpp, series.hpp and factorial.hpp: the scores under the relation, over
//    kinships and steps. joint/suite_mean.hpp then gives their mean over benchmarks.
