// The module fewrun._native. One-off operations go through the table of commands, so that Python
// and the command line cannot disagree; results cross as JSON. python/fewrun gives them their
// types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "core/file_io.hpp"
#include "core/resources.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "fewrun/terminal.hpp"
#include "files/tables/columns.hpp"

namespace fewrun::python {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
using SharedCalibration = std::shared_ptr<const Calibration>;

/// Sessions share it, and may outlive the Python object.
struct OpenCalibration {
  SharedCalibration shared;
};

/// A JSON array of a result and its text: one string, valid UTF-8 whatever the users' files held.
std::string reply(const Json& json, const std::string& text) {
  return json_text(Json::array({json, report::printable(text)}));
}

const cli::Command& command_named(std::string_view name) {
  const auto found = std::ranges::find(cli::commands(), name, &cli::Command::name);
  if (found == cli::commands().end() || !found->run) fail("there is no command '{}'", name);
  return *found;
}

std::string run_command(std::string_view name, Values values) {
  const cli::Arguments arguments(std::move(values));
  cli::Output output;
  with_threads(*arguments.integer("--threads"),
               [&] { output = command_named(name).run(arguments); });
  return reply(output.json, output.text);
}

std::string_view column_role(std::string_view heading) {
  using enum Field;
  const std::optional<ColumnName> name = column_name(heading);
  if (!name) return "";
  if (name->field == task) return "task";
  if (name->field == score) return "score";
  if (name->field == system) return "system";
  return name->field == model || name->field == harness ? "part of system" : "";
}

std::string calibration_summary(const OpenCalibration& opened) {
  const Calibration& calibration = *opened.shared;
  Json references = Json::object();
  for (const ReferenceSummary& other : calibration.references) {
    references[other.system.name] = other.score;
  }
  return json_text({{"benchmark", calibration.benchmark},
                    {"method", calibration.method},
                    {"tasks", calibration.task_ids()},
                    {"references", references}});
}

void start_session(Session* session, const OpenCalibration& calibration, Values values) {
  const cli::Arguments arguments(std::move(values));
  new (session)
      Session(calibration.shared, cli::session_options_from(arguments, *calibration.shared));
}

void tell_score(Session& session, std::string task, std::optional<double> score,
                std::optional<double> cost_usd) {
  session.tell({.task = std::move(task),
                .score = score,
                .cost_usd = cost_usd,
                .fault = score ? Fault::none : Fault::infrastructure});
}

/// Tells all of the runs or, where one is refused, none.
std::string tell_results(Session& session, Values values) {
  const Source source =
      cli::target_source_from(cli::Arguments(std::move(values)), "RESULTS", session.calibration());
  Session told = session;
  const std::vector<std::string> warnings = tell_runs(told, load_target(source));
  session = std::move(told);
  return reply({{"warnings", warnings}}, "");
}

void give_up_broken(Session& session, int retries) {
  std::map<std::string_view, int> breaks;
  for (const Run& run : session.runs()) {
    if (run.fault == Fault::infrastructure && ++breaks[run.task] > retries) {
      session.release(session.calibration().task_index(run.task), true);
    }
  }
}

std::string describe_session(const Session& session, double level) {
  const EstimateResult result = describe_estimate(session, level);
  return reply(report::estimate_json(result), report::estimate_text(result));
}

void raise_with_text(PyObject* type, const char* message) {
  const auto length = static_cast<Py_ssize_t>(std::strlen(message));
  PyErr_SetObject(type, nb::steal(PyUnicode_DecodeUTF8(message, length, "replace")).ptr());
}

void translate_exception(const std::exception_ptr& thrown, void* error_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise_with_text(static_cast<PyObject*>(error_type), error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    raise_with_text(PyExc_OSError, error.what());
  }
}

void bind_errors(nb::module_& module) {
  PyObject* type = PyErr_NewExceptionWithDoc(
      "fewrun.Error", "Bad input. The message names the place and the cause.", PyExc_ValueError,
      nullptr);
  module.attr("Error") = nb::handle(type);
  nb::register_exception_translator(translate_exception, type);
}

void bind_commands(nb::module_& module) {
  using cli::Option;
  nb::class_<Option>(module, "Option")
      .def_prop_ro("key", &Option::key)
      .def_prop_ro("is_flag", [](const Option& option) { return option.arity == cli::Arity::flag; })
      .def_prop_ro("is_single",
                   [](const Option& option) { return option.arity == cli::Arity::one; })
      .def_prop_ro("is_list", [](const Option& option) { return option.arity == cli::Arity::list; })
      .def_ro("default", &Option::default_value)
      .def_ro("choices", &Option::choices);
  module.def("options", [](std::string_view name) { return command_named(name).options; });
  module.def("run", run_command, WithoutGil());
  module.def("column_role", column_role);
  module.def("version", version);
  module.def("write_atomically", [](const std::filesystem::path& path, const nb::bytes& content) {
    write_file_atomically(path, {content.c_str(), content.size()});
  });
}

void bind_calibrations(nb::module_& module) {
  module.def("shipped_calibrations", shipped_calibrations);
  module.def("names_calibration", names_calibration);
  module.def("names_proxy_calibration", names_proxy_calibration);
  nb::class_<OpenCalibration>(module, "Calibration")
      .def(
          "__init__",
          [](OpenCalibration* opened, const std::string& name) {
            new (opened) OpenCalibration{std::make_shared<Calibration>(open_calibration(name))};
          },
          WithoutGil())
      .def("summary", calibration_summary)
      .def("find_task", [](const OpenCalibration& opened,
                           std::string_view id) { return opened.shared->find_task(id); })
      .def(
          "save",
          [](const OpenCalibration& opened, const std::filesystem::path& path) {
            save_calibration(*opened.shared, path);
          },
          WithoutGil());
}

/// Not safe for two threads at once: fewrun.Session holds the lock.
void bind_session(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def("__init__", start_session, WithoutGil())
      .def("ask", &Session::ask, WithoutGil())
      .def("tell", tell_score, nb::arg(), nb::arg().none(), nb::arg().none(), WithoutGil())
      .def("tell_results", tell_results, WithoutGil())
      .def("release",
           [](Session& session, std::string_view task, bool for_good) {
             session.release(session.calibration().task_index(task), for_good);
           })
      .def("pending",
           [](const Session& session) {
             return std::vector(session.pending().begin(), session.pending().end());
           })
      .def("give_up_broken", give_up_broken)
      .def("tasks_run", &Session::tasks_run)
      .def(
          "interval",
          [](const Session& session, double level) {
            const Estimate estimate = session.estimate(level);
            return std::tuple(estimate.score, estimate.low, estimate.high);
          },
          WithoutGil())
      .def("describe", describe_session, WithoutGil());
}

}  // namespace
}  // namespace fewrun::python

NB_MODULE(_native, module) {  // NOLINT: the macro's own names and copies.
  fewrun::python::bind_errors(module);
  fewrun::python::bind_commands(module);
  fewrun::python::bind_calibrations(module);
  fewrun::python::bind_session(module);
}
