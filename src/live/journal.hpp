#pragma once

#include <filesystem>
#include <vector>

#include "core/descriptor.hpp"
#include "fewrun/json.hpp"

namespace fewrun::live {

/// An append-only file of JSON lines, locked against other processes for as long as it is open.
class Journal {
 public:
  /// Creates the file if need be. Throws where another process has it open.
  explicit Journal(const std::filesystem::path& path, std::string_view folder_option = "out");

  /// Returns every entry, in order. A last line that a crash cut short is removed from the file;
  /// damage anywhere else throws.
  std::vector<Json> recover();

  /// The entry is on disk when this returns. If it throws, the file is as it was.
  void append(const Json& entry);

  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }

 private:
  Descriptor file_;
};

}  // namespace fewrun::live
