#include "core/packed.hpp"

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base64.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

int largest_code(int width) { return (1 << (8 * width - 1)) - 1; }

}  // namespace

Json pack_matrix(const Eigen::MatrixXf& matrix, Precision precision) {
  const int width = static_cast<int>(precision);
  const int limit = largest_code(width);
  std::vector<float> scales;
  std::string bytes;
  for (const auto& column : matrix.colwise()) {
    const float scale = scales.emplace_back(column.size() > 0 ? column.cwiseAbs().maxCoeff() : 0);
    for (const float entry : column) {
      const long code = limit + (scale > 0 ? std::lround(entry / scale * limit) : 0);
      for (int byte = 0; byte < width; ++byte)
        bytes.push_back(static_cast<char>(code >> (8 * byte)));
    }
  }

  return {
      {"rows", matrix.rows()}, {"width", width}, {"scales", scales}, {"data", to_base64(bytes)}};
}

Eigen::MatrixXf unpack_matrix(const Json& packed) {
  const int rows = packed.at("rows");
  const int width = packed.at("width");
  const std::vector<float> scales = packed.at("scales");
  const std::string bytes = from_base64(packed.at("data").get_ref<const std::string&>());
  if (rows < 0 || width < 1 || width > 2 || bytes.size() != scales.size() * rows * width) {
    fail("a stored matrix of {} by {} holds {} bytes", rows, scales.size(), bytes.size());
  }

  const int limit = largest_code(width);
  Eigen::MatrixXf matrix(rows, scales.size());
  const auto* next = reinterpret_cast<const std::uint8_t*>(bytes.data());
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    for (float& entry : matrix.col(column)) {
      const int code = width == 1 ? next[0] : next[0] | (next[1] << 8);
      entry = static_cast<float>(code - limit) / static_cast<float>(limit) * scales[column];
      next += width;
    }
  }
  return matrix;
}

}  // namespace fewrun
