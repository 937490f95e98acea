#include <sys/wait.h>

#include "live/executor.hpp"
#include "live/supervisor.hpp"

namespace fewrun::live {
namespace {

class LocalExecutor final : public Executor {
 public:
  [[nodiscard]] std::string_view name() const override { return "local"; }
  [[nodiscard]] bool can_regrade() const override { return true; }
  [[nodiscard]] std::chrono::milliseconds longest_poll_pause() const override {
    return std::chrono::milliseconds(50);
  }

  void start(const Job& job) override { supervisors_[job.name] = start_supervisor(job); }

  std::optional<Ending> poll(const Job& job) override {
    const std::optional<Ending> ending = supervised_ending(job);
    if (!ending) return std::nullopt;
    if (const auto own = supervisors_.extract(job.name)) waitpid(own.mapped(), nullptr, 0);
    return ending;
  }

  void cancel(const Job& job) override { cancel_supervised(job); }

 private:
  std::map<std::string, pid_t> supervisors_;  ///< Those forked by this process, by job name.
};

}  // namespace

std::shared_ptr<Executor> local_executor() { return std::make_shared<LocalExecutor>(); }

}  // namespace fewrun::live
