#include "files/json_value.hpp"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/json_text.hpp"

namespace fewrun {

struct JsonAccess {
  static JsonValue wrap(simdjson::dom::element element) {
    JsonValue value;
    value.element_ = std::bit_cast<decltype(value.element_)>(element);
    return value;
  }

  static simdjson::simdjson_result<simdjson::dom::element> unwrap(const JsonValue& value) {
    if (value.element_[0] == 0) return simdjson::NO_SUCH_FIELD;
    return std::bit_cast<simdjson::dom::element>(value.element_);
  }
};

namespace {

void append_sorted_json(std::string& out, JsonValue value) {
  const auto close = [&](char bracket) {
    if (out.back() == ',') out.pop_back();
    out += bracket;
  };
  if (value.is_array()) {
    out += '[';
    for (const JsonValue item : value.items()) {
      append_sorted_json(out, item);
      out += ',';
    }
    close(']');
  } else if (value.is_object()) {
    out += '{';
    for (const auto& [key, field] : value.fields()) {
      out += '"';
      for (const char letter : key) {
        if (letter == '"' || letter == '\\') out += '\\';
        out += letter;
      }
      out += "\":";
      append_sorted_json(out, field);
      out += ',';
    }
    close('}');
  } else {
    out += simdjson::minify(JsonAccess::unwrap(value).value_unsafe());
  }
}

std::string json_error_text(simdjson::error_code error) {
  switch (error) {
    case simdjson::EMPTY:
      return "it is empty";
    case simdjson::DEPTH_ERROR:
      return fmt::format("JSON is nested more than {} deep", json_nesting_limit);
    case simdjson::CAPACITY:
      return "one JSON value is larger than 4 GiB";
    case simdjson::UTF8_ERROR:
      return "the text is not UTF-8";
    default:
      return "the JSON is cut off or malformed";
  }
}

}  // namespace

JsonValue JsonValue::operator[](std::string_view key) const {
  simdjson::dom::element field;
  return JsonAccess::unwrap(*this)[key].get(field) ? JsonValue() : JsonAccess::wrap(field);
}

JsonValue JsonValue::first_of(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (const JsonValue field = (*this)[key]) return field;
  }
  return {};
}

JsonValue::operator bool() const {
  return element_[0] != 0 && !JsonAccess::unwrap(*this).is_null();
}
bool JsonValue::is_string() const { return JsonAccess::unwrap(*this).is_string(); }
bool JsonValue::is_array() const { return JsonAccess::unwrap(*this).is_array(); }
bool JsonValue::is_object() const { return JsonAccess::unwrap(*this).is_object(); }

std::optional<double> JsonValue::number() const {
  if (double value = 0; !JsonAccess::unwrap(*this).get(value)) return value;
  if (bool value = false; !JsonAccess::unwrap(*this).get(value)) return value ? 1 : 0;
  const std::string_view quoted = string();
  if (quoted.empty() || quoted.size() > 32) return std::nullopt;
  if (const std::string word = label(); word == "true" || word == "false") return word == "true";
  double value = 0;
  const auto [end, error] = std::from_chars(quoted.data(), quoted.data() + quoted.size(), value);
  if (error != std::errc() || end != quoted.data() + quoted.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::string_view JsonValue::string() const {
  std::string_view value;
  return JsonAccess::unwrap(*this).get(value) ? std::string_view() : value;
}

std::string JsonValue::label() const { return folded_name(string()); }

std::string JsonValue::text() const {
  if (!*this || is_string()) return std::string(string());
  std::string out;
  append_sorted_json(out, *this);
  if (out.ends_with(".0")) out.resize(out.size() - 2);
  return out;
}

std::vector<JsonValue> JsonValue::items() const {
  std::vector<JsonValue> items;
  if (simdjson::dom::array array; !JsonAccess::unwrap(*this).get(array)) {
    for (const simdjson::dom::element item : array) items.push_back(JsonAccess::wrap(item));
  }
  return items;
}

JsonValue JsonValue::front() const {
  simdjson::dom::element item;
  return JsonAccess::unwrap(*this).at(0).get(item) ? JsonValue() : JsonAccess::wrap(item);
}

std::vector<std::pair<std::string_view, JsonValue>> JsonValue::fields() const {
  std::vector<std::pair<std::string_view, JsonValue>> fields;
  if (simdjson::dom::object object; !JsonAccess::unwrap(*this).get(object)) {
    for (const auto [key, field] : object) fields.emplace_back(key, JsonAccess::wrap(field));
  }
  std::ranges::sort(fields, {}, [](const auto& field) { return field.first; });
  return fields;
}

struct JsonDocument::Parser {
  simdjson::dom::parser parser;
  simdjson::error_code error = simdjson::SUCCESS;
};

JsonDocument::JsonDocument() : parser_(std::make_unique<Parser>()) {
  parser_->parser.number_as_string(true);  // OpenTelemetry's trace ids have 128 bits.
  if (parser_->parser.allocate(0, json_nesting_limit + 1)) throw std::bad_alloc();
}

JsonDocument::~JsonDocument() = default;

JsonValue JsonDocument::try_parse(std::string_view text) {
  auto& [parser, error] = *parser_;
  simdjson::dom::element root;
  error = parser.parse(text.data(), text.size()).get(root);
  if (error == simdjson::TAPE_ERROR || error == simdjson::NUMBER_ERROR ||
      error == simdjson::STRING_ERROR) {
    error = parser.parse(strict_json(text)).get(root);
  }
  return error ? JsonValue() : JsonAccess::wrap(root);
}

JsonValue JsonDocument::parse(std::string_view text, std::string_view place) {
  const JsonValue root = try_parse(text);
  if (parser_->error) fail("{}: {}", place, json_error_text(parser_->error));
  return root;
}

}  // namespace fewrun
