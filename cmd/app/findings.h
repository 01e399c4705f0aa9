#pragma once

#include "app/context.h"
#include "gpuacct/reports/check.h"

/// What the commands that look for trouble share.
namespace gpuacct::cmd {

Option max_age_option();
/// From the configuration and --max-age.
CheckOptions check_options(const Context& context);

/// True unless a format or columns were asked for: then a report that is usually sentences gives its rows.
bool wants_prose(const Context& context);

}  // namespace gpuacct::cmd
