#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

#include "files/reader.hpp"

namespace fewrun {

/// No YAML file holds outcomes, so a malformed one only causes a warning and reads as empty.
YAML::Node read_yaml(InputFile& file, Records& records);

/// A map's value, or null where there is no such map or key.
YAML::Node yaml_field(const YAML::Node& map, const std::string& key);

/// A scalar, or the scalars of a list.
std::vector<std::string> yaml_texts(const YAML::Node& node);

/// A scalar, or a list of words as one command line. Throws YAML::Exception for anything else.
std::string yaml_command(const YAML::Node& node);

}  // namespace fewrun
