#include "model/joint/study.hpp"

#include "fewrun/parallel.hpp"

namespace fewrun {

Study::Study(const Posterior& fresh, int systems, Relation relation, std::uint64_t seed)
    : systems_(systems, {fresh}),
      relation_(std::move(relation)),
      random_(Random(seed).fork("study")) {}

void Study::tell(int system, int task, double score) {
  systems_.at(system).posterior.observe(task, score);
  systems_[system].fit.reset();
}

void Study::weigh(int system, const std::optional<ScoreReading>& reading) {
  if (!reading && !systems_.at(system).posterior.reading()) return;
  systems_[system].posterior.weigh(reading);
  systems_[system].fit.reset();
}

JointPosterior Study::fit() const {
  std::vector<const Member*> stale;
  for (const Member& system : systems_) {
    if (!system.fit) stale.push_back(&system);
  }
  parallel_for(static_cast<int>(stale.size()), [&](int at) {
    stale[at]->fit = std::make_shared<OwnFit>(
        OwnFit::of(stale[at]->posterior.settled(), static_cast<int>(systems_.size())));
  });
  std::vector<std::shared_ptr<const OwnFit>> fits;
  fits.reserve(systems_.size());
  for (const Member& system : systems_) fits.push_back(system.fit);
  return {std::move(fits), relation_, random_};
}

}  // namespace fewrun
