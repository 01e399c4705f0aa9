#include <unistd.h>

#include "app/findings.h"
#include "app/live_screen.h"
#include "app/options.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/screen.h"
#include "gpuacct/system/terminal.h"
#include "gpuacct/views/frame.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_top(Context& context) {
  Poller poller(context, {.interval = interval_of(context, 10), .finds_idle = true});
  const FrameStyle style{terminal_width(STDOUT_FILENO), wants_colour(STDOUT_FILENO), locale_is_utf8()};
  if (!context.args.has("once") && Screen::is_possible()) show_live(context, poller, style);
  const std::shared_ptr<const Overview> overview = poller.look_once(context);
  context.write(join(draw_frame(*overview, overview->at, style), "\n") + "\n");
  return ExitCode::done;
}

}  // namespace

Command top() {
  return {
      .name = "top",
      .summary = "Availability, live in the terminal",
      .description =
          "Shows what is free, with a bar for each product and each node. Below those are the largest holders and what "
          "needs attention. A cluster that cannot be read, or whose files are old, is named at the top and keeps its "
          "last rows. The arrow keys scroll, / filters and q quits. Into a pipe it prints one frame and ends.",
      .examples = {"gpuacct top", "gpuacct top --source slurm --product A100", "gpuacct top --once dumps/"},
      .groups = with_polling_options({{"Options",
                                       {{"once", "", "Print one frame and end"},
                                        interval_option("The pause between readings; by default 10s"),
                                        idle_for_option()}}},
                                     present_input_options()),
      .run = run_top};
}

}  // namespace gpuacct::cmd
