#include "bindings.hpp"
#include "core/output_file.hpp"
#include "report/html/page.hpp"

namespace fewrun::python {
namespace {

/// For a result with no page of its own: what the command prints, or else the table of its rows.
std::string plain_page(std::string_view title, std::string_view text,
                       const std::vector<std::string>& warnings,
                       const std::vector<std::string>& headings, const report::TextRows& rows) {
  report::Page page("fewrun", title, "");
  page.warnings(warnings);
  if (!text.empty()) {
    page.verbatim(text);
    return page.html();
  }
  report::PageTable table{.rows = rows};
  for (const std::string& heading : headings) table.columns.push_back({heading, "name"});
  page.table(table);
  return page.html();
}

void write_page(const std::filesystem::path& path, std::string_view html) {
  write_output(path, OutputKind::page, html);
}

}  // namespace

void bind_pages(nb::module_& module) {
  nb::class_<Reply>(module, "Reply")
      .def_ro("content", &Reply::content)
      .def("page", [](const Reply& reply) { return reply.page ? reply.page() : ""; }, WithoutGil());
  module.def("plain_page", plain_page);
  module.def("write_page", write_page);
}

}  // namespace fewrun::python
