#pragma once

#include <mutex>
#include <set>
#include <string>

#include "fewrun/summaries.hpp"
#include "text/chat/prompts.hpp"
#include "text/http.hpp"

namespace fewrun::text {

/// Estimates a request's tokens without a tokenizer, at four bytes a token, assuming that each
/// field of the reply is two thirds of its longest allowed length.
TokenCount expected_tokens(const Prompt& prompt);

/// Whether a server that counted so few tokens cannot have read the whole prompt. Some cut a long
/// one to fit, and answer as if all were well. A cut of less than about a third goes unnoticed.
bool was_cut(const Prompt& prompt, std::int64_t tokens_read);

struct Sampling {
  int max_tokens = 0;
  double temperature = 0;
};

struct Completion {
  HttpResponse response;
  std::string content;     ///< Empty where the body is not a chat completion.
  bool cut_off = false;    ///< The model ran into `max_tokens`.
  bool moderated = false;  ///< The provider or the model refused this prompt for what it says.
  TokenCount tokens;       ///< As the server counts them; estimated where it does not say.
};

/// Requests chat completions from an OpenAI-compatible server, constrained to the prompt's JSON
/// schema. If the server rejects an optional parameter by name, the request is sent again without
/// it, and later requests omit it too.
class ChatClient {
 public:
  explicit ChatClient(const Endpoint& endpoint);

  /// Any thread may call it.
  Completion complete(const Prompt& prompt, const Sampling& sampling);
  void cancel() { http_.cancel(); }

 private:
  using Refused = std::set<std::string>;

  [[nodiscard]] Json request_body(const Prompt& prompt, const Sampling& sampling,
                                  const Refused& refused) const;

  std::string url_;
  std::string model_;
  HttpClient http_;
  std::mutex mutex_;
  Refused refused_;
};

}  // namespace fewrun::text
