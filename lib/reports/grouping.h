#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpuacct/model/labels.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// The words of `--by`, which mean the same in every report.
class By {
 public:
  explicit By(std::vector<std::string> named) : named_(std::move(named)) {}

  [[nodiscard]] bool names(std::string_view column) const { return std::ranges::count(named_, column) > 0; }

  /// True if the column is named, or comes with one that is: a name means nothing without its cluster, a cluster has
  /// one platform, and a product one model.
  [[nodiscard]] bool has(std::string_view column) const {
    if (names(column)) return true;
    if (column == "cluster") return names("project") || names("user") || names("node") || names("partition");
    return (column == "platform" && has("cluster")) || (column == "model" && names("product"));
  }

  /// Those of the fields that tell its groups apart. A table always shows the ones that were named.
  template <typename Row>
  [[nodiscard]] std::vector<Field<Row>> keys(std::vector<Field<Row>> fields) const {
    std::erase_if(fields, [&](const Field<Row>& field) { return !has(field.column.name); });
    for (Field<Row>& field : fields) {
      if (names(field.column.name)) field.column.shown = Column::Shown::always;
    }
    return fields;
  }

  /// A field for each `label:KEY` that is named.
  template <typename Row>
  void add_labels(std::vector<Field<Row>>& fields, const LabelSet& (*labels_of)(const Row&)) const {
    for (const std::string& name : named_) {
      if (!name.starts_with("label:") ||
          std::ranges::count(fields, name, [](const auto& each) { return each.column.name; }) > 0)
        continue;
      const std::string_view column = Symbol(name).str();  // A column does not own its name.
      fields.push_back({{column, Column::Kind::text, "The value of that label"}, [=](const Row& row) -> Cell {
                          return std::string(labels_of(row).find(column.substr(column.find(':') + 1)).value_or(""));
                        }});
    }
  }

 private:
  std::vector<std::string> named_;
};

/// By the cells of their keys.
template <typename Sum>
using Groups = std::map<std::vector<Cell>, Sum>;

/// A `Sum` starts empty, and has `add(const Row&)`.
template <typename Sum, typename Row>
Groups<Sum> group_by(const std::vector<Field<Row>>& keys, const std::vector<Row>& rows) {
  Groups<Sum> groups;
  for (const Row& row : rows) {
    std::vector<Cell> key;
    key.reserve(keys.size());
    for (const Field<Row>& field : keys) key.push_back(field.cell(row));
    groups[std::move(key)].add(row);
  }
  return groups;
}

/// A row for each group: its keys, and then its figures.
template <typename Sum, typename Row>
Table tabulate(const std::vector<Field<Row>>& keys, const std::vector<Field<Sum>>& figures, const Groups<Sum>& groups) {
  Table table;
  for (const Field<Row>& field : keys) table.columns.push_back(field.column);
  for (const Field<Sum>& field : figures) table.columns.push_back(field.column);
  for (const auto& [key, sum] : groups) {
    std::vector<Cell>& cells = table.rows.emplace_back(key);
    for (const Field<Sum>& field : figures) cells.push_back(field.cell(sum));
  }
  return table;
}

}  // namespace gpuacct
