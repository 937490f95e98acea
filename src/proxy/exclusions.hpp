#pragma once

#include <span>
#include <string>
#include <vector>

#include "proxy/table.hpp"

namespace fewrun {

struct InstancesLeft {
  std::vector<int> instances;  ///< Ascending.
  std::vector<std::string> warnings;
};

/// The instances that are not excluded. Each exclusion is a source benchmark, `benchmark:id`, or a
/// file that holds a plan in any form that `proxy plan` writes. Throws if one matches nothing.
InstancesLeft instances_without(const ProxyTable& table, std::span<const std::string> excluded);

}  // namespace fewrun
