#include "text/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <optional>

#include "core/names.hpp"

namespace fewrun::text {
namespace {

constexpr std::size_t longest_password = 400;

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

bool is_escaped_space(std::string_view text, std::size_t at) {
  return text.substr(at, 2) == "\\n" || text.substr(at, 2) == "\\t";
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

/// The argument that starts at or after `at`, without its quotes. It may stand on a command line,
/// in a JSON string or in a list of arguments.
SecretSpan argument_at(std::string_view text, std::size_t at) {
  const std::size_t start = end_of_run(
      text, at, [](char letter) { return std::string_view(" \t=,\"'\\").contains(letter); });
  const bool is_quoted = start > at && (text[start - 1] == '"' || text[start - 1] == '\'');
  const std::string stops = is_quoted ? std::string{text[start - 1], '\n'} : " \t\r\n\"'";
  const std::string_view rest = text.substr(start, longest_password);
  std::size_t end = start + std::min(rest.find_first_of(stops), rest.size());
  while (end > start && text[end - 1] == '\\') --end;
  return {start, end};
}

/// `<password>value</password>`, and `key="Password" value="value"`.
FoundSecret markup_value(std::string_view text, SecretSpan word) {
  const std::string_view rest = text.substr(word.end);
  const bool is_attribute = rest.starts_with("\" value=") || rest.starts_with("\\\" value=");
  const bool is_element = word.begin > 0 && std::string_view("<:").contains(text[word.begin - 1]);
  if (!(is_attribute || is_element) ||
      !names_a_secret(text.substr(word.begin, word.end - word.begin)))
    return std::nullopt;
  if (is_attribute) return argument_at(text, word.end + rest.find('='));
  const std::string_view element = rest.substr(0, longest_password);
  const std::size_t open = element.find_first_of("<>");
  const std::size_t close = element.find("</");
  if (close == std::string_view::npos || open + 1 >= close || element[open] != '>')
    return std::nullopt;
  return SecretSpan{word.end + open + 1, word.end + close};
}

/// The next word, if only white space comes before it. In a JSON string, that includes \n and \t.
SecretSpan word_after(std::string_view text, std::size_t at) {
  while (at < text.size() &&
         (std::string_view(" \t\r\n").contains(text[at]) || is_escaped_space(text, at)))
    at += text[at] == '\\' ? 2 : 1;
  const std::string_view rest = text.substr(at, longest_password);
  return {at, at + std::min(rest.find_first_of(" \t\r\n\"\\"), rest.size())};
}

/// `login NAME password VALUE`, as in .netrc, and SQL's `IDENTIFIED BY 'value'` and `PASSWORD
/// 'value'`. Prose has these words too, so the whole shape must be there.
FoundSecret stated_password(std::string_view text, SecretSpan word) {
  const auto is = [&](SecretSpan span, std::string_view wanted) {
    return boost::algorithm::iequals(text.substr(span.begin, span.end - span.begin), wanted,
                                     std::locale::classic());
  };
  if (is(word, "login") || is(word, "machine")) {
    const SecretSpan keyword = word_after(text, word_after(text, word.end).end);
    const SecretSpan value = word_after(text, keyword.end);
    return is(keyword, "password") && value.begin < value.end ? FoundSecret(value) : std::nullopt;
  }
  if (is(word, "identified") && is(word_after(text, word.end), "by")) {
    word = word_after(text, word.end);
  } else if (!is(word, "password")) {
    return std::nullopt;
  }
  return text.substr(word.end).starts_with(" '") ? FoundSecret(argument_at(text, word.end))
                                                 : std::nullopt;
}

/// A flag that takes a password, but only as this program's.
struct PasswordFlag {
  std::string_view program;  ///< The start of its name.
  std::string_view flag;
  bool is_joined = false;     ///< It follows with no space; with one, the program would ask for it.
  bool follows_user = false;  ///< As in user:password.
};

constexpr auto password_flags = std::to_array<PasswordFlag>({
    {"mysql", "-p", true},
    {"mariadb", "-p", true},
    {"7z", "-p", true},
    {"sshpass", "-p"},
    {"mongo", "-p"},
    {"login", "-p"},
    {"sqlcmd", "-P"},
    {"zip", "-P"},
    {"unzip", "-P"},
    {"redis-cli", "-a"},
    {"ldap", "-w"},
    {"curl", "-u", false, true},
    {"curl", "--user", false, true},
    {"curl", "--proxy-user", false, true},
    {"smbclient", "-U", false, true},
});

/// Is shown a text's words in order, and remembers which programs' commands they are in.
class FlagPasswords {
 public:
  FoundSecret find(std::string_view text, SecretSpan word) {
    const std::string_view letters = text.substr(word.begin, word.end - word.begin);
    for (std::size_t at = 0; at < password_flags.size(); ++at) {
      const PasswordFlag& place = password_flags[at];
      if (word.begin < reach_[at]) {
        if (const FoundSecret secret = after_flag(text, word, place)) {
          reach_[at] = 0;  // The next -p is another program's, as in `sshpass -p x ssh -p 22`.
          return secret;
        }
      }
      if (letters.starts_with(place.program)) reach_[at] = end_of_command(text, word.end);
    }
    return std::nullopt;
  }

 private:
  static std::size_t end_of_command(std::string_view text, std::size_t at) {
    constexpr std::size_t farthest = 1000;
    const std::string_view rest = text.substr(at, farthest);
    std::size_t end = std::min({rest.find("&&"), rest.find(" | "), rest.find("; "), rest.size()});
    for (std::size_t line = 0; (line = rest.find('\n', line)) < end; ++line) {
      if (line == 0 || !std::string_view("\\,").contains(rest[line - 1])) end = line;
    }
    return at + end;
  }

  static FoundSecret after_flag(std::string_view text, SecretSpan word, const PasswordFlag& place) {
    const std::string_view letters = text.substr(word.begin, word.end - word.begin);
    const bool is_short_flag = place.flag.size() == 2 && place.flag.starts_with('-');
    // Short flags may be run together, as in `curl -su`.
    const bool ends_cluster = is_short_flag && place.follows_user && letters.size() <= 5 &&
                              letters.starts_with('-') && letters.ends_with(place.flag[1]);
    if (!ends_cluster && (is_short_flag ? !letters.starts_with(place.flag) : letters != place.flag))
      return std::nullopt;
    const std::size_t after = ends_cluster ? word.end : word.begin + place.flag.size();
    SecretSpan value = argument_at(text, after);
    const std::string_view gap = text.substr(after, value.begin - after);
    if (place.is_joined && gap.find_first_of(" \t,") != std::string_view::npos) return std::nullopt;
    if (place.follows_user) {
      const std::size_t mark =
          text.substr(value.begin, value.end - value.begin).find_first_of(":%");
      if (mark == std::string_view::npos) return std::nullopt;
      value.begin += mark + 1;
    }
    return value.begin < value.end ? FoundSecret(value) : std::nullopt;
  }

  std::array<std::size_t, password_flags.size()> reach_{};  ///< Where each program's command ends.
};

}  // namespace

std::string mask_secrets(std::string_view text) {
  std::string masked;
  std::size_t copied = 0;
  FlagPasswords flags;
  for (std::size_t at = 0; at < text.size();) {
    if (!is_key_character(text[at])) {
      // The letter of an escape such as \n is no part of the word that follows.
      at += is_escaped_space(text, at) ? 2 : 1;
      continue;
    }
    const SecretSpan word{at, end_of_run(text, at, is_key_character)};
    at = word.end;
    FoundSecret secret;
    for (const auto rule : {private_key_block, prefixed_token, url_password, bearer_token,
                            markup_value, named_value, stated_password, random_word}) {
      if (!secret) secret = rule(text, word);
    }
    if (!secret) secret = flags.find(text, word);
    if (!secret) continue;
    masked.append(text.substr(copied, secret->begin - copied)).append(secret_mask);
    at = copied = secret->end;
  }
  return masked.append(text.substr(copied));
}

std::string mask_copies(std::string text, std::string_view secret, std::string_view mask) {
  secret = secret.substr(0, secret.find_last_not_of(" \r\n") + 1);
  if (secret.size() < 8) return text;
  for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos;) {
    text.replace(at, secret.size(), mask);
    at += mask.size();
  }
  return text;
}

std::string mask_environment_secrets(std::string text, std::string_view mask) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const std::string_view name = pair.substr(0, pair.find('='));
    if (name.contains("KEY") || name.contains("TOKEN") || name.contains("SECRET") ||
        name.contains("PASSWORD"))
      text =
          mask_copies(std::move(text), pair.substr(std::min(pair.size(), name.size() + 1)), mask);
  }
  return text;
}

}  // namespace fewrun::text
