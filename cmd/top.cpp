#include <unistd.h>

#include "app/live_screen.h"
#include "app/options.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/screen.h"
#include "gpuacct/system/terminal.h"
#include "gpuacct/views/frame.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_top(Context& context) {
  Poller poller(context);
  const FrameStyle style{terminal_width(STDOUT_FILENO), wants_colour(STDOUT_FILENO), locale_is_utf8()};
  if (context.args.has("once") || !Screen::is_possible()) {
    context.write(join(draw_frame(*poller.poll_once(context), context.now, style), "\n") + "\n");
    return ExitCode::done;
  }
  show_live(context, poller, style);
  context.filter = {};
  return ExitCode::done;
}

}  // namespace

Command top() {
  return {
      .name = "top",
      .summary = "Availability, live in the terminal",
      .description =
          "A bar for each product and for each node, then the largest holders and the findings. The arrow keys "
          "scroll, / filters and q quits. Into a pipe it prints one frame.",
      .examples = {"gpuacct top", "gpuacct top --source slurm --product A100", "gpuacct top --once dumps/"},
      .groups = with_polling_options(
          {{"Options",
            {{"once", "", "Print one frame and end"}, interval_option("The pause between readings; by default 10s")}}},
          present_input_options()),
      .run = run_top};
}

}  // namespace gpuacct::cmd
