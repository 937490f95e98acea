#include "commands/report_file.hpp"

#include "fewrun/error.hpp"

namespace fewrun::commands {

void write_beside(Output& output, const std::filesystem::path& path, OutputKind kind,
                  const std::function<std::string()>& content) {
  try {
    write_output(path, kind, content());
  } catch (const std::exception& error) {
    output.json["warnings"].push_back(fmt::format("there is no report: {}", error.what()));
    if (output.exit_code == ExitCode::success) output.exit_code = ExitCode::bad_input;
  }
}

void ReportFile::declare(Options& options) {
  options.add("--report", path_, "Also write a self-contained HTML page", "FILE");
}

void ReportFile::check(const std::filesystem::path& new_folder) const {
  if (!wanted()) return;
  if (path_->empty()) fail("{} needs the name of a file", option_name("report"));
  check_output(*path_, OutputKind::page, new_folder);
}

Output ReportFile::beside(Output output, std::function<std::string()> page) const {
  output.page = std::move(page);
  if (wanted()) write_beside(output, *path_, OutputKind::page, output.page);
  return output;
}

void MarkdownFile::declare(Options& options) {
  options.add("--markdown", path_, "Also write the result as Markdown; - is stdout", "FILE");
}

void MarkdownFile::check(const std::filesystem::path& new_folder) const {
  if (path_ && path_ != "-") check_output(*path_, OutputKind::summary, new_folder);
}

Output MarkdownFile::beside(Output output, const std::function<std::string()>& summary) const {
  if (path_ == "-") {
    output.text = summary();
  } else if (path_) {
    write_beside(output, *path_, OutputKind::summary, summary);
  }
  return output;
}

}  // namespace fewrun::commands
