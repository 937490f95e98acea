#pragma once

#include <Eigen/Core>

#include "fewrun/json.hpp"

namespace fewrun {

/// The number of bytes that store each entry of a packed matrix.
enum class Precision { coarse = 1, fine = 2 };

/// Quantises a matrix into compact JSON: its shape, a scale for each column, and the entries as
/// integers in base64.
Json pack_matrix(const Eigen::MatrixXf& matrix, Precision precision = Precision::fine);

/// Throws Error where the shape and the data disagree.
Eigen::MatrixXf unpack_matrix(const Json& packed);

}  // namespace fewrun
