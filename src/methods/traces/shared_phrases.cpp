#include "methods/traces/shared_phrases.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "fewrun/parallel.hpp"
#include "text/trace_features.hpp"

namespace fewrun {

Eigen::MatrixXf with_shared_phrases_only(const TraceTable& table, const TraceView& view) {
  constexpr int fewest_users = 3;
  struct Use {
    int systems = 0;
    int latest_column = -1;
  };
  Eigen::MatrixXf vectors(table.vectors.rows(), table.vectors.cols());
  parallel_for(table.tasks(), [&](int task) {
    const auto terms_in = [&](int column) -> const std::vector<std::uint32_t>& {
      return view.terms[table.system[column]]->at(task);
    };
    boost::unordered_flat_map<std::uint32_t, Use> uses;
    for (int column = table.first[task]; column < table.first[task + 1]; ++column) {
      for (const std::uint32_t term : terms_in(column)) {
        Use& use = uses[term];
        use.systems += int(std::exchange(use.latest_column, column) != column);
      }
    }
    const auto is_shared = [&](std::uint32_t term) {
      return uses.at(term).systems >= fewest_users;
    };
    for (int column = table.first[task]; column < table.first[task + 1]; ++column) {
      const auto own = table.vectors.col(column);
      const std::vector<float> values = text::features_with_only(
          std::span(own.data(), own.size()), terms_in(column), is_shared, Random(0).fork(column));
      vectors.col(column) = Eigen::VectorXf::Map(values.data(), own.size());
    }
  });
  return vectors;
}

}  // namespace fewrun
