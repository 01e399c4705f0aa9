#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/model/product.h"
#include "gpuacct/output/table.h"

/// Columns that several reports have, so that they mean the same everywhere.
namespace gpuacct::columns {

using Kind = Column::Kind;
using Shown = Column::Shown;

constexpr Column cluster{"cluster", Kind::text, "The cluster's name", Shown::needed_if_varied};
constexpr Column platform{"platform", Kind::text, "The kind of cluster", Shown::wide};
constexpr Column project{"project", Kind::text, "The namespace, account or cloud project"};
constexpr Column user{"user", Kind::text, "Who runs it, where the platform says"};
constexpr Column workload{"workload", Kind::text, "The pod's name or the job's number"};
constexpr Column node{"node", Kind::text, "The host, or a hostlist for a job whose GPUs cannot be told apart by host"};
constexpr Column product{"product", Kind::text, "The card, as exactly as it is known", Shown::always, false, "unknown"};
constexpr Column model{"model", Kind::text, "The product's family", Shown::wide};
constexpr Column product_source{"product_source", Kind::text,
                                "What named the product: reported, hosts, inferred or unknown", Shown::optional};
constexpr Column profile{"profile", Kind::text, "How the card is divided; null for whole cards", Shown::optional};

constexpr Column share_percent{"share_percent", Kind::number, "The payer's part of a project that has several",
                               Shown::optional};

constexpr Column owner_kind{"kind", Kind::text, "What the top owner is: workbench, model-server, job, vm, pod, ..."};
constexpr Column owner_workload{"workload", Kind::text, "The top owner's name, or the job's number"};
constexpr Column limit_scope{"scope", Kind::text, "The limit's region, global, or the name of the quota or queue"};
constexpr Column limit_metric{"metric", Kind::text, "The platform's name for what is limited"};
constexpr Column limit_product{"product", Kind::text, "The card, if the limit is for one"};
constexpr Column limit_borrowed{"borrowed", Kind::number, "What a queue uses beyond its guarantee", Shown::optional};
constexpr Column limit_class{
    "class", Kind::text,
    "The work that it limits: on-demand, preemptible, workstation, preemptible-workstation, committed or all"};

constexpr Column shown(Column column, Shown how) {
  column.shown = how;
  return column;
}

/// A number that has a total, and that a table shows as `?` where it is unknown.
constexpr Column summed(std::string_view name, std::string_view help, Shown how = Shown::always,
                        Kind kind = Kind::number) {
  return {name, kind, help, how, true, "?"};
}

inline Cell model_of(const std::optional<Product>& known) { return known ? known->model : Symbol(); }

/// The table, with a last column that names the currency of its amounts.
inline Table with_currency(Table table, const std::string& code) {
  table.columns.push_back({"currency", Kind::text, "The currency of the amounts", Shown::wide});
  for (std::vector<Cell>& row : table.rows) row.emplace_back(code);
  return table;
}

}  // namespace gpuacct::columns
