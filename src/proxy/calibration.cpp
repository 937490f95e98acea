#include "fewrun/proxy_calibration.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/file_io.hpp"
#include "core/output_file.hpp"
#include "core/packed.hpp"
#include "core/stored_format.hpp"
#include "fewrun/error.hpp"
#include "fewrun/json.hpp"
#include "proxy/pace/training.hpp"
#include "proxy/table.hpp"

namespace fewrun {
namespace {

constexpr int proxy_format_version = 2;

constexpr std::array proxy_prices{std::pair("instance_cost_usd", &ProxyTable::instance_cost_usd),
                                  std::pair("run_cost_usd", &ProxyTable::run_cost_usd)};

/// Packs the scores as a matrix of instances by systems, with -1 for a missing score.
Json source_scores_json(const Eigen::MatrixXd& scores) {
  const Eigen::MatrixXf marked = scores.array().isFinite().select(scores, -1).cast<float>();
  const bool whole = (marked.array() == marked.array().round()).all();
  return pack_matrix(marked.transpose(), whole ? Precision::coarse : Precision::fine);
}

Eigen::MatrixXd source_scores_from(const Json& packed) {
  return unpack_matrix(packed).transpose().unaryExpr([](float score) {
    return score < 0 ? std::numeric_limits<double>::quiet_NaN() : stored_score(score);
  });
}

Json proxy_sources_json(const ProxyTable& table) {
  Json sources = Json::array();
  for (const auto& [benchmark, capability] : table.sources) {
    sources.push_back({{"benchmark", benchmark},
                       {"capability", capability},
                       {"ids", Json::array()},
                       {"positions", Json::array()}});
  }
  for (std::size_t instance = 0; instance < table.instances.size(); ++instance) {
    Json& source = sources[table.data.benchmark[instance]];
    source["ids"].push_back(table.instances[instance].id);
    source["positions"].push_back(or_null(table.instances[instance].position));
  }
  const auto is_null = [](const Json& position) { return position.is_null(); };
  for (Json& source : sources) {
    if (std::ranges::all_of(source["positions"], is_null)) source.erase("positions");
  }
  return sources;
}

void read_proxy_sources(const Json& sources, ProxyTable& table) {
  for (const Json& source : sources) {
    const std::vector<std::string> ids = source.at("ids");
    if (!std::ranges::is_sorted(ids)) fail("its instances are out of order");
    for (std::size_t at = 0; at < ids.size(); ++at) {
      ProxyInstance& instance = table.instances.emplace_back(ProxyInstance{.id = ids[at]});
      if (source.contains("positions") && !source["positions"].at(at).is_null()) {
        instance.position = source["positions"][at].get<int>();
      }
      table.data.benchmark.push_back(static_cast<int>(table.sources.size()));
    }
    table.sources.push_back({source.at("benchmark"), source.at("capability")});
  }
}

Json proxy_references_json(const ProxyTable& table) {
  const pace::Labels& labels = table.data.labels;
  const auto entries = [](const auto& row) { return std::vector<double>(row.begin(), row.end()); };
  Json references = Json::array();
  for (int index = 0; index < table.systems.size(); ++index) {
    const SystemInfo& system = table.systems[index];
    references.push_back({{"name", system.name},
                          {"model", system.model},
                          {"family", system.family},
                          {"harness", system.harness},
                          {"date", system.date},
                          {"score", labels.score[index]},
                          {"noise", labels.noise[index]},
                          {"wins", entries(labels.wins.row(index))},
                          {"outranks", entries(labels.outranks.row(index))}});
  }
  return references;
}

void read_proxy_references(const Json& references, ProxyTable& table) {
  const auto count = static_cast<int>(references.size());
  pace::Labels& labels = table.data.labels;
  labels = {Eigen::VectorXd(count), Eigen::VectorXd(count), Eigen::MatrixXd(count, count),
            Eigen::MatrixXd(count, count)};
  for (int index = 0; index < count; ++index) {
    const Json& entry = references.at(index);
    table.systems.push_back({entry.at("name"), entry.at("model"), entry.at("family"),
                             entry.at("harness"), entry.at("date")});
    labels.score[index] = entry.at("score");
    labels.noise[index] = entry.at("noise");
    for (int other = 0; other < count; ++other) {
      labels.wins(index, other) = entry.at("wins").at(other);
      labels.outranks(index, other) = entry.at("outranks").at(other);
    }
  }
}

Json rule_json(pace::Rule rule) {
  return {{"local_tenths", rule.local_tenths}, {"global_rank", rule.global_rank}};
}

pace::Rule rule_from(const Json& saved) {
  const pace::Rule rule{saved.at("local_tenths"), saved.at("global_rank")};
  if (!std::ranges::contains(pace::all_rules(), rule)) fail("a rule is out of range");
  return rule;
}

void check_proxy_shape(const ProxyCalibration& calibration) {
  const ProxyTable& table = calibration.table;
  std::vector<int> grouped;
  for (const auto& group : calibration.inner_groups) {
    if (group.empty()) fail("a fold is empty");
    grouped.insert(grouped.end(), group.begin(), group.end());
  }
  std::ranges::sort(grouped);
  std::vector<int> systems(table.systems.size());
  std::iota(systems.begin(), systems.end(), 0);
  if (calibration.budget < 1 || calibration.inner_groups.size() < 2 || grouped != systems ||
      table.instances.empty() || table.data.sources.rows() != std::ssize(systems) ||
      table.data.sources.cols() != std::ssize(table.instances)) {
    fail("its parts do not agree in size");
  }
}

ProxyCalibration proxy_calibration_from(const Json& saved) {
  ProxyCalibration calibration{
      .table = {.target = saved.at("target"), .target_tasks = saved.at("target_tasks")},
      .budget = saved.at("budget"),
      .seed = saved.at("seed"),
      .tuning = {.rule = rule_from(saved.at("rule"))},
      .method = std::string(pace::find_proxy_method(saved.value("method", "pace")).name)};
  for (const auto& [key, price] : proxy_prices) {
    if (saved.contains(key) && !saved[key].is_null())
      calibration.table.*price = saved[key].get<double>();
  }
  for (const Json& fold : saved.at("folds")) {
    calibration.inner_groups.push_back(fold.at("systems"));
    calibration.tuning.fold_rules.push_back(rule_from(fold.at("rule")));
  }
  ProxyTable& table = calibration.table;
  read_proxy_references(saved.at("references"), table);
  read_proxy_sources(saved.at("sources"), table);
  table.data.sources = source_scores_from(saved.at("scores"));
  check_proxy_shape(calibration);
  table.data.tie_key = proxy_tie_keys(table.data.instances(), calibration.seed);
  return calibration;
}

}  // namespace

pace::Selector selector_of(const ProxyCalibration& calibration) {
  return {&pace::find_proxy_method(calibration.method), calibration.tuning.rule, calibration.seed};
}

pace::Forecaster forecaster_of(const ProxyCalibration& calibration, const pace::Training& training,
                               std::span<const int> available, int count) {
  return {training, selector_of(calibration), calibration.tuning.fold_rules, available, count};
}

pace::Training training_of(const ProxyCalibration& calibration) {
  return {calibration.table.data, calibration.inner_groups};
}

pace::Pool pool_of(const ProxyCalibration& calibration) {
  std::vector<int> systems(calibration.table.systems.size());
  std::iota(systems.begin(), systems.end(), 0);
  return {calibration.table.data, std::move(systems)};
}

std::string proxy_calibration_text(const ProxyCalibration& calibration) {
  Json folds = Json::array();
  for (std::size_t fold = 0; fold < calibration.inner_groups.size(); ++fold) {
    folds.push_back({{"systems", calibration.inner_groups[fold]},
                     {"rule", rule_json(calibration.tuning.fold_rules[fold])}});
  }
  Json body{{"method", calibration.method},
            {"target", calibration.table.target},
            {"target_tasks", calibration.table.target_tasks},
            {"budget", calibration.budget},
            {"seed", calibration.seed},
            {"rule", rule_json(calibration.tuning.rule)},
            {"folds", folds},
            {"references", proxy_references_json(calibration.table)},
            {"sources", proxy_sources_json(calibration.table)},
            {"scores", source_scores_json(calibration.table.data.sources)}};
  for (const auto& [key, price] : proxy_prices) body[key] = or_null(calibration.table.*price);
  // The format comes first, so that the head of the file tells what it is.
  std::string text =
      fmt::format("{{\"format\":{},\"version\":{}", proxy_calibration_format, proxy_format_version);
  for (const auto& [key, value] : body.items()) {
    text += fmt::format(",\n\"{}\":{}", key, json_text(value));
  }
  return text + "}\n";
}

ProxyCalibration parse_proxy_calibration(std::string_view text, const std::string& name) {
  if (!text.contains(proxy_calibration_format)) {
    fail("{}: is not a proxy calibration; `fewrun proxy fit` makes one", name);
  }
  return read_versioned_json(text, name, "proxy calibration", proxy_format_version,
                             proxy_calibration_from);
}

void save_proxy_calibration(const ProxyCalibration& calibration,
                            const std::filesystem::path& path) {
  write_output(path, OutputKind::proxy_calibration, proxy_calibration_text(calibration));
}

ProxyCalibration open_proxy_calibration(const std::filesystem::path& path) {
  return parse_proxy_calibration(read_file(path), path);
}

bool names_proxy_calibration(const std::filesystem::path& path) {
  return file_has_format(path, proxy_calibration_format);
}

}  // namespace fewrun
