#include "gpuacct/products/filter.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

using Verdicts = std::unordered_map<Symbol, bool>;

template <typename Judge>
bool verdict(const std::vector<std::string>& wanted, Verdicts& seen, Symbol name, const Judge& judge) {
  if (wanted.empty()) return true;
  const auto known = seen.find(name);
  return known != seen.end() ? known->second : seen.emplace(name, judge()).first->second;
}

bool keeps_name(const std::vector<std::string>& wanted, Verdicts& seen, Symbol name) {
  return verdict(wanted, seen, name, [&] { return std::ranges::count(wanted, name.str()) > 0; });
}

/// Suggests a product for a typo. Product names differ by few letters, so H100 is not taken as a typo for P100 or H200.
std::optional<std::string> nearest_product(std::string_view wanted, const std::vector<std::string>& names) {
  const auto near = nearest(wanted, names);
  const auto product = catalogue::read_name(wanted).product;
  const std::size_t alike = product && catalogue::is_listed(*product) ? wanted.size() : 1;
  return near && lower(*near).starts_with(lower(wanted.substr(0, alike))) ? near : std::nullopt;
}

std::string no_match(std::string_view flag, const std::vector<std::string>& wanted, const Verdicts& seen,
                     decltype(nearest_product)* find_near = nearest) {
  std::vector<std::string> names;
  for (const auto& [name, kept] : seen) {
    if (!name.empty()) names.push_back(name.str());
  }
  std::ranges::sort(names, natural_less);
  const auto near = find_near(wanted.front(), names);
  return fmt::format("{} {} matches nothing in the input{}", flag, join(wanted, ","),
                     near            ? fmt::format("; did you mean '{}'?", *near)
                     : names.empty() ? ""
                                     : ", which has " + abridged(names));
}

bool kept_none(const Verdicts& seen) {
  return !seen.empty() && std::ranges::none_of(seen, &Verdicts::value_type::second);
}

void report_names(std::string_view flag, const std::vector<std::string>& wanted, const Verdicts& seen,
                  Notes::Level level, Notes& notes) {
  for (const std::string& name : wanted) {
    if (!seen.empty() && !seen.contains(Symbol(name)))
      notes.add(level, {"filter-matches-nothing", flag}, no_match(flag, {name}, seen));
  }
}

}  // namespace

Filter::Filter(Values values) : values_(std::move(values)) {
  for (const std::string& name : values_.products) {
    products_.push_back(catalogue::read_name(name).product);
    if (!products_.back() && lower(name) != "unknown")
      fail("--product: {} names no GPU; expected a name such as A100, or unknown", quote(name));
  }
  for (const std::string& pattern : values_.nodes) within("--node", [&] { nodes_.add(from_shell_ranges(pattern), 0); });
  if (values_.selector) selector_ = within("--selector", [&] { return Selector::parse(*values_.selector); });
}

bool Filter::empty() const {
  return values_.clusters.empty() && values_.projects.empty() && values_.products.empty() && values_.nodes.empty() &&
         !values_.selector && values_.users.empty() && values_.partitions.empty();
}

bool Filter::keeps_cluster(Symbol cluster) { return keeps_name(values_.clusters, seen_clusters_, cluster); }

bool Filter::keeps_project(Symbol project) { return keeps_name(values_.projects, seen_projects_, project); }

bool Filter::keeps_user(Symbol user) { return keeps_name(values_.users, seen_users_, user); }

bool Filter::keeps_partitions(std::span<const Symbol> partitions) {
  if (values_.partitions.empty()) return true;
  bool keeps = keeps_name(values_.partitions, seen_partitions_, {});  // So that it has seen something.
  for (const Symbol list : partitions) {
    for (const std::string_view name : split(list.str(), ','))
      keeps = keeps_name(values_.partitions, seen_partitions_, Symbol(name)) || keeps;
  }
  return keeps;
}

bool Filter::keeps_product(const std::optional<Product>& product) {
  return verdict(values_.products, seen_products_, name_of(product), [&] {
    return std::ranges::any_of(products_, [&](const std::optional<Product>& wanted) {
      return wanted && product ? wanted->covers(*product) : wanted == product;
    });
  });
}

bool Filter::can_judge(const std::optional<Product>& common) const {
  if (!common) return products_.empty();
  const auto covers = [&](const std::optional<Product>& wanted) { return wanted && wanted->covers(*common); };
  const auto agrees = [&](const std::optional<Product>& wanted) { return wanted && wanted->agrees(*common); };
  return std::ranges::any_of(products_, covers) || std::ranges::none_of(products_, agrees);
}

bool Filter::keeps_nodes(Symbol nodes) {
  return verdict(values_.nodes, seen_nodes_, nodes, [&] {
    return std::ranges::any_of(expand_hostlist(nodes.str()),
                               [&](const std::string& node) { return nodes_.matches(node); });
  });
}

bool Filter::keeps_labels(const LabelSet& labels) {
  if (!values_.selector) return true;
  const bool keeps = selector_.selects(labels);
  kept_labels_ = std::max(kept_labels_, std::optional(keeps));
  return keeps;
}

void Filter::absorb(Filter& copy) {
  kept_labels_ = std::max(kept_labels_, copy.kept_labels_);
  seen_clusters_.merge(copy.seen_clusters_);
  seen_projects_.merge(copy.seen_projects_);
  seen_products_.merge(copy.seen_products_);
  seen_nodes_.merge(copy.seen_nodes_);
  seen_users_.merge(copy.seen_users_);
  seen_partitions_.merge(copy.seen_partitions_);
}

void Filter::require_clusters(Notes& notes) const {
  report_names("--cluster", values_.clusters, seen_clusters_, Notes::Level::incomplete, notes);
}

void Filter::report(Notes& notes) const {
  report_names("--cluster", values_.clusters, seen_clusters_, Notes::Level::warning, notes);
  report_names("--project", values_.projects, seen_projects_, Notes::Level::warning, notes);
  report_names("--user", values_.users, seen_users_, Notes::Level::warning, notes);
  report_names("--partition", values_.partitions, seen_partitions_, Notes::Level::warning, notes);
  if (kept_none(seen_products_))
    notes.warn({"filter-matches-nothing", "--product"}, "{}",
               no_match("--product", values_.products, seen_products_, nearest_product));
  if (kept_none(seen_nodes_))
    notes.warn({"filter-matches-nothing", "--node"}, "{}", no_match("--node", values_.nodes, seen_nodes_));
  if (kept_labels_ == false)
    notes.warn({"filter-matches-nothing", "--selector"}, "--selector {} matches nothing in the input",
               quote(values_.selector.value_or("")));
  std::vector<std::string> spanning;
  const auto matches = [&](const std::string& node) { return nodes_.matches(node); };
  for (const auto& [nodes, kept] : seen_nodes_) {
    if (kept && !std::ranges::all_of(expand_hostlist(nodes.str()), matches)) spanning.push_back(nodes.str());
  }
  std::ranges::sort(spanning, natural_less);
  if (!spanning.empty())
    notes.note({"spans-other-nodes", "--node"}, "--node also counts the other nodes of jobs that span several: {}",
               abridged(spanning));
}

}  // namespace gpuacct
