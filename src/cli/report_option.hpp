#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "cli/command.hpp"

namespace fewrun::cli {

Option report_option();

/// The file of --report. Make it before long or paid work: it throws where the path will not do.
class ReportFile {
 public:
  explicit ReportFile(const Arguments& arguments);

  [[nodiscard]] bool wanted() const { return !path_.empty(); }

  /// Writes the page if one is wanted, and hands `output` back. If that fails, the result is still
  /// printed, with a warning, and a success becomes exit code 2.
  [[nodiscard]] Output beside(Output output, const std::function<std::string()>& page) const;

 private:
  std::filesystem::path path_;
};

}  // namespace fewrun::cli
