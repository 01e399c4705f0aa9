#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <future>

#include "app/poller.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/system/screen.h"
#include "gpuacct/system/terminal.h"
#include "gpuacct/views/frame.h"
#include "gpuacct/views/pager.h"

namespace gpuacct::cmd {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Pending = std::future<std::shared_ptr<const Glance>>;

std::vector<std::string> lines_of(const Glance* glance, Instant now, const FrameStyle& style) {
  if (glance == nullptr) return {"Asking the sources..."};
  std::vector<std::string> lines = draw_frame(*glance, now, style);
  if (!glance->notes.entries().empty()) lines.emplace_back();
  for (const Notes::Entry& note : glance->notes.entries())
    lines.push_back(shorten(printable("note: " + note.text), style.width));
  return lines;
}

/// The sources are asked on another thread, so a slow one never holds up a key.
void show_live(const Context& context, Poller& poller, Pending& pending, FrameStyle style) {
  const std::chrono::seconds interval(interval_of(context, 10));
  const Screen screen;
  Pager pager;
  std::shared_ptr<const Glance> glance;
  for (Clock::time_point due;;) {
    if (pending.valid() && pending.wait_for(0s) == std::future_status::ready) {
      glance = pending.get();
      due = Clock::now() + interval;
    }
    if (!pending.valid() && Clock::now() >= due) pending = std::async(std::launch::async, &Poller::poll, &poller);
    const Screen::Size size = Screen::size();
    style.width = size.width;
    style.search = pager.search();
    Screen::show(pager.window(lines_of(glance.get(), present(context), style), size.width, size.height));
    const auto keys = Screen::keys(pending.valid() ? 200ms : 1000ms);
    if (!keys) return;
    for (const std::string& key : *keys) {
      if (!pager.press(key)) return;
    }
  }
}

ExitCode run(Context& context) {
  Poller poller(context);
  const FrameStyle style{terminal_width(STDOUT_FILENO), wants_colour(STDOUT_FILENO), locale_is_utf8()};
  if (context.args.has("once") || !Screen::is_possible()) {
    context.write(join(draw_frame(*poller.poll_once(context), context.now, style), "\n") + "\n");
    return ExitCode::done;
  }
  Pending pending;
  show_live(context, poller, pending, style);
  if (pending.valid()) std::_Exit(0);  // To return would be to wait for a source that may hang.
  context.filter = {};
  return ExitCode::done;
}

}  // namespace

Command top() {
  return {.name = "top",
          .summary = "Availability, live in the terminal",
          .description =
              "A bar for each product and for each node, then the largest holders and the findings. The arrow keys "
              "scroll, / filters and q quits. Into a pipe it prints one frame.",
          .examples = {"gpuacct top", "gpuacct top --source slurm --product A100", "gpuacct top --once dumps/"},
          .groups = with_polling_options({{"Options",
                                           {{"once", "", "Print one frame and end"},
                                            interval_option("The pause between readings; by default 10s")}}}),
          .run = run};
}

}  // namespace gpuacct::cmd
