#include "live/begun_folder.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/notice.hpp"
#include "files/json_value.hpp"
#include "harnesses/known_folders.hpp"

namespace fewrun::live {

std::shared_ptr<const Calibration> edition_to_resume(std::shared_ptr<const Calibration> calibration,
                                                     const std::filesystem::path& folder) {
  std::ifstream journal(folder / run_journal_name);
  std::string line;
  if (calibration->edition == 0 || folder.empty() || !std::getline(journal, line))
    return calibration;
  JsonDocument document;
  const auto header = document.try_parse(line);
  const std::optional<double> in_suite = header["editions"][calibration->benchmark].number();
  // A journal that names no edition is from before there was a second.
  const std::string begun_on = fmt::format(
      "{}@{}", calibration->benchmark, in_suite.value_or(header["edition"].number().value_or(1)));
  if ((!in_suite && header["benchmark"].text() != calibration->benchmark) ||
      begun_on == calibration->name() || shipped_editions(begun_on).empty())
    return calibration;
  give_notice(fmt::format("{} was begun on {}, and goes on with it", folder.string(), begun_on));
  return std::make_shared<Calibration>(open_calibration(begun_on));
}

bool stops_on_results(const std::filesystem::path& folder) {
  std::ifstream journal(folder / run_journal_name);
  JsonDocument document;
  std::optional<bool> stops;
  for (std::string line; std::getline(journal, line);) {
    const JsonValue stated = document.try_parse(line)["stops_on_results"];
    const bool is_header = !stops;
    stops = is_header ? !stated.is_false() : *stops || stated.is_true();
  }
  return stops.value_or(false);
}

}  // namespace fewrun::live
