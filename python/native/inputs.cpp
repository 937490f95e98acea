#include "bindings.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "files/tables/headings.hpp"

namespace fewrun::python {
namespace {

std::string_view column_role(std::string_view heading) {
  using enum Field;
  const std::optional<ColumnName> name = column_name(heading);
  if (!name) return "";
  if (name->field == task) return "task";
  if (name->field == score) return "score";
  if (name->field == system) return "system";
  return name->field == model || name->field == harness ? "part of system" : "";
}

Input input_of(std::string name, InMemory data) {
  return {.name = std::move(name), .data = std::make_shared<InMemory>(std::move(data))};
}

Input input_of(Calibration calibration) {
  return {.name = "<calibration>",
          .calibration = std::make_shared<Calibration>(std::move(calibration))};
}

Input input_of(ProxyCalibration proxy) {
  return {.name = "<calibration>", .proxy = std::make_shared<ProxyCalibration>(std::move(proxy))};
}

std::string calibration_summary(const Input& input) {
  const Calibration& calibration = *input.calibration;
  Json references = Json::object();
  for (const ReferenceSummary& other : calibration.references) {
    references[other.system.name] = other.score;
  }
  return json_text({{"benchmark", calibration.benchmark},
                    {"edition", calibration.edition},
                    {"method", calibration.method},
                    {"tasks", calibration.task_ids()},
                    {"references", references}});
}

}  // namespace

std::string stored_text(const Input& input) {
  return input.proxy ? proxy_calibration_text(*input.proxy) : calibration_text(*input.calibration);
}

Input parse_stored(std::string_view text, bool is_proxy) {
  return is_proxy ? input_of(parse_proxy_calibration(text, "<calibration>"))
                  : input_of(parse_calibration(text, "<calibration>"));
}

void bind_inputs(nb::module_& module) {
  using Cells = std::vector<std::string>;
  module.def("column_role", column_role);
  module.def("shipped_calibrations", shipped_calibrations);
  module.def("names_calibration", names_calibration);
  nb::class_<Input>(module, "Input")
      .def_static("table",
                  [](std::string name, Cells headings, std::vector<Cells> columns) {
                    return input_of(std::move(name),
                                    Table{std::move(headings), std::move(columns)});
                  })
      .def_static("document",
                  [](std::string name, std::string text) {
                    return input_of(std::move(name), std::move(text));
                  })
      .def_static("suite",
                  [](const std::vector<std::variant<std::string, Input>>& calibrations) {
                    Input suite{"<suite>"};
                    for (const auto& one : calibrations)
                      suite.parts.push_back(std::holds_alternative<Input>(one)
                                                ? std::get<Input>(one)
                                                : Input{std::get<std::string>(one)});
                    return suite;
                  })
      .def_static(
          "open_calibration",
          [](const std::string& name) { return input_of(open_calibration(name)); }, WithoutGil())
      .def_static(
          "open_proxy",
          [](const std::string& path) { return input_of(open_proxy_calibration(path)); },
          WithoutGil())
      .def_static("parse", parse_stored, WithoutGil())
      .def("text", stored_text, WithoutGil())
      .def(
          "save",
          [](const Input& input, const std::filesystem::path& path) {
            input.proxy ? save_proxy_calibration(*input.proxy, path)
                        : save_calibration(*input.calibration, path);
          },
          WithoutGil())
      .def("summary", calibration_summary)
      .def("find_task", [](const Input& input, std::string_view id) {
        return input.calibration->find_task(id);
      });
}

}  // namespace fewrun::python
