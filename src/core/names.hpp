#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fewrun {

/// The name within the fewest edits of `wanted`, for "did you mean"; empty if there are none.
std::string closest_name(std::string_view wanted, std::span<const std::string> names);

/// Lower-case letters and digits alone, so that "SWE-bench_Verified" meets "swe bench verified".
std::string folded_name(std::string_view name);

/// "agent__model", or whichever of the two is known.
std::string agent_system_name(std::string_view agent, std::string_view model);

/// "1 task", "2 tasks".
std::string counted(long long count, std::string_view noun);

}  // namespace fewrun
