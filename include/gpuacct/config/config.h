#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/accounts/tables.h"
#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "gpuacct/config/watch.h"
#include "gpuacct/input/text_file.h"
#include "gpuacct/readers/coldfront_server.h"
#include "gpuacct/readers/source.h"
#include "gpuacct/system/mail.h"

namespace gpuacct {

struct Config {
  Terms terms;
  AccountTables accounts;
  std::optional<MailServer> smtp;
  std::vector<Source> sources;
  std::vector<Allocation> allocations;       ///< From an export of ColdFront's.
  std::optional<ColdFrontServer> coldfront;  ///< Where to ask for more of them.
  std::optional<Seconds> max_age;            ///< A workload that has held GPUs for longer is a leftover.
  Seconds max_stopped = 7 * day;             ///< How long a VM may keep its GPUs while it is stopped.
  std::optional<std::string> ledger;         ///< Its path.
  std::optional<TimeZone> input_zone;        ///< The time zone of input times without one.
  std::vector<WatchRule> watch;
  std::vector<Destination> notify;
  /// The configuration file and the tables that were read.
  std::vector<std::string> files;
  std::map<std::string, std::string> contents;  ///< Each file's text by its path; ColdFront's answer by its URL.
  std::string path;                             ///< As in ConfigFiles.
  std::map<std::string, std::string> tables;    ///< As in ConfigFiles.
};

/// Where the configuration comes from. With no path and no tables it is the defaults, which are enough to count.
struct ConfigFiles {
  std::string path;
  /// Files that replace the configuration's own tables, by the table's key.
  std::map<std::string, std::string> tables;
  std::function<TextFile(const std::string&)> open = TextFile::open;
  /// These are read and checked like the others, but give no notes.
  std::vector<std::string> unused_tables = {};
};

/// Every Error names the file and the line.
Config load_config(const ConfigFiles& files, Notes& notes);

/// True for the text of a configuration or one of its tables, or of a CSV that gpuacct wrote.
bool is_own_table(std::string_view text);

}  // namespace gpuacct
