#pragma once

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <string>

#include "files/streamed_file.hpp"

namespace fewrun {

class FileInMemory final : public StreamedFile {
 public:
  /// The path is the name without its angle brackets, since a system may be named after it.
  FileInMemory(const std::string& name, const InMemory& content)
      : StreamedFile(name, boost::trim_copy_if(name, boost::is_any_of("<>")), bytes_of(content)),
        table_(std::get_if<Table>(&content)) {}

  [[nodiscard]] const Table* table() const override { return table_; }

 private:
  static ByteSource bytes_of(const InMemory& content) {
    const auto* bytes = std::get_if<std::string>(&content);
    return [left = bytes == nullptr ? std::string_view() : std::string_view(*bytes)](
               char* buffer, std::size_t size) mutable {
      const std::size_t count = left.copy(buffer, size);
      left.remove_prefix(count);
      return count;
    };
  }

  const Table* table_;
};

}  // namespace fewrun
