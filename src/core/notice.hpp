#pragma once

#include <string_view>

namespace fewrun {

/// Tells the user at once why nothing seems to happen, as when another process holds a lock. It is
/// silent unless a front end has set a handler, which it does before any work starts.
void give_notice(std::string_view message);
void set_notice_handler(void (*handler)(std::string_view message));

}  // namespace fewrun
