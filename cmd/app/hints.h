#pragma once

#include "app/context.h"

namespace gpuacct::cmd {

/// After a command has run, adds a note if its result is empty or if it ignored a pipe on standard input.
void add_hints(const Command& command, Context& context);

}  // namespace gpuacct::cmd
