#include "app/live_screen.h"

#include <chrono>
#include <cstdlib>
#include <future>
#include <memory>

#include "gpuacct/base/unicode.h"
#include "gpuacct/system/screen.h"
#include "gpuacct/views/pager.h"

namespace gpuacct::cmd {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Pending = std::future<std::shared_ptr<const Overview>>;

std::vector<std::string> screen_lines(const Context& context, const Overview* overview, const FrameStyle& style) {
  if (overview == nullptr) return {"Asking the sources..."};
  std::vector<std::string> lines = draw_frame(*overview, context.clock(), style);
  if (!overview->notes.entries().empty()) lines.emplace_back();
  for (const Notes::Entry& note : overview->notes.entries()) {
    if (context.prints(note.level)) lines.push_back(shorten(printable("note: " + note.text), style.width));
  }
  return lines;
}

/// The sources are asked on another thread, so a slow one never holds up a key.
void follow(const Context& context, Poller& poller, Pending& pending, FrameStyle style) {
  const Screen screen;
  Pager pager;
  std::shared_ptr<const Overview> overview;
  for (Clock::time_point draw_due;;) {
    if (pending.valid() && pending.wait_for(0s) == std::future_status::ready) {
      overview = pending.get();
      draw_due = {};
    }
    if (!pending.valid()) pending = std::async(std::launch::async, &Poller::next, &poller);
    const Screen::Size size = Screen::size();
    if (Clock::now() >= draw_due || size.width != style.width) {
      style.width = size.width;
      style.search = pager.search();
      Screen::show(pager.window(screen_lines(context, overview.get(), style), size.width, size.height));
      draw_due = Clock::now() + 1s;
    }
    const auto keys = Screen::keys(200ms);
    if (!keys) return;
    for (const Key key : *keys) {
      if (!pager.press(key)) return;
      draw_due = {};
    }
  }
}

}  // namespace

void show_live(const Context& context, Poller& poller, const FrameStyle& style) {
  Pending pending;
  follow(context, poller, pending, style);
  std::_Exit(0);  // Returning would wait for a source that may hang.
}

}  // namespace gpuacct::cmd
