#include "live/supervisor.hpp"

#include <fmt/format.h>

#include <poll.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <sstream>
#include <tuple>

#include "core/descriptor.hpp"
#include "core/file_io.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): not declared everywhere.

namespace fewrun::live {
namespace {

/// The states in the status file, indexed by `Ending::Kind`.
constexpr std::array<std::string_view, 7> status_names{
    "unstarted", "exited", "signalled", "timed-out", "lost", "cancelled", "disk-full"};
constexpr std::string_view running_status = "running";
constexpr std::size_t status_bytes = 32;
constexpr int grace_milliseconds = 5000;
constexpr int status_write_tries = 3600;  // One a second, while waiting for a full disk to clear.

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Job& job) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!job.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : job.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

void pause_for(int milliseconds) { ::poll(nullptr, 0, milliseconds); }

/// The parent may have other threads, so code that runs after the fork must not allocate or take a
/// lock. The constructor therefore opens every file and builds every string in advance.
class Supervisor {
 public:
  explicit Supervisor(const Job& job)
      : job_(job),
        cancel_path_(job.folder / "cancel"),
        lock_(job.folder / "lock", O_RDWR | O_CREAT),
        status_(job.folder / "status", O_WRONLY | O_CREAT),
        null_("/dev/null", O_RDWR),
        environment_(environment_of(job)),
        environment_pointers_(c_strings(environment_)) {
    // A daemon left by an earlier step may still hold the lock. That is not an error: the lock only
    // has to be held by some process.
    std::ignore = lock_.try_lock();
    std::filesystem::remove(cancel_path_);
    if (!write_status(status_names.front(), job.first_step, 0)) {
      fail("{}: cannot be written: {}", status_.path().string(), std::strerror(errno));
    }
    for (int step = job.first_step; step < std::ssize(job.steps); ++step) prepare_step(step);
    list_inherited_descriptors();
  }

  [[noreturn]] void serve() const {
    setsid();
    std::signal(SIGCHLD, SIG_DFL);
#ifdef __linux__
    // Adopt the command's orphans. In a container there may be no init process to reap them, and
    // the command's process group would then never become empty.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
    for (const int descriptor : inherited_) close(descriptor);
    for (const int stream : {0, 1, 2}) dup2(null_.number(), stream);
    Ending ending;
    for (const Step& step : steps_) {
      std::ignore = write_status(running_status, step.number, 0);
      ending = run_step(step);
      fsync(step.output.number());
      if (ending.kind != Ending::Kind::exited || ending.code != 0) break;
    }
    for (int tries = 0; !record(ending) && tries < status_write_tries; ++tries) pause_for(1000);
    for (const Step& step : steps_) {
      std::ignore = ftruncate(step.output.number(), step.bytes_printed());
    }
    _exit(0);
  }

 private:
  struct Step {
    int number;
    std::vector<char*> arguments;
    Descriptor output;
    Descriptor errors;
    std::string not_found;
    std::string not_runnable;

    [[nodiscard]] off_t bytes_printed() const {
      struct stat file_status{};
      fstat(output.number(), &file_status);
      return file_status.st_size;
    }
  };

  void prepare_step(int step) {
    constexpr int flags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    const std::string& program = job_.steps[step].front();
    steps_.push_back({step, c_strings(job_.steps[step]),
                      Descriptor(job_.log(step, "stdout"), flags),
                      Descriptor(job_.log(step, "stderr"), flags),
                      fmt::format("{}: {}\n", program, program_not_found),
                      fmt::format("{}: {}\n", program, program_not_runnable)});
#ifdef __linux__
    // Reserve disk space for the result line, in case the disk fills while the command runs.
    // `serve` frees the unused space at the end.
    std::ignore = fallocate(steps_.back().output.number(), FALLOC_FL_KEEP_SIZE, 0, 1 << 18);
#endif
  }

  /// Lists the parent's descriptors, which the supervisor closes after the fork. The journal's
  /// matters most, because its lock must be released when the parent exits.
  void list_inherited_descriptors() {
    for (const auto& entry : std::filesystem::directory_iterator("/dev/fd")) {
      inherited_.push_back(std::stoi(entry.path().filename().string()));
    }
    for (const Descriptor* own : {&lock_, &status_, &null_}) std::erase(inherited_, own->number());
    for (const Step& step : steps_) {
      std::erase(inherited_, step.output.number());
      std::erase(inherited_, step.errors.number());
    }
  }

  [[nodiscard]] bool write_status(std::string_view word, int step, int code) const {
    std::array<char, status_bytes> line{};
    line.fill(' ');
    line.back() = '\n';
    char* at = std::ranges::copy(word, line.data()).out;
    at = std::to_chars(at + 1, &line.back(), step).ptr;
    std::to_chars(at + 1, &line.back(), code);
    return pwrite(status_.number(), line.data(), line.size(), 0) == std::ssize(line);
  }

  [[nodiscard]] bool record(const Ending& ending) const {
    return write_status(status_names[static_cast<int>(ending.kind)], ending.step, ending.code) &&
           fsync(status_.number()) == 0;
  }

  [[nodiscard]] bool is_disk_full() const {
    constexpr std::uintmax_t least_room = 64U << 10U;
    struct statvfs disk{};
    return fstatvfs(status_.number(), &disk) == 0 && disk.f_blocks > 0 &&
           (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < least_room;
  }

  [[nodiscard]] bool is_cancelled() const {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1 ||
           access(cancel_path_.c_str(), F_OK) == 0;
  }

  [[noreturn]] void exec_command(const Step& step) const {
    setpgid(0, 0);
    dup2(step.output.number(), 1);
    dup2(step.errors.number(), 2);
    fcntl(lock_.number(), F_SETFD, 0);
    for (const int number : {SIGINT, SIGTERM, SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    environ = const_cast<char**>(environment_pointers_.data());
    execvp(step.arguments.front(), step.arguments.data());
    const bool missing = errno == ENOENT;
    const std::string& message = missing ? step.not_found : step.not_runnable;
    std::ignore = write(2, message.data(), message.size());
    _exit(missing ? 127 : 126);
  }

  /// Whether `child` has exited. Also reaps any adopted orphans that have.
  static bool has_ended(pid_t child, int& status) {
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0 && ended != child) continue;
    return ended != 0;
  }

  static void end_group(pid_t leader) {
    kill(-leader, SIGTERM);
    for (int waited = 0; waited < grace_milliseconds; waited += 10) {
      while (waitpid(-leader, nullptr, WNOHANG) > 0) continue;
      if (kill(-leader, 0) != 0) return;
      pause_for(10);
    }
    kill(-leader, SIGKILL);
    waitpid(leader, nullptr, 0);
  }

  [[nodiscard]] Ending run_step(const Step& step) const {
    using enum Ending::Kind;
    const auto started = std::chrono::steady_clock::now();
    const pid_t child = fork();
    if (child < 0) return {exited, step.number, 126};
    if (child == 0) exec_command(step);
    setpgid(child, child);

    int status = 0;
    for (int pause = 1; !has_ended(child, status); pause = std::min(pause + 1, 50)) {
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
      if (job_.timeout_seconds && elapsed.count() > *job_.timeout_seconds) {
        end_group(child);
        return {timed_out, step.number};
      }
      if (is_cancelled()) {
        const off_t printed = step.bytes_printed();
        end_group(child);
        return {step.bytes_printed() == printed ? lost : cancelled, step.number};
      }
      pause_for(pause);
    }
    if (WIFEXITED(status)) {
      const int code = WEXITSTATUS(status);
      return {code != 0 && is_disk_full() ? disk_full : exited, step.number, code};
    }
    return {is_cancelled() ? lost : signalled, step.number, WTERMSIG(status)};
  }

  const Job& job_;
  std::string cancel_path_;
  Descriptor lock_;
  Descriptor status_;
  Descriptor null_;
  std::vector<std::string> environment_;
  std::vector<char*> environment_pointers_;
  std::vector<Step> steps_;
  std::vector<int> inherited_;
};

}  // namespace

pid_t start_supervisor(const Job& job) {
  const Supervisor supervisor(job);
  // The supervisor keeps every signal blocked, so that none of the parent's handlers runs in it.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t process = fork();
  if (process == 0) supervisor.serve();
  const int cause = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (process < 0) fail("no process can be started: {}", std::strerror(cause));
  return process;
}

std::optional<Ending> supervised_ending(const Job& job) {
  if (!std::filesystem::exists(job.folder / "status")) return Ending{};
  // Test the lock before reading the status: once the lock is free, the status is final.
  const bool gone = Descriptor(job.folder / "lock", O_RDWR | O_CREAT).try_lock();
  std::istringstream line(read_file(job.folder / "status"));
  std::string word;
  Ending ending;
  line >> word >> ending.step >> ending.code;
  if (const auto* found = std::ranges::find(status_names, word); found != status_names.end()) {
    ending.kind = static_cast<Ending::Kind>(found - status_names.begin());
  }
  if (ending.kind != Ending::Kind::unstarted) return ending;
  if (!gone) return std::nullopt;
  if (word == running_status) ending.kind = Ending::Kind::lost;
  return ending;
}

void cancel_supervised(const Job& job) {
  if (!std::filesystem::exists(job.folder)) return;
  const Descriptor request(job.folder / "cancel", O_WRONLY | O_CREAT);
}

}  // namespace fewrun::live
