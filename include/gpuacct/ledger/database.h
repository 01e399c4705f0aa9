#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/ledger/row.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gpuacct {

class Database;

/// A statement being run, with its values bound. It is reset when it goes out of scope.
class Rows {
 public:
  Rows(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  /// Goes to the next row; false if there is none.
  bool next();
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  /// The text is valid until the next call of `next`.
  [[nodiscard]] std::string_view text(int column) const;
  [[nodiscard]] Symbol symbol(int column) const { return Symbol(text(column)); }
  /// Adds the values of the columns from `first` on.
  void add_to(Row& row, int first) const;
  /// This column and the next.
  [[nodiscard]] Interval interval(int column) const { return {{integer(column)}, {integer(column + 1)}}; }

 private:
  Database& database_;
  sqlite3_stmt* statement_;
};

/// An SQLite connection. Values are always bound, never put into the SQL. An Error names the file.
class Database {
 public:
  /// The file has to exist.
  explicit Database(const std::string& path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Statements are prepared once, so one cannot be run inside a loop over its own rows. An Interval takes two
  /// parameters, and a Row one for each of its values.
  template <typename... Values>
  Rows query(const std::string& sql, const Values&... values) {
    sqlite3_stmt* const statement = prepared(sql);
    [[maybe_unused]] int index = 0;
    (bind(statement, index, values), ...);
    return {*this, statement};
  }
  template <typename... Values>
  void run(const std::string& sql, const Values&... values) {
    query(sql, values...).next();
  }
  /// The first column of the first row; 0 if there is none.
  template <typename... Values>
  std::int64_t number(const std::string& sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.integer(0) : 0;
  }
  /// Adds to `values` the `number` and the columns of each row from `first` until `end`. It is faster than a query.
  void gather(std::string_view table, std::string_view columns, std::int64_t first, std::int64_t end, Row& values);
  /// Inserts many rows, whose values follow each other in `values`. It is faster than a statement for each row.
  void insert(std::string_view table, std::string_view columns, const Row& values);
  /// Switches to a private temporary copy of the file, which is deleted on closing.
  void continue_on_copy();

  /// Runs several statements that have no parameters.
  void script(const std::string& sql);

  [[noreturn]] void fail_with_last_error() const;

 private:
  friend class Transaction;
  void close();
  sqlite3_stmt* prepared(const std::string& sql);
  static void bind(sqlite3_stmt* statement, int& index, std::int64_t value);
  static void bind(sqlite3_stmt* statement, int& index, std::string_view value);
  static void bind(sqlite3_stmt* statement, int& index, const Row& values);
  static void bind(sqlite3_stmt* statement, int& index, Symbol value) { bind(statement, index, value.str()); }
  static void bind(sqlite3_stmt* statement, int& index, Instant value) { bind(statement, index, value.epoch); }
  static void bind(sqlite3_stmt* statement, int& index, Interval value) {
    bind(statement, index, value.start);
    bind(statement, index, value.end);
  }

  std::string path_;
  sqlite3* connection_ = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
};

/// Rolled back unless it is committed. A write transaction waits until no other process writes. A read transaction sees
/// one state of the file throughout. A nested transaction is a part of the outer one.
class Transaction {
 public:
  enum class Kind : std::uint8_t { read, write };

  Transaction(Database& database, Kind kind);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool nested_;
};

}  // namespace gpuacct
