#pragma once

#include "app/context.h"
#include "gpuacct/reports/check.h"

/// What the commands that look for trouble share.
namespace gpuacct::cmd {

Option max_age_option();
Option idle_for_option();
/// From the configuration, --max-age and --idle-for.
CheckOptions check_options(const Context& context);
/// The time whose readings a live source is asked for; empty if none are needed.
Interval readings_needed(const CheckOptions& options);

/// True unless a format or columns were asked for: then a report that is usually sentences gives its rows.
bool wants_prose(const Context& context);

}  // namespace gpuacct::cmd
