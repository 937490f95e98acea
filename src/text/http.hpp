#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>

#include "fewrun/json.hpp"

namespace fewrun::text {

struct HttpOptions {
  std::string bearer_token;  ///< Sent as `Authorization`, and kept out of every message.
  std::string
      missing_key_advice;  ///< Added to the problem where a server wants a token and got none.
  /// The limit for one attempt. With 0, as for downloads, an attempt times out only if it stalls.
  double timeout_seconds = 60;
  int attempts = 5;                    ///< Use 1 for a request that must not take effect twice.
  double first_backoff_seconds = 0.5;  ///< Doubles with each attempt.
  double longest_wait_seconds = 600;   ///< A longer Retry-After fails the request.
};

struct HttpResponse {
  /// 0 if no complete response was received. Where a success holds only an error, the error's own.
  int status = 0;
  bool unreachable = false;  ///< No connection was made, as opposed to one that hung or broke.
  std::string body;
  std::string problem;  ///< Empty on success; otherwise URL and cause, fit to show to a user.

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  /// Throws `problem` unless the request succeeded.
  void require_ok() const;
};

/// An HTTP client that retries broken connections, time-outs, 408, 429 and 5xx with back-off, and
/// returns the last response. Threads may share it; a Retry-After that one receives pauses them
/// all.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options = {});

  /// Follows redirects, without taking the token to another host.
  HttpResponse get(const std::string& url);
  /// Follows no redirect: the body goes to this URL or nowhere.
  HttpResponse post(const std::string& url, const Json& body);

  /// The token as it is sent, without trailing white space.
  [[nodiscard]] const std::string& bearer_token() const { return options_.bearer_token; }

  /// Ends every wait and starts no further attempt. Requests under way finish.
  void cancel();

 private:
  using Clock = std::chrono::steady_clock;

  HttpResponse send(const std::string& url, const std::string* body);
  bool wait_until(Clock::time_point time);  ///< Returns false once the client is cancelled.

  HttpOptions options_;
  std::mutex mutex_;
  std::condition_variable cancellation_;
  bool cancelled_ = false;
  Clock::time_point paused_until_;
};

/// Returns the URL for use in messages: without user, password and query, which may hold a key.
std::string displayed_url(std::string_view url);

/// The value of an environment variable; empty where it is unset.
std::string environment_variable(const std::string& name);

}  // namespace fewrun::text
