#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gpuacct/base/fraction.h"
#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// One value of a result. Empty text and an empty optional are both unknown.
class Cell {
 public:
  using Content = std::variant<std::monostate, bool, Fraction, Instant, std::string>;

  Cell() = default;
  Cell(std::string text) : content_(text.empty() ? Content() : Content(std::move(text))) {}
  Cell(const char* text) : Cell(std::string(text)) {}
  Cell(Symbol text) : Cell(text.str()) {}
  Cell(const Fraction& number) : content_(number) {}
  Cell(std::int64_t number) : content_(Fraction(number)) {}
  Cell(Instant at) : content_(at) {}
  Cell(bool flag) : content_(flag) {}
  template <typename Type>
  Cell(const std::optional<Type>& value) : Cell(value ? Cell(*value) : Cell()) {}

  [[nodiscard]] bool is_null() const { return content_.index() == 0; }
  /// Null unless the cell holds a `Type`.
  template <typename Type>
  [[nodiscard]] const Type* as() const {
    return std::get_if<Type>(&content_);
  }

  friend bool operator==(const Cell&, const Cell&) = default;
  /// Text in natural order; unknown comes last.
  friend bool operator<(const Cell& left, const Cell& right);

 private:
  Content content_;
};

/// A column is declared once, and gives every format and the help.
struct Column {
  enum class Kind : std::uint8_t {
    text,
    flag,
    time,
    number,  ///< Six decimals; two on a terminal.
    exact,   ///< All its decimals everywhere: a figure that a cost is worked out from.
    money,   ///< Two decimals.
    bytes,   ///< In GiB on a terminal.
  };
  /// The plain table leaves out `wide` columns, and gives up `optional` ones if the terminal is too narrow. One
  /// that is `needed_if_varied` is optional only while it is the same in every row.
  enum class Shown : std::uint8_t { always, needed_if_varied, optional, wide };

  std::string_view name;
  Kind kind = Kind::text;
  std::string_view help;
  Shown shown = Shown::always;
  bool total = false;
  std::string_view unknown = "-";  ///< What a table shows for null.

  [[nodiscard]] bool is_numeric() const { return kind >= Kind::number; }
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;

  /// The column's position. An Error for an unknown name suggests the nearest.
  [[nodiscard]] std::size_t index_of(std::string_view name) const;
  /// The positions of the named columns, each once.
  [[nodiscard]] std::vector<std::size_t> indexes_of(const std::vector<std::string>& names) const;
  /// Keeps the named columns, in the order given.
  void select(const std::vector<std::string>& names);
  /// A stable sort by the named columns; `-name` is descending. Unknown values come last either way.
  void sort(const std::vector<std::string>& keys);
};

/// A table whose rows are made one at a time, for a result that may be too long to hold.
struct Listing {
  using Visit = std::function<void(const std::vector<Cell>&)>;

  std::vector<Column> columns;
  std::function<void(const Visit&)> each_row;

  /// Keeps the named columns, in the order given.
  void select(const std::vector<std::string>& names);
};

/// A column with the way to get its cell from a report's own row type.
template <typename Row>
struct Field {
  Column column;
  std::function<Cell(const Row&)> cell;
};

template <typename Row>
Table tabulate(const std::vector<Field<Row>>& fields, const std::vector<Row>& rows) {
  Table table;
  for (const Field<Row>& field : fields) table.columns.push_back(field.column);
  for (const Row& row : rows) {
    auto& cells = table.rows.emplace_back();
    cells.reserve(fields.size());
    for (const Field<Row>& field : fields) cells.push_back(field.cell(row));
  }
  return table;
}

}  // namespace gpuacct
