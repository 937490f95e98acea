#include "files/yaml.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "core/names.hpp"

namespace fewrun {

YAML::Node read_yaml(InputFile& file, Records& records) {
  try {
    return YAML::Load(file.read_all());
  } catch (const YAML::Exception& error) {
    records.warn_of_damage(
        fmt::format("{}, line {}: the YAML is malformed ({}), so the file was skipped", file.name(),
                    error.mark.line + 1, error.msg));
    return {};
  }
}

YAML::Node yaml_field(const YAML::Node& map, const std::string& key) {
  return map.IsMap() && map[key] ? map[key] : YAML::Node();
}

std::vector<std::string> yaml_texts(const YAML::Node& node) {
  if (node.IsScalar()) return {node.Scalar()};
  std::vector<std::string> texts;
  if (!node.IsSequence()) return texts;
  for (const YAML::Node& item : node) {
    if (item.IsScalar()) texts.push_back(item.Scalar());
  }
  return texts;
}

std::string yaml_command(const YAML::Node& node) {
  if (!node.IsSequence()) return node.as<std::string>();
  return fmt::to_string(
      fmt::join(node.as<std::vector<std::string>>() | std::views::transform(shell_quoted), " "));
}

}  // namespace fewrun
