#pragma once

#include <cmath>

namespace fewrun {

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double logit(double p) { return std::log(p / (1 - p)); }
inline double square(double x) { return x * x; }

double normal_cdf(double x);
double normal_quantile(double probability);
double student_cdf(double x, double degrees_of_freedom);
double student_quantile(double probability, double degrees_of_freedom);

/// Throws unless 0 < level < 1.
void check_level(double level);

/// Throws unless this difference of scores is from 0 to below 1.
void check_margin(double margin);

/// The stricter level that an interval needs to decide anything while more looks may follow. A
/// normal's likelihood at its ends is 1 - level of that at its centre.
double level_between_looks(double level);

/// The z for which a normal interval of ±z holds `level`. It checks the level.
double two_sided_z(double level);

}  // namespace fewrun
