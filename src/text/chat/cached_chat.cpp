#include "text/chat/cached_chat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text/digest.hpp"
#include "text/http.hpp"

namespace fewrun::text {
namespace {

constexpr int tries_for_valid_reply = 3;
constexpr int most_outages_in_a_row = 5;  // Each outage is counted after its HTTP retries.
constexpr int most_failures_in_a_row = 20;

/// Returns a likely upper bound on a request's tokens. Even code rarely has fewer than two bytes a
/// token, and a chat template adds a few dozen tokens.
TokenCount most_tokens(const Prompt& prompt, const Sampling& sampling) {
  return {.input = static_cast<std::int64_t>(prompt.bytes()) / 2 + 50,
          .output = sampling.max_tokens};
}

std::string malformed_reply_problem(const Completion& last) {
  if (last.cut_off)
    return "the reply was cut off; raise --max-tokens, or the server's context size";
  return "the reply was not JSON with a text for each field";
}

}  // namespace

std::optional<double> ChatOptions::cost_usd(const TokenCount& tokens) const {
  if (!input_price || !output_price) return std::nullopt;
  return (*input_price * static_cast<double>(tokens.input) +
          *output_price * static_cast<double>(tokens.output)) /
         1e6;
}

std::string reply_key(const std::string& model, const Prompt& prompt) {
  return sha256(json_text(Json::array({model, prompt.system, prompt.user})));
}

std::optional<Answer> cached_answer(const bank::Bank& bank, const std::string& key) {
  const std::optional<bank::Reply> reply = bank.reply(key);
  if (!reply || reply->text.empty()) return std::nullopt;
  return Answer{.fields = stored_fields(reply->text), .cost_usd = reply->cost_usd};
}

CachedChat::CachedChat(bank::Bank& bank, const ChatOptions& options)
    : bank_(bank), options_(options), client_(options.endpoint), limit_(options.budget_usd) {}

Answer CachedChat::ask(const Prompt& prompt) {
  const std::string key = reply_key(options_.endpoint.model, prompt);
  std::unique_lock lock(mutex_);
  auto [entry, first] = requests_.try_emplace(key);
  // The future is deferred, so the first thread to call get() fetches while the others wait.
  if (first)
    entry->second = std::async(std::launch::deferred, &CachedChat::fetch, this, key, prompt);
  const std::shared_future<Answer> pending = entry->second;
  lock.unlock();

  Answer answer = pending.get();
  lock.lock();
  if (first && !answer.fields.empty()) requests_.erase(key);
  return answer;
}

Answer CachedChat::fetch(const std::string& key, const Prompt& prompt) {
  if (std::optional<Answer> answer = cached_answer(bank_, key)) return *answer;
  const int default_max_tokens =
      static_cast<int>(prompt.fields.size()) * (prompt.field_chars / 3 + 10) + 50;
  Sampling sampling{.max_tokens = options_.max_tokens.value_or(default_max_tokens)};
  for (int tries = 1;; ++tries) {
    const std::optional<Completion> completion = send_within_budget(prompt, sampling);
    if (!completion) return {};
    const HttpResponse& response = completion->response;
    if (!response.ok()) return give_up(response, response.problem);

    // A malformed reply is stored without text, so that its cost is not forgotten.
    const std::optional<Fields> fields = parse_reply(completion->content, prompt.fields);
    bank_.store_reply(key, {.text = fields ? stored_form(*fields) : "",
                            .input_tokens = completion->tokens.input,
                            .output_tokens = completion->tokens.output,
                            .cost_usd = options_.cost_usd(completion->tokens).value_or(0)});
    {
      const std::scoped_lock lock(mutex_);
      tally_.malformed += fields ? 0 : 1;
      if (fields) failures_in_a_row_ = outages_in_a_row_ = 0;
    }
    if (fields) return cached_answer(bank_, key).value_or(Answer{.fields = *fields});
    if (tries == tries_for_valid_reply)
      return give_up(response, malformed_reply_problem(*completion));
    sampling.temperature += 0.3;  // At 0 the same reply would come again.
    if (completion->cut_off && !options_.max_tokens) sampling.max_tokens *= 2;
  }
}

std::optional<Completion> CachedChat::send_within_budget(const Prompt& prompt,
                                                         const Sampling& sampling) {
  const auto reservation =
      limit_.reserve(options_.cost_usd(most_tokens(prompt, sampling)).value_or(0));
  if (!reservation) {
    const std::scoped_lock lock(mutex_);
    tally_.out_of_budget = true;
    return std::nullopt;
  }
  std::optional<Completion> completion;
  try {
    if (!tally().stopped()) completion = client_.complete(prompt, sampling);
  } catch (const std::exception& error) {
    stop(error.what());
  }
  limit_.settle(*reservation, completion ? options_.cost_usd(completion->tokens).value_or(0) : 0);
  if (completion && completion->response.ok()) {
    const std::scoped_lock lock(mutex_);
    ++tally_.replies;
    tally_.tokens += completion->tokens;
  }
  return completion;
}

Answer CachedChat::give_up(const HttpResponse& response, const std::string& problem) {
  const int status = response.status;
  // A wrong address, key or model, or an empty account, is the same for every request.
  const bool affects_every_request =
      response.unreachable || status / 100 == 3 ||
      std::ranges::contains(std::array{401, 402, 403, 404, 405}, status);
  std::unique_lock lock(mutex_);
  ++failures_in_a_row_;
  outages_in_a_row_ += response.refused || status == 0 || status == 429 || status >= 500 ? 1 : 0;
  const int failures = failures_in_a_row_;
  const bool too_many_failures =
      outages_in_a_row_ >= most_outages_in_a_row || failures >= most_failures_in_a_row;
  lock.unlock();
  if (affects_every_request) stop(problem);
  if (too_many_failures)
    stop(fmt::format("{} prompts in a row got no answer: {}", failures, problem));
  return {.problem = problem};
}

void CachedChat::stop(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  if (tally_.fatal_problem.empty()) tally_.fatal_problem = problem;
  client_.cancel();
}

ChatTally CachedChat::tally() const {
  const std::scoped_lock lock(mutex_);
  return tally_;
}

}  // namespace fewrun::text
