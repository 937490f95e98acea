#include "core/notice.hpp"

namespace fewrun {
namespace {

void (*notice_handler)(std::string_view) = nullptr;

}  // namespace

void give_notice(std::string_view message) {
  if (notice_handler != nullptr) notice_handler(message);
}

void set_notice_handler(void (*handler)(std::string_view)) { notice_handler = handler; }

}  // namespace fewrun
