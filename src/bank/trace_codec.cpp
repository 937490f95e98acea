#include "bank/trace_codec.hpp"

#include <zlib.h>

#include "fewrun/error.hpp"
#include "fewrun/json.hpp"

namespace fewrun::bank {
namespace {

/// Deflate's highest possible ratio. A stored size that implies more shows that the row is damaged.
constexpr std::size_t max_compression_ratio = 1032;

template <typename Value>
void read_optional(const Json& json, std::optional<Value>& value) {
  if (!json.is_null()) value = json.get<Value>();
}

}  // namespace

PackedTrace pack_trace(const Trace& trace) {
  Json steps = Json::array();
  for (const Step& step : trace.steps) {
    steps.push_back(
        Json::array({step.reasoning, step.tool, step.arguments, step.result, step.failed}));
  }
  const std::vector<std::uint8_t> plain =
      Json::to_cbor({{"instruction", trace.instruction},
                     {"steps", std::move(steps)},
                     {"patch", trace.patch},
                     {"input_tokens", or_null(trace.input_tokens)},
                     {"output_tokens", or_null(trace.output_tokens)},
                     {"cost_usd", or_null(trace.cost_usd)}});
  uLongf size = compressBound(plain.size());
  PackedTrace packed{std::vector<std::uint8_t>(size), plain.size()};
  if (compress2(packed.bytes.data(), &size, plain.data(), plain.size(), 3) != Z_OK) {
    fail("there is not enough memory to compress a trace");
  }
  packed.bytes.resize(size);
  return packed;
}

std::optional<Trace> unpack_trace(const PackedTrace& packed) {
  if (packed.size > max_compression_ratio * packed.bytes.size()) return std::nullopt;
  std::vector<std::uint8_t> plain(packed.size);
  uLongf size = plain.size();
  if (uncompress(plain.data(), &size, packed.bytes.data(), packed.bytes.size()) != Z_OK) {
    return std::nullopt;
  }
  try {
    const Json json = Json::from_cbor(plain);
    Trace trace{.instruction = json.at("instruction"), .patch = json.at("patch")};
    for (const Json& step : json.at("steps")) {
      trace.steps.push_back({step.at(0), step.at(1), step.at(2), step.at(3), step.at(4)});
    }
    read_optional(json.at("input_tokens"), trace.input_tokens);
    read_optional(json.at("output_tokens"), trace.output_tokens);
    read_optional(json.at("cost_usd"), trace.cost_usd);
    return trace;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace fewrun::bank
