#include "text/http.hpp"

#include <cpr/session.h>
#include <curl/curl.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <optional>
#include <random>

#include "core/resources.hpp"
#include "fewrun/error.hpp"

namespace fewrun::text {
namespace {

/// Hands libcurl the certificates that OpenSSL's own variables name. Without any, it keeps its
/// default. The Python package sets them from the system's OpenSSL, since its own copy's default is
/// a path on the machine that built it.
void trust_named_certificates(cpr::Session& session) {
  std::string file;
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
    if (file.empty()) file = environment_variable(name);
  }
  const std::string folder = environment_variable("SSL_CERT_DIR");
  if (file.empty() && folder.empty()) return;
  CURL* handle = session.GetCurlHolder()->handle;
  curl_easy_setopt(handle, CURLOPT_CAINFO, file.empty() ? nullptr : file.c_str());
  curl_easy_setopt(handle, CURLOPT_CAPATH, folder.empty() ? nullptr : folder.c_str());
}

cpr::Response send_once(const std::string& url, const std::string* body,
                        const HttpOptions& options) {
  using namespace std::chrono_literals;
  cpr::Header header{{"User-Agent", fmt::format("fewrun/{}", version())}};
  if (!options.bearer_token.empty()) header["Authorization"] = "Bearer " + options.bearer_token;
  if (body != nullptr) header["Content-Type"] = "application/json";

  cpr::Session session;
  session.SetUrl(url);
  session.SetHeader(header);
  session.SetRedirect(cpr::Redirect(body == nullptr));
  session.SetConnectTimeout(20000ms);
  if (options.timeout_seconds > 0) {
    const double milliseconds = std::clamp(options.timeout_seconds * 1000, 1.0, 1e9);
    session.SetTimeout(std::chrono::milliseconds(std::lround(milliseconds)));
  } else {
    session.SetLowSpeed(cpr::LowSpeed(1, 300s));
  }
  trust_named_certificates(session);
  if (body == nullptr) return session.Get();
  session.SetBody(cpr::Body(*body));
  return session.Post();
}

bool never_connected(const cpr::Response& response) {
  using enum cpr::ErrorCode;
  return std::ranges::contains(
      std::array{URL_MALFORMAT, COULDNT_RESOLVE_PROXY, COULDNT_RESOLVE_HOST, COULDNT_CONNECT,
                 SSL_CONNECT_ERROR, PEER_FAILED_VERIFICATION, SSL_CACERT_BADFILE},
      response.error.code);
}

bool worth_retrying(const cpr::Response& response, int status) {
  using enum cpr::ErrorCode;
  if (response.error) {
    return !std::ranges::contains(std::array{URL_MALFORMAT, UNSUPPORTED_PROTOCOL,
                                             PEER_FAILED_VERIFICATION, SSL_CACERT_BADFILE},
                                  response.error.code);
  }
  return status == 408 || status == 429 || (status >= 500 && status != 501);
}

/// Reads the Retry-After header, which holds either seconds or a date.
double retry_after_seconds(const cpr::Response& response) {
  const auto found = response.header.find("Retry-After");
  if (found == response.header.end()) return 0;
  char* end = nullptr;
  const double seconds = std::strtod(found->second.c_str(), &end);
  if (*end == '\0') return std::max(0.0, seconds);
  const std::time_t date = curl_getdate(found->second.c_str(), nullptr);
  return std::max(0.0, std::difftime(date, std::time(nullptr)));
}

/// Exponential back-off with jitter, so that requests that failed together do not retry together.
double backoff_seconds(const HttpOptions& options, int attempt) {
  std::random_device source;
  const double full = std::min(options.first_backoff_seconds * std::exp2(attempt - 1), 60.0);
  return full * std::uniform_real_distribution(0.75, 1.0)(source);
}

/// Gateways that have begun a reply report a later failure in its body. Returns the status that it
/// would have had, if the body is such an error.
std::optional<int> late_error_status(const std::string& body) {
  constexpr std::size_t longest_error = 16U << 10U;
  constexpr int bad_gateway = 502;
  if (body.size() > longest_error) return std::nullopt;
  const Json json = Json::parse(body, nullptr, false);
  if (!json.is_object() || json.value("error", Json()).empty() || json.contains("choices") ||
      json.contains("data"))
    return std::nullopt;
  const Json code = json["error"].is_object() ? json["error"].value("code", Json()) : Json();
  const long status =
      std::strtol((code.is_string() ? code.get<std::string>() : code.dump()).c_str(), nullptr, 10);
  return status >= 400 && status < 600 ? static_cast<int>(status) : bad_gateway;
}

std::string failure_cause(const cpr::Response& response, const std::string& token) {
  if (response.error) return response.error.message;
  std::string detail = response.text;
  const Json json = Json::parse(detail, nullptr, false);
  const Json::json_pointer message("/error/message");
  if (json.contains(message) && json[message].is_string()) detail = json[message];
  // Some servers quote the key that they refuse.
  for (std::size_t at = 0; !token.empty() && (at = detail.find(token, at)) != std::string::npos;) {
    detail.replace(at, token.size(), "***");
    at += 3;
  }
  return fmt::format("HTTP {}{}{:.300}", response.status_code, detail.empty() ? "" : ": ", detail);
}

}  // namespace

void HttpResponse::require_ok() const {
  if (!ok()) throw Error(problem);
}

HttpClient::HttpClient(HttpOptions options) : options_(std::move(options)) {
  std::string& token = options_.bearer_token;
  token.erase(token.find_last_not_of(" \r\n") + 1);
  if (std::ranges::any_of(token, [](unsigned char letter) { return letter < ' '; })) {
    fail("the API key holds a line end or another control character");
  }
}

HttpResponse HttpClient::get(const std::string& url) { return send(url, nullptr); }

HttpResponse HttpClient::post(const std::string& url, const Json& body) {
  const std::string text = json_text(body);
  return send(url, &text);
}

void HttpClient::cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
  cancellation_.notify_all();
}

bool HttpClient::wait_until(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  while (!cancelled_ && Clock::now() < (time = std::max(time, paused_until_))) {
    cancellation_.wait_until(lock, time);
  }
  return !cancelled_;
}

HttpResponse HttpClient::send(const std::string& url, const std::string* body) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    fail("'{}' is not an address that starts with http:// or https://", displayed_url(url));
  }
  const auto after = [](double seconds) {
    return Clock::now() +
           std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(seconds));
  };
  HttpResponse result{.problem = displayed_url(url) + ": cancelled"};
  Clock::time_point start;
  for (int attempt = 1; wait_until(start); ++attempt) {
    cpr::Response response = send_once(url, body, options_);
    result = {.status = response.error ? 0 : static_cast<int>(response.status_code),
              .unreachable = never_connected(response)};
    if (result.ok()) result.status = late_error_status(response.text).value_or(result.status);
    if (!result.ok()) {
      result.problem = fmt::format("{}: {}{}", displayed_url(url),
                                   failure_cause(response, options_.bearer_token),
                                   attempt > 1 ? fmt::format(" (tried {} times)", attempt) : "");
    }
    if (result.status == 401 && options_.bearer_token.empty())
      result.problem += options_.missing_key_advice;
    result.body = std::move(response.text);
    if (!worth_retrying(response, result.status) || attempt >= options_.attempts) break;

    const double pause = retry_after_seconds(response);
    if (pause > options_.longest_wait_seconds) {
      result.problem += fmt::format("; the server asks for a wait of {:.0f} s", pause);
      break;
    }
    start = after(backoff_seconds(options_, attempt));
    const std::scoped_lock lock(mutex_);
    paused_until_ = std::max(paused_until_, after(pause));
  }
  return result;
}

std::string displayed_url(std::string_view url) {
  std::string shown(url.substr(0, url.find('?')));
  const std::size_t scheme_end = shown.find("://");
  const std::size_t host = scheme_end == std::string::npos ? 0 : scheme_end + 3;
  const std::size_t at = shown.rfind('@', shown.find('/', host));
  if (at != std::string::npos && at >= host) shown.erase(host, at + 1 - host);
  return shown;
}

std::string environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

}  // namespace fewrun::text
