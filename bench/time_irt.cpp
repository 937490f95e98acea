// Times the 2PL fit alone, on one thread, and prints the result as JSON.

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "fewrun/parallel.hpp"
#include "fewrun/sources.hpp"
#include "math/irt.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    fmt::print(stderr, "usage: fewrun_time_irt RUNS\n");
    return 2;
  }
  const auto outcomes = fewrun::load_references({.paths = {argv[1]}}).references.outcomes;
  fewrun::IrtFit fit;
  double seconds = 1e9;
  fewrun::with_threads(1, [&] {
    for (int repeat = 0; repeat < 5; ++repeat) {
      const std::clock_t start = std::clock();
      fit = fewrun::fit_irt(outcomes);
      seconds = std::min(seconds, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
  });
  fmt::print(R"({{"seconds": {}, "loss": {}, "rounds": {}}})", seconds,
             fewrun::irt_loss(outcomes, fit), fit.rounds);
}
