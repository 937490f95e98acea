#include "methods/traces/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/packed.hpp"
#include "fewrun/error.hpp"
#include "math/distributions.hpp"

namespace fewrun {

std::optional<ScoreReading> RunEvidence::reading(const ReadRuns& runs) const {
  constexpr double outcome_variance = 0.25;
  if (runs.count == 0 || precision.at(runs.count) <= 0) return std::nullopt;
  // Where y is unknown, y - p has the mean T - mean score, and adds its noise.
  const double ungraded = static_cast<double>(runs.ungraded) / runs.count;
  return ScoreReading{.value = (runs.predictions - outcome_slope * runs.surprises) / runs.count,
                      .slope = slope + ungraded * outcome_slope,
                      .centre = reader.mean_score,
                      .variance = 1 / precision.at(runs.count) +
                                  ungraded * square(outcome_slope) * outcome_variance / runs.count,
                      .highest = reader.most_centred_score};
}

bool RunEvidence::is_novel(const ReadRuns& runs) const {
  return runs.novelty > runs.count * novelty_limit.at(runs.count);
}

Json RunEvidence::save() const {
  return {
      {"input", channel.input.save()},
      {"centres", pack_vectors(reader.centres)},
      {"weights", pack_vectors(reader.weights)},
      {"spreads", pack_matrix(Eigen::VectorXf::Map(reader.spreads.data(), reader.centres.cols()))},
      {"pass_rates",
       pack_matrix(Eigen::VectorXf::Map(reader.pass_rates.data(), reader.centres.cols()))},
      {"least_lead", reader.least_centred_score},
      {"most_lead", reader.most_centred_score},
      {"mean_score", reader.mean_score},
      {"converged", reader.converged},
      {"slope", slope},
      {"outcome_slope", outcome_slope},
      {"precision", precision.save()},
      {"novelty_limit", novelty_limit.save()}};
}

RunEvidence RunEvidence::load(const Json& saved) {
  const auto by_task = [&](const char* key) {
    if (saved.at(key).is_array()) return saved[key].get<std::vector<float>>();
    const Eigen::MatrixXf values = unpack_matrix(saved[key]);
    return std::vector(values.data(), values.data() + values.size());
  };
  RunEvidence loaded{.channel = {TraceInput::load(saved.at("input"))},
                     .reader = {.centres = unpack_vectors(saved.at("centres")),
                                .weights = unpack_vectors(saved.at("weights")),
                                .spreads = by_task("spreads"),
                                .least_centred_score = saved.at("least_lead"),
                                .most_centred_score = saved.at("most_lead"),
                                .mean_score = saved.at("mean_score"),
                                .pass_rates = by_task("pass_rates"),
                                .converged = saved.value("converged", true)},
                     .slope = saved.at("slope"),
                     .outcome_slope = saved.at("outcome_slope"),
                     .precision = BySize::load(saved.at("precision")),
                     .novelty_limit = BySize::load(saved.at("novelty_limit"))};
  const ScoreReader& reader = loaded.reader;
  if (reader.centres.size() == 0 || reader.weights.rows() != reader.centres.rows() ||
      reader.weights.cols() != reader.centres.cols() ||
      reader.spreads.size() != reader.centres.cols() ||
      reader.pass_rates.size() != reader.centres.cols() ||
      reader.least_centred_score > reader.most_centred_score) {
    fail("its trace weights are malformed");
  }
  return loaded;
}

RunEvidence RunEvidence::from_correction(Json saved) {
  // The correction added gain * (r - (estimate - mean score) / 2). That is the update of a normal
  // of variance v by a reading of slope 1/2 and variance v / (2 gain) - v / 4.
  constexpr double slope = 0.5;
  const BySize squared_half_widths = BySize::load(saved.at("usual_variance"));
  BySize precision = BySize::load(saved.at("gain"));
  for (auto [size, value] : std::views::zip(precision.sizes, precision.values)) {
    const double variance = std::max(squared_half_widths.at(size), 1e-6) / square(two_sided_z(0.9));
    const double gain = std::clamp(value, 0.0, 1.0);
    value = gain / (variance * slope * (1 - gain * slope));
  }
  saved.update({{"slope", slope},
                {"outcome_slope", 0},
                {"pass_rates", std::vector<float>(saved.at("spreads").size())},
                {"precision", precision.save()}});
  return load(saved);
}

}  // namespace fewrun
