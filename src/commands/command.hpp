#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "commands/options.hpp"
#include "fewrun/json.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/sources.hpp"

// The commands, as both the command line and Python call them.

namespace fewrun::commands {

enum class ExitCode {
  success = 0,
  gate_failed = 1,
  bad_input = 2,
  gate_undecided = 3,
  interrupted = 130,  ///< As a shell reports a command that Ctrl-C ended.
};

struct Output {
  Json json;
  std::string text;
  ExitCode exit_code = ExitCode::success;
  std::string remark;  ///< For stderr beside `text`, where that must stay fit to pipe.
  Input fitted;        ///< The calibration that the command made, if it made one.
  std::function<std::string()> page;  ///< Draws its HTML page, if it has one.
};

/// The options of every command, and what the front end lends it.
struct Context {
  bool json = false;
  std::uint64_t seed = 0;
  int threads = 0;
  Progress progress;
  mutable InputAccount inputs;  ///< What the command has read so far.
  /// Called before paid work starts. The function that it returns says whether the user has since
  /// asked to stop.
  std::function<std::function<bool()>()> watch_for_interruption;
};

/// One call of a command: its fields are its options.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual void declare(Options& options) = 0;
  virtual Output run(const Context& context) = 0;
};

struct Command {
  std::string name;  ///< "plan", or "proxy plan" under a group "proxy", which has no `make`.
  std::string summary;
  std::string example;
  std::unique_ptr<Operation> (*make)() = nullptr;
  std::string common;  ///< The flags that its help shows first, parted by spaces.
};

template <typename Concrete>
std::unique_ptr<Operation> make_operation() {
  return std::make_unique<Concrete>();
}

/// A command with its options at their defaults, for a front end to set and then run, once.
class Invocation {
 public:
  Context context;
  Options options;

  explicit Invocation(const Command& command);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  Output run();

 private:
  std::unique_ptr<Operation> operation_;
};

/// Every command, in the order of the help.
const std::vector<Command>& all_commands();

std::vector<Command> estimation_commands();
std::vector<Command> live_commands();
std::vector<Command> compare_commands();
std::vector<Command> explain_commands();
std::vector<Command> ranking_commands();
std::vector<Command> trend_commands();
std::vector<Command> watch_commands();
std::vector<Command> bank_commands();
std::vector<Command> fitting_commands();
std::vector<Command> text_commands();
std::vector<Command> proxy_commands();
std::vector<Command> audit_commands();

}  // namespace fewrun::commands
