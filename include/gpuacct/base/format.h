#pragma once

/// fmt::format. Early releases have it in the small header, which compiles much faster; late ones do not.

#include <fmt/core.h>
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif
