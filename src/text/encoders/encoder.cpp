#include "text/encoders/encoder.hpp"

#include <Eigen/Core>

namespace fewrun::text {

void scale_to_unit_length(std::vector<float>& values) {
  Eigen::Map<Eigen::VectorXf>(values.data(), std::ssize(values)).normalize();
}

}  // namespace fewrun::text
