#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpuacct {

/// The names in a Slurm hostlist such as `wrk-[08-11,20],r[1-2]n[01-02]-ib`, in order.
/// The low bound of a range sets its zero padding. A list of more than 100,000 names is refused.
std::vector<std::string> expand_hostlist(std::string_view list);

/// How many names that gives. It refuses the same lists, and expands nothing.
std::size_t count_hostlist(std::string_view list);

/// True if two lists name the same hosts, however they are written.
bool same_hosts(std::string_view one, std::string_view other);

/// A hostlist that expands to exactly these names, each once.
std::string compress_hostlist(std::vector<std::string> names);

/// The same for a message: a very long list is cut.
std::string describe_hosts(std::vector<std::string> names);

/// `wrk-{91..101}` and `wrk-{1,3}`, as a shell has them, in brackets. Any other use of braces is an Error.
std::string from_shell_ranges(std::string_view pattern);

}  // namespace gpuacct
