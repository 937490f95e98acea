#include "fewrun/backtest.hpp"

#include "fewrun/terminal.hpp"

namespace fewrun::report {

Json probes_json(std::span<const ProbeRow> rows) {
  Json entries = Json::array();
  for (const ProbeRow& row : rows) {
    entries.push_back({{"vectors", row.space.kind},
                       {"encoder", row.space.encoder},
                       {"summarizer", row.space.summarizer},
                       {"centred", row.centred},
                       {"attribute", row.attribute},
                       {"accuracy", row.accuracy},
                       {"chance", row.chance()},
                       {"classes", row.classes}});
  }
  return entries;
}

std::string probes_text(std::span<const ProbeRow> rows) {
  TextRows table{{"Vectors", "Centred by task", "Probe for", "Balanced accuracy", "Chance"}};
  for (const ProbeRow& row : rows) {
    table.push_back({printable(row.space.kind), row.centred ? "yes" : "no", row.attribute,
                     percent(row.accuracy), percent(row.chance())});
  }
  return columns(table);
}

}  // namespace fewrun::report
