#include "gpuacct/ledger/database.h"

#include <sqlite3.h>

#include <algorithm>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr int open_flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
constexpr int wait_for_others_ms = 10 * 60 * 1000;
constexpr std::size_t rows_at_once = 32;  ///< SQLite before 3.32 takes at most 999 values in a statement.

constexpr const char* row_pointer = "gpuacct::Row";

void add_value(Row& row, sqlite3_value* value) {
  if (const int type = sqlite3_value_type(value); type == SQLITE_INTEGER) {
    row << std::int64_t{sqlite3_value_int64(value)};
  } else if (type == SQLITE_NULL) {
    row << std::nullopt;
  } else {
    const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
    row << std::string_view(bytes, static_cast<std::size_t>(sqlite3_value_bytes(value)));
  }
}

/// The SQL function `gather(row, values...)`, whose result is null.
void gather_values(sqlite3_context* context, int count, sqlite3_value** values) {
  auto* const row = count > 0 ? static_cast<Row*>(sqlite3_value_pointer(values[0], row_pointer)) : nullptr;
  if (row == nullptr) return;
  try {
    for (int index = 1; index < count; ++index) add_value(*row, values[index]);
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(context);
  }
}

/// Binds the next value of `row`. A text is copied unless `lifetime` is SQLITE_STATIC.
void bind_next(sqlite3_stmt* statement, int index, RowReader& row, sqlite3_destructor_type lifetime) {
  if (row.is_text()) {
    const std::string_view text = row.text();
    sqlite3_bind_text64(statement, index, text.data(), text.size(), lifetime, SQLITE_UTF8);
  } else if (row.take_null()) {
    sqlite3_bind_null(statement, index);
  } else {
    sqlite3_bind_int64(statement, index, row.integer());
  }
}

/// The function is registered as direct-only, so that a trigger or view in the file cannot call it. SQLite before 3.30
/// ignores that flag.
void add_functions(sqlite3* connection) {
  constexpr int direct_only = 0x80000;  // SQLITE_DIRECTONLY
  sqlite3_create_function(connection, "gather", -1, SQLITE_UTF8 | direct_only, nullptr, gather_values, nullptr,
                          nullptr);
}

}  // namespace

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::next() {
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.fail_with_last_error();
  return status == SQLITE_ROW;
}

bool Rows::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }

std::int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::text(int column) const {
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::add_to(Row& row, int first) const {
  for (int column = first, count = sqlite3_column_count(statement_); column < count; ++column)
    add_value(row, sqlite3_column_value(statement_, column));
}

Database::Database(const std::string& path) : path_(path) {
  // A name such as :memory: or file:x would be special to SQLite.
  const std::string plain = path.starts_with('/') ? path : "./" + path;

  if (const int status = sqlite3_open_v2(plain.c_str(), &connection_, open_flags, nullptr); status != SQLITE_OK) {
    sqlite3_close(connection_);
    fail("{}: {}; check the path and its permissions", path, sqlite3_errstr(status));
  }
  sqlite3_busy_timeout(connection_, wait_for_others_ms);
  add_functions(connection_);
}

Database::~Database() { close(); }

void Database::close() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  statements_.clear();
  sqlite3_close(connection_);
}

void Database::continue_on_copy() {
  sqlite3* copy = nullptr;
  int status = sqlite3_open_v2("", &copy, open_flags | SQLITE_OPEN_CREATE, nullptr);
  if (sqlite3_backup* const backup =
          status == SQLITE_OK ? sqlite3_backup_init(copy, "main", connection_, "main") : nullptr) {
    status = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
  }
  if (status != SQLITE_DONE) {
    sqlite3_close(copy);
    fail("{}: cannot make a temporary copy of it: {}; check the free space in TMPDIR", path_, sqlite3_errstr(status));
  }
  close();
  connection_ = copy;
  add_functions(connection_);
}

void Database::gather(std::string_view table, std::string_view columns, std::int64_t first, std::int64_t end,
                      Row& values) {
  sqlite3_stmt* const statement = prepared(
      fmt::format("SELECT count(gather(?, number, {})) FROM {} WHERE number >= ? AND number < ?", columns, table));
  sqlite3_bind_pointer(statement, 1, &values, row_pointer, nullptr);
  sqlite3_bind_int64(statement, 2, first);
  sqlite3_bind_int64(statement, 3, end);
  Rows(*this, statement).next();
}

void Database::insert(std::string_view table, std::string_view columns, const Row& values) {
  const std::size_t width = static_cast<std::size_t>(std::ranges::count(columns, ',')) + 1;
  std::size_t rows = 0;
  for (RowReader row(values); !row.at_end(); row.values(width)) ++rows;
  const std::string marks = "(" + join(std::vector<std::string_view>(width, "?"), ",") + ")";
  RowReader row(values);
  for (const std::size_t at_once : {rows_at_once, std::size_t{1}}) {
    if (rows < at_once) continue;
    // After an error the whole transaction is rolled back anyway, and OR FAIL saves SQLite a journal for each
    // statement.
    sqlite3_stmt* const statement = prepared(fmt::format("INSERT OR FAIL INTO {} ({}) VALUES {}", table, columns,
                                                         join(std::vector<std::string_view>(at_once, marks), ",")));
    for (; rows >= at_once; rows -= at_once) {
      for (std::size_t index = 1; index <= at_once * width; ++index)
        bind_next(statement, static_cast<int>(index), row, SQLITE_STATIC);
      Rows(*this, statement).next();
    }
    sqlite3_clear_bindings(statement);
  }
}

void Database::fail_with_last_error() const {
  const int code = sqlite3_errcode(connection_);
  if (code == SQLITE_NOTADB) fail("{}: it is not a gpuacct ledger, and was left as it is; check --ledger", path_);
  const char* const advice = code == SQLITE_FULL || code == SQLITE_IOERR
                                 ? "free some space and run the command again; all that was stored before is safe"
                             : code == SQLITE_BUSY ? "another process has been writing to it for 10 minutes"
                             : code == SQLITE_CORRUPT || code == SQLITE_ERROR
                                 ? "restore it from a backup"
                                 : "check its permissions and those of its folder";
  fail("{}: {}; {}", path_, sqlite3_errmsg(connection_), advice);
}

void Database::script(const std::string& sql) {
  if (sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail_with_last_error();
}

sqlite3_stmt* Database::prepared(const std::string& sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr && sqlite3_prepare_v2(connection_, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
    fail_with_last_error();
  return statement;
}

void Database::bind(sqlite3_stmt* statement, int& index, std::int64_t value) {
  sqlite3_bind_int64(statement, ++index, value);
}

void Database::bind(sqlite3_stmt* statement, int& index, std::string_view value) {
  sqlite3_bind_text64(statement, ++index, value.empty() ? "" : value.data(), value.size(), SQLITE_TRANSIENT,
                      SQLITE_UTF8);
}

void Database::bind(sqlite3_stmt* statement, int& index, const Row& values) {
  for (RowReader row(values); !row.at_end();) bind_next(statement, ++index, row, SQLITE_TRANSIENT);
}

Transaction::Transaction(Database& database, Kind kind)
    : database_(database), nested_(sqlite3_get_autocommit(database.connection_) == 0) {
  // Writing revisits the index pages, so it gets a large cache. Reading visits each page once, and is faster with a
  // small one.
  if (!nested_) database.script(kind == Kind::write ? "PRAGMA cache_size = -32000; BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (!nested_ && sqlite3_get_autocommit(database_.connection_) == 0)
    sqlite3_exec(database_.connection_, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  if (!nested_) database_.script("COMMIT");
}

}  // namespace gpuacct
