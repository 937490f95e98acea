#include "proxy/exclusions.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "fewrun/json.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/csv.hpp"
#include "files/walker.hpp"

namespace fewrun {
namespace {

class ExcludedInstances {
 public:
  explicit ExcludedInstances(const ProxyTable& table)
      : table_(table), excluded_(table.instances.size()) {}

  void add(const std::string& value) {
    if (add_benchmark(value) || add_named(value)) return;
    if (!std::filesystem::is_regular_file(value)) {
      fail("cannot exclude '{}': it is not a source benchmark, a benchmark:id or a file", value);
    }
    walk(value, {}, [&](InputFile& file, bool /*named*/) { add_file(file); });
  }

  [[nodiscard]] InstancesLeft rest() const {
    InstancesLeft left{.instances = table_.all_instances(), .warnings = warnings_};
    std::erase_if(left.instances, [&](int instance) { return excluded_[instance]; });
    return left;
  }

 private:
  bool add_benchmark(std::string_view benchmark) {
    const std::optional<int> source = table_.find_source(benchmark);
    for (std::size_t instance = 0; instance < excluded_.size(); ++instance) {
      if (table_.data.benchmark[instance] == source) excluded_[instance] = true;
    }
    return source.has_value();
  }

  bool add_instance(std::string_view benchmark, std::string_view id) {
    const std::optional<int> source = table_.find_source(benchmark);
    const std::optional<int> instance = source ? table_.find_instance(*source, id) : std::nullopt;
    if (instance) excluded_[*instance] = true;
    return instance.has_value();
  }

  /// Parses `benchmark:id` or `benchmark id`. Either part may itself hold a separator, so every
  /// split is tried.
  bool add_named(std::string_view name) {
    constexpr std::string_view separators = ": ";
    for (std::size_t at = name.find_first_of(separators); at != std::string_view::npos;
         at = name.find_first_of(separators, at + 1)) {
      if (add_instance(name.substr(0, at), name.substr(at + 1))) return true;
    }
    return false;
  }

  bool add_samples(const std::map<std::string, std::vector<int>>& rows) {
    bool known = false;
    for (int instance = 0; instance < excluded_.size(); ++instance) {
      const auto listed = rows.find(table_.benchmark_of(instance));
      if (listed != rows.end() &&
          std::ranges::contains(listed->second, table_.instances[instance].position.value_or(-1))) {
        excluded_[instance] = known = true;
      }
    }
    return known;
  }

  bool add_json_plan(const Json& plan) {
    if (!plan.contains("sets")) return add_samples(plan);
    bool known = false;
    for (const Json& set : plan["sets"]) {
      for (const Json& instance : set.at("instances")) {
        known |= add_instance(instance.at("benchmark").get<std::string>(),
                              instance.at("id").get<std::string>());
      }
    }
    return known;
  }

  bool add_line(std::string_view line) {
    const std::size_t open = line.find('{');
    if (line.contains("--samples") && open != std::string_view::npos) {
      return add_samples(Json::parse(line.substr(open, line.rfind('}') + 1 - open)));
    }
    for (const char separator : {'\t', ',', ';', '|'}) {
      CsvSplitter splitter(separator);
      if (splitter.feed(line) == CsvSplitter::Status::complete && splitter.cells().size() >= 2 &&
          add_instance(splitter.cells()[0], splitter.cells()[1])) {
        return true;
      }
    }
    return add_named(trimmed_cell(line));
  }

  /// A plan from an older calibration may name instances that this one lacks. That is an error only
  /// if it names no known instance.
  void add_file(InputFile& file) {
    bool known = false;
    std::vector<long> unknown_lines;
    try {
      if (file.head().starts_with('{')) {
        known = add_json_plan(Json::parse(file.read_all()));
      } else {
        file.for_each_line([&](std::string_view line, long number) {
          if (add_line(line)) {
            known = true;
          } else if (!folded_name(line).empty()) {
            unknown_lines.push_back(number);
          }
        });
      }
    } catch (const Json::exception& error) {
      fail("{}: is not a plan that `fewrun proxy plan` wrote: {}", file.name(), error.what());
    }
    if (!known) {
      fail("{}: names none of the calibration's instances; each line needs a benchmark and an id",
           file.name());
    }
    if (unknown_lines.empty()) return;
    warnings_.push_back(fmt::format("{}: no instance is named by {}, starting at line {}",
                                    file.name(), counted(std::ssize(unknown_lines), "line"),
                                    unknown_lines.front()));
  }

  const ProxyTable& table_;
  std::vector<bool> excluded_;
  std::vector<std::string> warnings_;
};

}  // namespace

InstancesLeft instances_without(const ProxyTable& table, std::span<const std::string> excluded) {
  ExcludedInstances instances(table);
  for (const std::string& value : excluded) instances.add(value);
  return instances.rest();
}

}  // namespace fewrun
