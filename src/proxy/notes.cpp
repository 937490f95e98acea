#include "fewrun/proxy_calibration.hpp"

#include <algorithm>
#include <optional>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/csv.hpp"
#include "files/walker.hpp"

namespace fewrun {
namespace {

class BenchmarkNotesReader {
 public:
  void read(InputFile& file) {
    file.for_each_line([&](std::string_view line, long number) {
      if (!splitter_) return look_for_header(line);
      const auto status = splitter_->feed(line);
      if (status == CsvSplitter::Status::open) return;
      if (status == CsvSplitter::Status::malformed) {
        fail("{}: line {}: text follows a closing quotation mark", file.name(), number);
      }
      const std::string role = folded_name(cell("role"));
      if (!role.empty() && role != "source" && role != "target") {
        fail("{}: line {}: the role is '{}', but must be source or target", file.name(), number,
             cell("role"));
      }
      if (cell("benchmark").empty()) return;
      notes_.push_back({cell("benchmark"), cell("capability"), role == "target"});
    });
    if (!splitter_) {
      fail("{}: needs a column 'benchmark', and a column 'capability' or 'role'", file.name());
    }
    if (splitter_->open_bytes() > 0) fail("{}: a quotation mark is never closed", file.name());
  }

  [[nodiscard]] const std::vector<BenchmarkNote>& notes() const { return notes_; }

 private:
  void look_for_header(std::string_view line) {
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvSplitter splitter(separator);
      if (splitter.feed(line) != CsvSplitter::Status::complete) continue;
      headings_.clear();
      for (const std::string_view text : splitter.cells()) headings_.push_back(folded_name(text));
      const auto has = [&](std::string_view name) {
        return std::ranges::contains(headings_, name);
      };
      if (has("benchmark") && (has("capability") || has("role"))) {
        splitter_.emplace(separator);
        return;
      }
    }
  }

  [[nodiscard]] std::string cell(std::string_view heading) const {
    const auto column = std::ranges::find(headings_, heading) - headings_.begin();
    if (column >= std::min(headings_.size(), splitter_->cells().size())) return "";
    const std::string_view text = splitter_->cells()[column];
    return is_absent_cell(text) ? "" : name_cell(text);
  }

  std::optional<CsvSplitter> splitter_;
  std::vector<std::string> headings_;
  std::vector<BenchmarkNote> notes_;
};

}  // namespace

std::vector<BenchmarkNote> read_benchmark_notes(const std::filesystem::path& path) {
  BenchmarkNotesReader reader;
  walk(path, [&](InputFile& file, bool /*named*/) { reader.read(file); });
  return reader.notes();
}

}  // namespace fewrun
