#include "fewrun/summaries.hpp"

#include <algorithm>

#include "fewrun/error.hpp"
#include "text/http.hpp"

namespace fewrun::text {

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
  if (key.empty()) key = environment_variable("OPENAI_API_KEY");
  return {.bearer_token = key, .timeout_seconds = timeout_seconds, .attempts = retries + 1};
}

}  // namespace fewrun::text
