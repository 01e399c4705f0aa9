#pragma once

#include "app/context.h"

namespace gpuacct::cmd {

/// Once a command has run: notes for someone whom its result may surprise, because it is empty or is not from the pipe.
void add_hints(const Command& command, Context& context);

}  // namespace gpuacct::cmd
