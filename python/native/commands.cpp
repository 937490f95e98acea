#include <algorithm>
#include <atomic>

#include "bindings.hpp"
#include "commands/command.hpp"
#include "fewrun/error.hpp"

namespace fewrun::python {
namespace {

class CommandCall final : public Call {
 public:
  explicit CommandCall(std::string_view name) : invocation_(command_named(name)) {}

  [[nodiscard]] const commands::Options& options() const override { return invocation_.options; }

  Reply run() {
    invocation_.context.watch_for_interruption = [this] {
      return [this] { return interrupted_.load(); };
    };
    invocation_.context.progress = [this, bar = report::progress_bar()](std::string_view stage,
                                                                        std::size_t done,
                                                                        std::size_t total) {
      if (interrupted_) fail("interrupted");
      if (bar) bar(stage, done, total);
    };
    commands::Output output = invocation_.run();
    fitted_ = std::move(output.fitted);
    return Reply(std::move(output));
  }

  /// From another thread: `run` then returns or throws at its next step.
  void interrupt() { interrupted_ = true; }

  /// Rounded as its file would be, so that it answers exactly as one that was saved and opened.
  [[nodiscard]] Input fitted() const {
    return parse_stored(stored_text(fitted_), fitted_.proxy != nullptr);
  }

 private:
  static const commands::Command& command_named(std::string_view name) {
    const auto& all = commands::all_commands();
    const auto found = std::ranges::find(all, name, &commands::Command::name);
    if (found == all.end() || found->make == nullptr) fail("there is no command '{}'", name);
    return *found;
  }

  commands::Invocation invocation_;
  std::atomic<bool> interrupted_ = false;
  Input fitted_;
};

}  // namespace

void bind_commands(nb::module_& module) {
  using commands::Kind;
  using commands::Option;
  nb::enum_<Kind>(module, "Kind")
      .value("FLAG", Kind::flag)
      .value("INTEGER", Kind::integer)
      .value("NUMBER", Kind::number)
      .value("LEVEL", Kind::level)
      .value("POINTS", Kind::points)
      .value("SCORE", Kind::score)
      .value("NAME_OR_DATA", Kind::name_or_data)
      .value("TEXT", Kind::text)
      .value("PATH", Kind::path)
      .value("WORDS", Kind::words)
      .value("JSON", Kind::json)
      .value("DATA", Kind::data)
      .value("CALIBRATION", Kind::calibration)
      .value("PRIOR", Kind::prior);
  nb::class_<Option>(module, "Option")
      .def_prop_ro("keyword", &Option::keyword)
      .def_prop_ro("is_single",
                   [](const Option& option) { return option.arity == commands::Arity::one; })
      .def_ro("kind", &Option::kind)
      .def_ro("choices", &Option::choices);
  nb::class_<Call>(module, "Call")
      .def("options",
           [](const Call& call) {
             return std::vector(call.options().declared().begin(), call.options().declared().end());
           })
      .def("set",
           [](const Call& call, std::size_t index, const std::vector<commands::Value>& values) {
             call.options().set(index, values);
           });
  nb::class_<CommandCall, Call>(module, "CommandCall")
      .def(nb::init<std::string_view>())
      .def("run", &CommandCall::run, WithoutGil())
      .def("interrupt", &CommandCall::interrupt)
      .def("fitted", &CommandCall::fitted, WithoutGil());
}

}  // namespace fewrun::python
