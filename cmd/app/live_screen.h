#pragma once

#include "app/poller.h"
#include "gpuacct/views/frame.h"

namespace gpuacct::cmd {

/// Draws the frames of `top` on the whole terminal, until the key that quits ends the program.
[[noreturn]] void show_live(const Context& context, Poller& poller, const FrameStyle& style);

}  // namespace gpuacct::cmd
