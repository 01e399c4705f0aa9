#include <algorithm>
#include <array>

#include "account_entries.h"
#include "csv_table.h"
#include "entries.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/config/config.h"
#include "gpuacct/input/document.h"
#include "table_file.h"
#include "top_keys.h"

/// Tells gpuacct's own files from foreign ones. In a folder of inputs its own files are skipped in silence, so a
/// doubtful file counts as foreign.
namespace gpuacct {
namespace {

bool is_table_csv(std::string_view text) {
  const std::array tables{&host_keys(),    &alias_keys(),  &rate_keys(),   &outage_keys(), &project_keys(),
                          &stopped_keys(), &charge_keys(), &credit_keys(), &budget_keys()};
  return std::ranges::any_of(tables, [&](const auto* keys) { return has_csv_header(text, *keys); });
}

/// An invoice or a report that was saved beside the inputs.
bool is_report_csv(std::string_view text) {
  const std::vector<std::string_view> headings = split(take_line(text), ',');
  const auto has = [&](std::string_view heading) { return std::ranges::count(headings, heading) > 0; };
  const auto ours = {"cluster", "project", "item", "product", "gpu_hours", "rate", "cost"};
  return std::ranges::count_if(ours, has) >= 3 || has("period_start") || has("product_source") ||
         has("Invoice Month") || (has("debit") && has("credit"));
}

bool is_entry(const Tree& entry) {
  const auto has = [&](std::string_view key) { return entry.find(key) != nullptr; };
  return has("match") || has("rate") || has("history") || has("timeframes") || has("alias") || has("billable") ||
         has("project") || (has("name") && has("amount")) || (has("from") && has("until"));
}

bool is_setting(const Tree& setting) { return std::ranges::count(top_keys(), setting.key) > 0; }

bool is_product(const Tree& host) {
  const auto product = catalogue::read_name(host.text).product;
  return product && catalogue::is_listed(*product);
}

}  // namespace

bool is_own_table(std::string_view text) {
  constexpr std::size_t largest = std::size_t{8} << 20U;
  try {
    if (text.size() > largest || trim(text).empty()) return false;
    if (!looks_like_json(text) && !looks_like_yaml(text)) return is_table_csv(text) || is_report_csv(text);
    const Tree tree = parse_settings(text);
    if (tree.kind == Tree::Kind::list) return std::ranges::all_of(tree.children, is_entry);
    return (!tree.children.empty() && std::ranges::all_of(tree.children, is_setting)) ||
           std::ranges::any_of(tree.children, is_product);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace gpuacct
