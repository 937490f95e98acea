#include "methods/curves/curve_storage.hpp"

#include "core/packed.hpp"
#include "fewrun/error.hpp"

namespace fewrun {

Json save_curves(const CurveModel& model) {
  return {{"curves", pack_matrix(model.curves.table)},
          {"standings", {model.curves.lowest, model.curves.centre, model.curves.highest}},
          {"loadings", pack_matrix(model.factors.loadings)},
          {"coordinates", pack_matrix(model.factors.factor_scores)},
          {"scores", pack_matrix(model.scores)},
          {"weights", pack_matrix(model.weights)},
          {"persistence", model.persistence},
          {"dispersion", model.dispersion}};
}

CurveModel load_curves(const Json& saved) {
  const Json& score_logits = saved.at("standings");
  CurveModel model{
      .curves = {.table = unpack_matrix(saved.at("curves")),
                 .centre = score_logits.at(1),
                 .lowest = score_logits.at(0),
                 .highest = score_logits.at(2)},
      .factors = {unpack_matrix(saved.at("loadings")), unpack_matrix(saved.at("coordinates"))},
      .scores = unpack_matrix(saved.at("scores")).reshaped(),
      .weights = unpack_matrix(saved.at("weights")).reshaped(),
      .persistence = saved.at("persistence"),
      .dispersion = saved.at("dispersion")};
  const auto& [loadings, factor_scores] = model.factors;
  const bool shapes_agree =
      model.curves.table.cols() == TaskCurves::columns && loadings.rows() > 0 &&
      loadings.rows() == model.curves.table.rows() && loadings.cols() == factor_scores.cols() &&
      factor_scores.rows() == model.scores.size() && model.scores.size() == model.weights.size();
  if (!shapes_agree || !(model.weights.sum() > 0 && model.persistence > 0 && model.dispersion > 0 &&
                         model.curves.lowest <= model.curves.highest)) {
    fail("its task curves are malformed");
  }
  return model;
}

}  // namespace fewrun
