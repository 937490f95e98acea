#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "commands/command.hpp"
#include "fewrun/terminal.hpp"

// The module fewrun._native. Each function of the package runs a command of src/commands, so Python
// and the command line cannot disagree. Results cross as JSON, to which python/fewrun gives types.

namespace fewrun::python {

namespace nb = nanobind;
using commands::Input;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// A result on its way to Python.
struct Reply {
  explicit Reply(commands::Output output)
      : content(json_text(Json::array({output.json, report::printable(output.text)}))),
        page(std::move(output.page)) {}

  /// A JSON array of the result and its text: valid UTF-8 whatever the users' files held.
  std::string content;
  std::function<std::string()> page;  ///< Empty if the result has no page of its own.
};

/// One call, whose options Python sets from its keywords.
class Call {
 public:
  virtual ~Call() = default;
  [[nodiscard]] virtual const commands::Options& options() const = 0;
};

/// A calibration of either kind, to and from the text of its file.
std::string stored_text(const Input& input);
Input parse_stored(std::string_view text, bool is_proxy);

/// A session's options, runs and pending tasks as JSON, and the session that they make again.
std::string session_text(const Session& session);
Session parse_session(std::shared_ptr<const Calibration> calibration, std::string_view text);

void bind_pages(nb::module_& module);
void bind_inputs(nb::module_& module);
void bind_commands(nb::module_& module);
void bind_session(nb::module_& module);

}  // namespace fewrun::python
