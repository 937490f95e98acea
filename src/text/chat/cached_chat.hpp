#pragma once

#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "bank/bank.hpp"
#include "fewrun/summaries.hpp"
#include "text/chat/chat_client.hpp"
#include "text/chat/spending.hpp"
#include "text/http.hpp"

namespace fewrun::text {

struct Answer {
  Fields fields;        ///< Empty where there is no answer.
  double cost_usd = 0;  ///< Whenever it was paid, malformed replies included.
  std::string problem;  ///< Why there is none; empty where the chat had stopped.
};

/// The bank's key for a reply: a digest of the model and all that it is shown.
std::string reply_key(const std::string& model, const Prompt& prompt);

/// The good reply under `key`, if there is one.
std::optional<Answer> cached_answer(const bank::Bank& bank, const std::string& key);

/// Answers prompts from the bank where it can, and otherwise from the model, storing each reply as
/// it arrives. Any thread may ask; threads that ask the same thing share one request.
class CachedChat {
 public:
  CachedChat(bank::Bank& bank, const ChatOptions& options);

  Answer ask(const Prompt& prompt);
  /// No more requests are sent.
  void stop(const std::string& problem);
  [[nodiscard]] ChatTally tally() const;

 private:
  Answer fetch(const std::string& key, const Prompt& prompt);
  /// One request within the budget; nothing once the chat has stopped.
  std::optional<Completion> buy(const Prompt& prompt, const Sampling& sampling);
  /// Records a prompt that got no answer, and stops the chat where others would get none.
  Answer give_up(const HttpResponse& response, const std::string& problem);

  bank::Bank& bank_;
  ChatOptions options_;
  ChatClient client_;
  SpendingLimit limit_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_future<Answer>> open_;  ///< Under way, or failed.
  ChatTally tally_;
  int failures_in_a_row_ = 0;
  int outages_in_a_row_ = 0;
};

}  // namespace fewrun::text
