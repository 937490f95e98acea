#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "commands/options.hpp"
#include "fewrun/terminal.hpp"

// The module fewrun._native. Each function of the package runs a command of src/commands, so Python
// and the command line cannot disagree. Results cross as JSON, to which python/fewrun gives types.

namespace fewrun::python {

namespace nb = nanobind;
using commands::Input;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// A JSON array of a result and its text: one string, valid UTF-8 whatever the users' files held.
inline std::string reply(const Json& json, const std::string& text) {
  return json_text(Json::array({json, report::printable(text)}));
}

/// One call, whose options Python sets from its keywords.
class Call {
 public:
  virtual ~Call() = default;
  [[nodiscard]] virtual const commands::Options& options() const = 0;
};

/// A calibration of either kind, to and from the text of its file.
std::string stored_text(const Input& input);
Input parse_stored(std::string_view text, bool is_proxy);

void bind_inputs(nb::module_& module);
void bind_commands(nb::module_& module);
void bind_session(nb::module_& module);

}  // namespace fewrun::python
