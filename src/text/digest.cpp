#include "text/digest.hpp"

#include <boost/hash2/sha2.hpp>

namespace fewrun::text {

std::string sha256(std::string_view bytes) {
  boost::hash2::sha2_256 hash;
  hash.update(bytes.data(), bytes.size());
  return to_string(hash.result());
}

}  // namespace fewrun::text
