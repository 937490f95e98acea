#include "core/faults.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/names.hpp"

namespace fewrun {
namespace {

constexpr std::size_t before_any_traceback = 300;

// Parts of error names and messages, as folded_name gives them.
constexpr auto agent_fault_keywords = std::to_array<std::string_view>(
    {// Limits.
     "agenttimeout", "limitsexceeded", "timeexceeded", "maximumiteration", "maxiteration",
     "maxsteps", "toomanyerrors", "exitcost", "exittotalexecutiontime",
     // Too much text.
     "contextwindow", "contextlength", "promptistoolong", "outputtokenexceeded", "outputlength",
     "exitcontext",
     // What the model wrote.
     "safetyrefusal", "contentpolicy", "llmparseerror", "formaterror", "stuck", "exitformat",
     "exitforfeit", "exitcommand"});

constexpr auto infrastructure_fault_keywords = std::to_array<std::string_view>(
    {// The model's provider.
     "apierror", "ratelimit", "usagelimit", "internalserver", "overloaded", "serviceunavailable",
     "connectionerror", "connectionclosed", "responsestalled", "serverdisconnected",
     "authentication", "credential", "apikey", "modelnotfound", "resourcenotfound", "exitapi",
     // The sandbox.
     "docker", "sandboxbuild", "healthcheck", "environmentstart", "environmenterror", "agentsetup",
     "installationfailed", "runtimerequest", "calledprocesserror", "timeoutexpired", "exiterror",
     "runtimenotyetready", "containerregistry", "imagepull", "cannotbescheduled", "insufficientcpu",
     "insufficientmemory", "podnotfound", "execstreamclosed", "sshaccess",
     "sandboxlikelyoutofmemory", "memorylimitexceedederror", "serviceoperationsunsupported",
     "vercelscope", "dspyimport", "missingextra",
     // The grader, and runs that someone stopped.
     "verifier", "testtimeout", "rewardfile", "addtestsdir", "regradeerror", "cancelled",
     "keyboardinterrupt", "infrastructure"});

/// The exceptions of litellm and of the providers' own clients. They are matched as whole words,
/// since FileNotFoundError and its like are the agent's.
constexpr auto provider_exceptions = std::to_array<std::string_view>({"APIConnectionError",
                                                                      "APIError",
                                                                      "APIResponseValidationError",
                                                                      "APIStatusError",
                                                                      "APITimeoutError",
                                                                      "AuthenticationError",
                                                                      "BadGatewayError",
                                                                      "BadRequestError",
                                                                      "BudgetExceededError",
                                                                      "InternalServerError",
                                                                      "InvalidRequestError",
                                                                      "LLMBadRequestError",
                                                                      "LLMNoResponseError",
                                                                      "LLMTimeoutError",
                                                                      "NotFoundError",
                                                                      "OverloadedError",
                                                                      "PermissionDeniedError",
                                                                      "RateLimitError",
                                                                      "ServiceUnavailableError",
                                                                      "UnprocessableEntityError",
                                                                      "UnsupportedParamsError",
                                                                      "litellm.Timeout"});

bool has_word(std::string_view text, std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

bool mentions_any(std::string_view error, std::span<const std::string_view> keywords) {
  const std::string folded = folded_name(error.substr(0, before_any_traceback));
  return std::ranges::any_of(keywords, [&](auto keyword) { return folded.contains(keyword); });
}

}  // namespace

bool is_provider_error(std::string_view error) {
  const std::string_view start = error.substr(0, before_any_traceback);
  return std::ranges::any_of(provider_exceptions,
                             [&](std::string_view name) { return has_word(start, name); }) &&
         !mentions_any(error, agent_fault_keywords);
}

Fault classify_fault(std::string_view error, Fault otherwise) {
  if (mentions_any(error, agent_fault_keywords)) return Fault::agent;
  // Harnesses record an exception by its bare class name, and litellm's is "Timeout".
  const bool is_infrastructure = error == "Timeout" || is_provider_error(error) ||
                                 mentions_any(error, infrastructure_fault_keywords);
  return is_infrastructure ? Fault::infrastructure : otherwise;
}

}  // namespace fewrun
