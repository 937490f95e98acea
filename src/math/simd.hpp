#pragma once

#include <bit>
#include <cstdint>

// Only x86-64 needs clones: its baseline has just SSE2, whereas ARM's already includes NEON.
#if defined(__x86_64__) && defined(__linux__)
#define FEWRUN_VECTORISED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FEWRUN_VECTORISED
#endif

namespace fewrun {

/// e^x to a relative error of 4e-6 or better, with x held within ±80. It has no branches or calls,
/// so that a loop around it vectorises.
[[gnu::always_inline]] inline float lane_exp(float x) {
  x = x < -80.F ? -80.F : x;
  x = x > 80.F ? 80.F : x;
  const auto power = static_cast<std::int32_t>(x * 1.44269504F + 127.5F);
  const float r = x - static_cast<float>(power - 127) * 0.69314718F;
  const float tail = 1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720)));
  return (1 + r * (1 + r * (0.5F + r * tail))) * std::bit_cast<float>(power << 23);
}

/// The natural log of a positive normal number, to about 1e-6. It vectorises as `lane_exp` does.
[[gnu::always_inline]] inline float lane_log(float x) {
  // x = 2^power * m, with m between the roots of a half and of two.
  constexpr std::int32_t root_half_bits = 0x3f3504f3;
  const std::int32_t power = (std::bit_cast<std::int32_t>(x) - root_half_bits) >> 23;
  const auto m = std::bit_cast<float>(std::bit_cast<std::int32_t>(x) - power * (1 << 23));
  const float r = (m - 1) / (m + 1);
  const float r2 = r * r;
  return static_cast<float>(power) * 0.69314718F +
         r * (2 + r2 * (2.F / 3 + r2 * (2.F / 5 + r2 * (2.F / 7))));
}

[[gnu::always_inline]] inline float lane_sigmoid(float x) { return 1 / (1 + lane_exp(-x)); }

}  // namespace fewrun
