#include "fewrun/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <memory>
#include <mutex>

namespace fewrun::report {
namespace {

class StderrBar {
 public:
  ~StderrBar() { erase(); }

  void show(std::string_view stage, std::size_t done, std::size_t total) {
    const std::scoped_lock lock(mutex_);
    if (done == total) return erase();
    const auto now = std::chrono::steady_clock::now();
    if (now - drawn_at_ < std::chrono::milliseconds(100)) return;
    drawn_at_ = now;
    bar_.set_option(indicators::option::PostfixText(
        fmt::format("{} {}{}", printable(stage), done, total ? fmt::format("/{}", total) : "")));
    bar_.set_progress(total ? std::min<std::size_t>(100 * done / total, 99) : 0);
  }

 private:
  static void erase() { std::cerr << "\r\x1b[K" << std::flush; }

  std::mutex mutex_;
  std::chrono::steady_clock::time_point drawn_at_ = std::chrono::steady_clock::now();
  indicators::ProgressBar bar_{indicators::option::BarWidth(30),
                               indicators::option::Stream(std::cerr)};
};

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char letter : text) {
    if ((letter < ' ' && letter != '\n' && letter != '\t') || letter == 0x7f) {
      shown += fmt::format("\\x{:02x}", letter);
    } else {
      shown += static_cast<char>(letter);
    }
  }
  return shown;
}

std::string percent(double fraction) { return points(fraction) + "%"; }

std::string points(double fraction) { return fmt::format("{:.1f}", 100 * fraction); }

std::string dollars(double amount) {
  const int decimals = amount >= 10 ? 0 : (amount >= 0.01 || amount == 0 ? 2 : 4);
  return fmt::format("${:.{}f}", amount, decimals);
}

std::string ordinal(int number) {
  const int last = number % 100 / 10 == 1 ? 0 : number % 10;
  return fmt::format("{}{}", number, last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th");
}

std::string columns(const TextRows& rows) {
  const auto letters = [](const std::string& text) -> std::size_t {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
  };
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at + 1 < row.size(); ++at) {
      widths[at] = std::max(widths[at], letters(row[at]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      text += row[at];
      if (at + 1 < row.size()) text.append(widths[at] - letters(row[at]) + 3, ' ');
    }
    text += '\n';
  }
  return text;
}

Progress progress_bar() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return
      [bar = std::make_shared<StderrBar>()](std::string_view stage, std::size_t done,
                                            std::size_t total) { bar->show(stage, done, total); };
}

}  // namespace fewrun::report
