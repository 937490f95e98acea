#include "text/secrets.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "core/names.hpp"

namespace fewrun::text {
namespace {

constexpr std::string_view secret_mask = "[masked]";

struct SecretSpan {
  std::size_t begin;
  std::size_t end;
};
using FoundSecret = std::optional<SecretSpan>;

bool is_ascii_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_ascii_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_ascii_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_key_character(char letter) {
  return is_ascii_digit(letter) || is_ascii_upper(letter) || is_ascii_lower(letter) ||
         letter == '_' || letter == '-';
}

/// The end of the run of characters from `at` that `belongs` accepts.
std::size_t end_of_run(std::string_view text, std::size_t at, auto belongs) {
  while (at < text.size() && belongs(text[at])) ++at;
  return at;
}

std::size_t end_of_token(std::string_view text, std::size_t at) {
  return end_of_run(text, at, [](char letter) {
    return is_key_character(letter) || std::string_view("./+=~").contains(letter);
  });
}

FoundSecret private_key_block(std::string_view text, SecretSpan word) {
  if (!text.substr(word.begin, word.end - word.begin).ends_with("-BEGIN") ||
      !text.substr(word.end, 30).contains("PRIVATE KEY")) {
    return std::nullopt;
  }
  return SecretSpan{word.begin, std::min(text.find("-----END", word.end), text.size())};
}

FoundSecret prefixed_token(std::string_view text, SecretSpan word) {
  static constexpr auto prefixes = std::to_array<std::string_view>(
      {"sk-",   "sk_",    "rk_live_", "whsec_", "ghp_",  "gho_",       "ghu_",  "ghs_",   "ghr_",
       "xoxb-", "xoxp-",  "xoxa-",    "xoxs-",  "xapp-", "AKIA",       "ASIA",  "AIza",   "ya29.",
       "hf_",   "npm_",   "pypi-",    "gsk_",   "xai-",  "r8_",        "tvly-", "nvapi-", "pplx-",
       "SG.",   "glpat-", "dop_v1_",  "shpat_", "eyJ",   "github_pat_"});
  const std::string_view rest = text.substr(word.begin);
  const auto* prefix =
      std::ranges::find_if(prefixes, [&](auto it) { return rest.starts_with(it); });
  if (prefix == prefixes.end()) return std::nullopt;
  const std::size_t start = word.begin + prefix->size();
  const std::string_view body =
      text.substr(start, end_of_run(text, start, is_key_character) - start);
  // `hf_hub_download_timeout` is a name in code, not a key.
  const bool is_name = body.find_first_of("_-") != std::string_view::npos &&
                       std::ranges::none_of(body, is_ascii_digit) &&
                       std::ranges::none_of(body, is_ascii_upper);
  if (body.size() < 16 || is_name) return std::nullopt;
  return SecretSpan{word.begin, end_of_token(text, start)};
}

/// Finds a long random word by how often it switches between digits, upper case and lower case.
/// Hexadecimal hashes lack one of the three, and camel-case names switch too seldom, so both pass.
FoundSecret random_word(std::string_view text, SecretSpan word) {
  const std::string_view letters = text.substr(word.begin, word.end - word.begin);
  if (letters.size() < 32) return std::nullopt;
  for (const auto kind : {is_ascii_digit, is_ascii_upper, is_ascii_lower}) {
    if (std::ranges::none_of(letters, kind)) return std::nullopt;
  }
  std::size_t changes = 0;
  for (std::size_t at = 1; at < letters.size(); ++at) {
    changes += is_ascii_digit(letters[at]) != is_ascii_digit(letters[at - 1]) ||
               is_ascii_upper(letters[at]) != is_ascii_upper(letters[at - 1]);
  }
  return changes * 5 >= letters.size() * 2 ? FoundSecret(word) : std::nullopt;
}

FoundSecret url_password(std::string_view text, SecretSpan scheme) {
  if (!text.substr(scheme.end).starts_with("://")) return std::nullopt;
  const std::size_t start = scheme.end + 3;
  const std::string_view host = text.substr(start, text.find_first_of("/ \n\"", start) - start);
  const std::size_t colon = host.find(':');
  const std::size_t at = host.rfind('@');
  if (at == std::string_view::npos || colon >= at) return std::nullopt;
  return SecretSpan{start + colon + 1, start + at};
}

FoundSecret bearer_token(std::string_view text, SecretSpan word) {
  const std::string_view rest = text.substr(word.begin);
  if (!rest.starts_with("Bearer ") && !rest.starts_with("bearer ")) return std::nullopt;
  const SecretSpan token{word.end + 1, end_of_token(text, word.end + 1)};
  return token.end - token.begin >= 8 ? FoundSecret(token) : std::nullopt;
}

bool names_a_secret(std::string_view name) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey",
       "privatekey", "accountkey", "credentials", "authorization", "cookie"});
  const std::string folded = folded_name(name);
  return name.ends_with("_KEY") || name.ends_with("_PASS") || name.ends_with("_PWD") ||
         std::ranges::any_of(endings, [&](auto ending) { return folded.ends_with(ending); });
}

/// Finds the value given to a name like "password", in the forms `NAME=value`, `name: value`,
/// `"name": "value"` (escaped or not) and `--name value`.
FoundSecret named_value(std::string_view text, SecretSpan word) {
  const std::string_view name = text.substr(word.begin, word.end - word.begin);
  const std::size_t start = end_of_run(
      text, word.end, [](char letter) { return std::string_view("\"'\\] \t:=").contains(letter); });
  const std::string_view between = text.substr(word.end, start - word.end);
  const std::size_t sign = between.find_last_of(name.starts_with("--") ? ":= " : ":=");
  if (sign == std::string_view::npos || !names_a_secret(name)) return std::nullopt;

  const std::string_view opening = between.substr(sign);
  const std::size_t quote = opening.find_first_of("\"'");
  if (quote != opening.find_last_of("\"'")) return std::nullopt;  // An empty string.
  std::string stops = " \t\r\n\"'\\&";
  if (quote != std::string_view::npos) {
    stops = {opening[quote], '\n'};
  } else if (const std::string header = folded_name(name);
             header.ends_with("authorization") || header.ends_with("cookie")) {
    stops = "\r\n\"'\\";
  }
  const std::size_t end = std::min(text.find_first_of(stops, start), text.size());
  const std::string_view value = text.substr(start, end - start);
  const bool is_code = between == " = " && value.find_first_of("([") != std::string_view::npos;
  const bool is_short = value.find_last_not_of("),:;") + 1 < 4;  // As in `(token: str):`.
  return is_short || is_code ? std::nullopt : FoundSecret({start, end});
}

}  // namespace

std::string mask_secrets(std::string_view text) {
  std::string masked;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_key_character(text[at])) {
      // The letter of an escape such as \n is no part of the word that follows.
      at += text.substr(at, 2) == "\\n" || text.substr(at, 2) == "\\t" ? 2 : 1;
      continue;
    }
    const SecretSpan word{at, end_of_run(text, at, is_key_character)};
    at = word.end;
    for (const auto rule : {private_key_block, prefixed_token, url_password, bearer_token,
                            named_value, random_word}) {
      const FoundSecret secret = rule(text, word);
      if (!secret) continue;
      masked.append(text.substr(copied, secret->begin - copied)).append(secret_mask);
      at = copied = secret->end;
      break;
    }
  }
  return masked.append(text.substr(copied));
}

std::string mask_copies(std::string text, std::string_view secret) {
  if (secret.size() < 8) return text;
  for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos;) {
    text.replace(at, secret.size(), secret_mask);
    at += secret_mask.size();
  }
  return text;
}

}  // namespace fewrun::text
