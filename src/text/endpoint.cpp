#include "fewrun/summaries.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "text/http.hpp"

namespace fewrun::text {
namespace {

/// By libcurl's own reading of the address, since that decides where a request goes.
bool is_openai(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  char* host = nullptr;
  if (!url.starts_with("https://") ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK)
    return false;
  const std::string name = "." + normalized_name(host);
  curl_free(host);
  return name.ends_with(".api.openai.com");
}

}  // namespace

std::string Endpoint::route(std::string_view name) const {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    fail("{} is '{}', but must start with http:// or https://", option_name("endpoint"),
         displayed_url(url));
  }
  const std::size_t query = std::min(url.find('?'), url.size());
  std::string base = url.substr(0, query);
  base.erase(base.find_last_not_of('/') + 1);
  if (std::ranges::count(base, '/') == 2) base += "/v1";
  if (!base.ends_with(name)) base += fmt::format("/{}", name);
  return base + url.substr(query);
}

HttpOptions Endpoint::http_options() const {
  std::string key = environment_variable(key_variable.empty() ? "FEWRUN_API_KEY" : key_variable);
  if (key.empty() && !key_variable.empty()) {
    // The message omits the variable's name, in case the user passed the key itself by mistake.
    fail("the environment variable that {} names is not set", option_name("key_variable"));
  }
  if (key.empty() && is_openai(url)) key = environment_variable("OPENAI_API_KEY");
  return {.bearer_token = key,
          .missing_key_advice =
              "; no key was sent: set FEWRUN_API_KEY, or name the variable that holds it with "
              "--key-variable",
          .timeout_seconds = timeout_seconds,
          .attempts = retries + 1};
}

}  // namespace fewrun::text
