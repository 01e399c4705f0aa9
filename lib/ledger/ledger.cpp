#include "gpuacct/ledger/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "gpuacct/base/error.h"

namespace gpuacct {

std::string_view ledger_schema();

namespace {

constexpr std::int64_t application_id = 0x47504143;  // GPAC

/// Looks at the file's header before SQLite does, which would roll back or checkpoint another program's database.
const std::string& checked(const std::string& path, Ledger::Missing missing) {
  std::error_code error;
  if (!std::filesystem::exists(path, error)) {
    if (missing == Ledger::Missing::refuse) fail("{}: there is no ledger here; 'gpuacct collect' makes one", path);
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
    // SQLite would create the file readable by everyone. If this call fails, SQLite fails too and reports why.
    if (const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600); file >= 0) close(file);
    return path;
  }
  constexpr std::size_t id_offset = 68;
  std::string header(id_offset + 4, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!std::filesystem::is_regular_file(path, error) || !file)
    fail("{}: it cannot be read as a ledger; check the path and its permissions", path);
  file.read(header.data(), std::ssize(header));
  // An empty file is a ledger whose first transaction never finished.
  if (file.gcount() != 0 && !(header.starts_with("SQLite format 3") && header.ends_with("GPAC"))) {
    fail("{}: it is not a gpuacct ledger, and was left as it is; check --ledger", path);
  }
  return path;
}

}  // namespace

Ledger::Ledger(const std::string& path, Missing missing) : Database(checked(path, missing)) {
  // The rollback journal, not WAL: it works on shared file systems, and leaves one file to back up.
  script("PRAGMA synchronous = EXTRA");
  check_size();
  if (format() == 0) {
    if (missing == Missing::refuse) throw EmptyLedger(path);
    Transaction creation(*this, Transaction::Kind::write);
    if (format() == 0) create_tables();  // Unless another process has just done it.
    creation.commit();
  }
  if (const std::int64_t version = format(); version > present_format || version < 1) {
    fail("{}: a newer gpuacct wrote it (format {}; this one reads {}), so it was left as it is; upgrade gpuacct", path,
         version, present_format);
  }
}

/// Fails if the file is truncated. SQLite would read the missing end of the last page as zeros.
void Ledger::check_size() {
  const Transaction unchanging(*this, Transaction::Kind::read);
  const bool has_pages = number("PRAGMA page_count") > 0;
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path(), error));
  if (has_pages && !error && size % number("PRAGMA page_size") != 0) fail_as_damaged("its end");
}

void Ledger::create_tables() {
  script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};", ledger_schema(), application_id,
                     present_format));
}

void Ledger::fail_as_damaged(std::string_view what, std::string_view or_else) const {
  fail("{}: {} is damaged; restore the ledger from a backup{}{}", path(), what, or_else.empty() ? "" : ", or ",
       or_else);
}

std::string Ledger::recall(const std::string& key) {
  Rows rows = query("SELECT value FROM state WHERE key = ?", key);
  return std::string(rows.next() ? rows.text(0) : "");
}

void Ledger::remember(const std::string& key, const std::string& value) {
  run("REPLACE INTO state VALUES (?, ?)", key, value);
}

}  // namespace gpuacct
