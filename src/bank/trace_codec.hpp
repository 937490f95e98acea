#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/trace.hpp"

namespace fewrun::bank {

/// A trace as zlib-compressed CBOR. Unlike JSON, CBOR preserves tool output that is not UTF-8.
struct PackedTrace {
  std::vector<std::uint8_t> bytes;
  std::size_t size = 0;  ///< Before compression.
};

PackedTrace pack_trace(const Trace& trace);

/// Returns nothing if the bytes are damaged.
std::optional<Trace> unpack_trace(const PackedTrace& packed);

}  // namespace fewrun::bank
