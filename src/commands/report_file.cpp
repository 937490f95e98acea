#include "commands/report_file.hpp"

#include <fstream>

#include "core/file_io.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"

namespace fewrun::commands {
namespace {

/// A forgotten file name, as in `--report a.csv b.csv`, must not cost the user a file of results.
bool is_replaceable_by_page(const std::filesystem::path& path) {
  const std::string extension = folded_name(path.extension().string());
  if (extension == "html" || extension == "htm" || std::filesystem::is_empty(path)) return true;
  std::string first_word;
  std::ifstream(path) >> first_word;
  return first_word == "<!doctype";
}

}  // namespace

void ReportFile::declare(Options& options) {
  options.add("--report", path_, "Also write a self-contained HTML page", "FILE");
}

void ReportFile::check(const std::filesystem::path& new_folder) const {
  if (!wanted()) return;
  const std::filesystem::path& path = *path_;
  if (path.empty()) fail("{} needs the name of a file", option_name("report"));
  require_writable(path, new_folder);
  if (std::filesystem::exists(path) && !is_replaceable_by_page(path)) {
    fail("{}: is not an HTML page, and {} would overwrite it", path.string(),
         option_name("report"));
  }
}

Output ReportFile::beside(Output output, std::function<std::string()> page) const {
  output.page = std::move(page);
  if (!wanted()) return output;
  try {
    write_file_atomically(*path_, output.page());
  } catch (const std::exception& error) {
    output.json["warnings"].push_back(fmt::format("there is no report: {}", error.what()));
    if (output.exit_code == ExitCode::success) output.exit_code = ExitCode::bad_input;
  }
  return output;
}

}  // namespace fewrun::commands
