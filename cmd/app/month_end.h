#pragma once

#include "app/context.h"

/// The actions of `invoice` other than printing one. They do not go together.
namespace gpuacct::cmd {

void close_month(Context& context);
void adjust_month(Context& context);
void reopen_month(Context& context);
void print_billed(Context& context);
void compare_months(Context& context);

}  // namespace gpuacct::cmd
