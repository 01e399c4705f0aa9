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

void report_unmatched(std::string_view flag, const std::vector<std::string>& wanted, const Verdicts& seen,
                      Notes& notes) {
  if (wanted.empty() || seen.empty()) return;
  std::vector<std::string> names;
  for (const auto& [name, kept] : seen) {
    if (kept) return;
    if (!name.empty()) names.push_back(name.str());
  }
  std::ranges::sort(names, natural_less);
  const auto near = nearest(wanted.front(), names);
  notes.warn("{} {} matches nothing in the input{}", flag, join(wanted, ","),
             near            ? fmt::format("; did you mean '{}'?", *near)
             : names.empty() ? ""
                             : ", which has " + abridged(names));
}

}  // namespace

Filter::Filter(Values values) : values_(std::move(values)) {
  for (const std::string& name : values_.products) products_.push_back(catalogue::read_name(name).product);
  for (const std::string& pattern : values_.nodes) within("--node", [&] { nodes_.add(pattern, 0); });
}

bool Filter::empty() const {
  return values_.clusters.empty() && values_.projects.empty() && values_.products.empty() && values_.nodes.empty();
}

bool Filter::keeps_cluster(Symbol cluster) { return keeps_name(values_.clusters, seen_clusters_, cluster); }

bool Filter::keeps_project(Symbol project) { return keeps_name(values_.projects, seen_projects_, project); }

bool Filter::keeps_product(const std::optional<Product>& product) {
  return verdict(values_.products, seen_products_, name_of(product), [&] {
    return std::ranges::any_of(products_, [&](const std::optional<Product>& wanted) {
      return wanted && product ? wanted->covers(*product) : wanted == product;
    });
  });
}

bool Filter::keeps_nodes(Symbol nodes) {
  return verdict(values_.nodes, seen_nodes_, nodes, [&] {
    return std::ranges::any_of(expand_hostlist(nodes.str()),
                               [&](const std::string& node) { return nodes_.matches(node); });
  });
}

void Filter::report(Notes& notes) const {
  report_unmatched("--cluster", values_.clusters, seen_clusters_, notes);
  report_unmatched("--project", values_.projects, seen_projects_, notes);
  report_unmatched("--product", values_.products, seen_products_, notes);
  report_unmatched("--node", values_.nodes, seen_nodes_, notes);
  std::vector<std::string> spanning;
  const auto matches = [&](const std::string& node) { return nodes_.matches(node); };
  for (const auto& [nodes, kept] : seen_nodes_) {
    if (kept && !std::ranges::all_of(expand_hostlist(nodes.str()), matches)) spanning.push_back(nodes.str());
  }
  std::ranges::sort(spanning, natural_less);
  if (!spanning.empty()) notes.note("--node keeps the whole of what spans other nodes too: {}", abridged(spanning));
}

}  // namespace gpuacct
