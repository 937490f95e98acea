#include "bindings.hpp"
#include "core/resources.hpp"
#include "fewrun/error.hpp"

namespace fewrun::python {
namespace {

std::string spell_as_keyword(std::string_view name, std::string_view value) {
  const bool is_bare = value.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_bare ? fmt::format("{}={}", name, value) : fmt::format("{}='{}'", name, value);
}

nb::object lenient_text(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.c_str(), std::ssize(text), "replace"));
}

void translate_exception(const std::exception_ptr& thrown, void* error_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::handle type(static_cast<PyObject*>(error_type));
    const nb::object raised = type(lenient_text(error.message(spell_as_keyword)));
    if (!error.option().empty()) raised.attr("option") = lenient_text(error.option());
    PyErr_SetObject(type.ptr(), raised.ptr());
  } catch (const std::filesystem::filesystem_error& error) {
    PyErr_SetObject(PyExc_OSError, lenient_text(error.what()).ptr());
  }
}

void bind_errors(nb::module_& module) {
  PyObject* type = PyErr_NewExceptionWithDoc(
      "fewrun.Error",
      "Bad input. The message names the place and the cause. `option` is the first keyword that it "
      "names, or None.",
      PyExc_ValueError, nullptr);
  nb::handle(type).attr("option") = nb::none();
  module.attr("Error") = nb::handle(type);
  nb::register_exception_translator(translate_exception, type);
}

}  // namespace
}  // namespace fewrun::python

NB_MODULE(_native, module) {  // NOLINT: the macro's own names and copies.
  module.def("version", fewrun::version);
  fewrun::python::bind_errors(module);
  fewrun::python::bind_pages(module);
  fewrun::python::bind_inputs(module);
  fewrun::python::bind_commands(module);
  fewrun::python::bind_session(module);
}
