#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "commands/command.hpp"

namespace fewrun::commands {

/// The HTML page of --report.
class ReportFile {
 public:
  explicit ReportFile(std::optional<std::filesystem::path> path = {}) : path_(std::move(path)) {}

  void declare(Options& options);

  [[nodiscard]] bool wanted() const { return path_.has_value(); }

  /// Throws where the page could not be written, so call it before long or paid work. The page may
  /// lie in `new_folder`, which the command is about to make.
  void check(const std::filesystem::path& new_folder = {}) const;

  /// Writes the page if one is wanted, and hands `output` back with `page`, which must own what it
  /// draws. If that fails, the result is still given, with a warning, and a success becomes exit
  /// code 2.
  [[nodiscard]] Output beside(Output output, std::function<std::string()> page) const;

 private:
  std::optional<std::filesystem::path> path_;
};

}  // namespace fewrun::commands
