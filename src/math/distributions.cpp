#include "math/distributions.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "fewrun/error.hpp"

namespace fewrun {
namespace {

using PlainDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Normal = boost::math::normal_distribution<double, PlainDouble>;
using Student = boost::math::students_t_distribution<double, PlainDouble>;

}  // namespace

double normal_cdf(double x) { return cdf(Normal(), x); }

double normal_quantile(double probability) { return quantile(Normal(), probability); }

double student_cdf(double x, double degrees_of_freedom) {
  return cdf(Student(degrees_of_freedom), x);
}

double student_quantile(double probability, double degrees_of_freedom) {
  return quantile(Student(degrees_of_freedom), probability);
}

void check_level(double level) {
  if (!(level > 0 && level < 1)) {
    fail("the level is {}, but must lie between 0 and 1, such as 0.9", level);
  }
}

void check_margin(double margin) {
  if (!(margin >= 0 && margin < 1))
    fail("the margin is {:g} points, but must be from 0 to below 100", 100 * margin);
}

double level_between_looks(double level) {
  return 1 - 2 * normal_cdf(-std::sqrt(-2 * std::log(1 - level)));
}

double two_sided_z(double level) {
  check_level(level);
  return normal_quantile((1 + level) / 2);
}

}  // namespace fewrun
