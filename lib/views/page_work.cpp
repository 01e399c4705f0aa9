#include <algorithm>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "page_sections.h"

namespace gpuacct::page {
namespace {

struct WorkSum {
  Total gpus;
  Total cost;
  Total other_gpus;  ///< Waiting GPUs that could be of the picked product or of another.
};

class WorkLister {
 public:
  explicit WorkLister(Sheet& sheet) : sheet_(sheet), overview_(sheet.overview) {
    for (const Stock& stock : overview_.stocks) {
      by_node_[{stock.cluster, stock.node->name.str()}].push_back(&stock);
      auto& [product, free] = by_cluster_[stock.cluster][product_name(stock.product)];
      product = stock.product;
      for (const std::string& value : free_values(stock.counts)) add_value(free, value);
    }
  }

  void add_holders() {
    std::vector<Fields>& rows = sheet_.fields.lists["holders"];
    std::vector<std::vector<Cell>> cells;
    std::map<Choice, WorkSum> sums;
    for (const Holder* holder : largest_first(overview_.holders)) {
      const std::string product = product_name(holder->gpu.product);
      Scope scope = scope_on(*holder->cluster, holder->first().project, holder->nodes, product);
      scope.products = off_or(product);
      Fields& row = rows.emplace_back(work_row(*holder, scope, product));
      const bool is_one_node = scope.nodes.size() == 2;
      put_link(row, "node", is_one_node ? holder->nodes.str() : "");
      row.texts["hosts"] = is_one_node ? "" : holder->nodes.str();
      row.texts["cost"] = holder->cost_per_day ? money_text(*holder->cost_per_day) : "no rate";
      cells.push_back({row.texts["project"], row.texts["workload"], holder->gpus, product, holder->nodes,
                       holder->cost_per_day, holder->since});
      for (const Choice& choice : scope.choices()) {
        WorkSum& sum = sums[choice];
        sum.gpus.add(holder->gpus);
        sum.cost.add(holder->cost_per_day);
      }
    }
    add_ranks(rows, cells);
    for (const auto& [choice, sum] : sums) {
      // One project's total is shown only with --costs.
      const bool has_cost = sum.cost.has_known && (sheet_.settings.shows_costs ||
                                                   (choice.project.empty() && sheet_.settings.projects.empty()));
      Fields& total = sheet_.fields.lists["held_totals"].emplace_back(row_for("", Scope::only(choice)));
      total.texts.insert({{"gpus", gpus_text(sum.gpus)}, {"cost", has_cost ? sum.cost.as_money() : ""}});
    }
  }

  void add_waiting() {
    std::vector<Fields>& rows = sheet_.fields.lists["waiting"];
    std::vector<std::vector<Cell>> cells;
    std::map<Choice, WorkSum> sums;
    for (const Holder* waiter : largest_first(overview_.waiting)) {
      const std::string product = wanted_product(*waiter);
      const Scope scope = scope_of_waiter(*waiter);
      Fields& row = rows.emplace_back(work_row(*waiter, scope, product));
      if (!waiter->gpu.product) row.texts["product_link"].clear();
      row.texts["queue"] = without_mail_domains(waiter->first().queue.str());
      row.texts["reason"] = without_mail_domains(waiter->first().reason);
      cells.push_back({row.texts["project"], row.texts["workload"], waiter->gpus, product, waiter->cluster->name,
                       row.texts["reason"], waiter->since});
      for (const Choice& choice : scope.choices())
        (choice.product.empty() || choice.product == product ? sums[choice].gpus : sums[choice].other_gpus)
            .add(waiter->gpus);
    }
    add_ranks(rows, cells);
    for (const auto& [choice, sum] : sums) {
      const bool has_others = sum.other_gpus.has_known || sum.other_gpus.has_unknown;
      Fields& total = sheet_.fields.lists["waiting_totals"].emplace_back(row_for("", Scope::only(choice)));
      total.texts.insert({{"gpus", gpus_text(sum.gpus)}, {"others", has_others ? gpus_text(sum.other_gpus) : ""}});
    }
  }

  void add_findings() {
    for (const auto& [cluster, finding] : overview_.findings) {
      const Scope scope = scope_on(*cluster, finding.project, finding.nodes, "");
      sheet_.offer(scope);
      Fields row = row_for(fmt::format("{}/{}/{}", cluster->name.str(), finding.check.str(), finding.subject), scope);
      put_link(row, "cluster", cluster->name.str());
      row.texts.insert({{"severity", to_string(finding.severity)},
                        {"check", finding.check.str()},
                        {"subject", without_mail_domains(finding.subject)},
                        {"message", without_mail_domains(finding.message)},
                        {"fix", without_mail_domains(finding.fix)},
                        {"stale", sheet_.stale_flag(cluster->name)}});
      sheet_.fields.lists["findings"].push_back(std::move(row));
    }
  }

 private:
  /// The filters under which something on these nodes is shown. For the free filter only cards of `product` count, or
  /// all if it is empty.
  [[nodiscard]] Scope scope_on(const Cluster& cluster, Symbol project, Symbol nodes, const std::string& product) const {
    Scope scope{off_or(cluster.name.str()), {""}, off_or(project.str()), {""}, {""}};
    for (const std::string& host : expand_hostlist(nodes.str())) {
      scope.nodes.push_back(host);
      const auto found = by_node_.find({&cluster, host});
      if (found == by_node_.end()) continue;
      for (const Stock* stock : found->second) {
        add_value(scope.products, product_name(stock->product));
        if (!product.empty() && product != product_name(stock->product)) continue;
        for (const std::string& value : free_values(stock->counts)) add_value(scope.free, value);
      }
    }
    return scope;
  }

  /// Waiting work is shown under every product that it could run on.
  [[nodiscard]] Scope scope_of_waiter(const Holder& waiter) const {
    Scope scope = scope_on(*waiter.cluster, waiter.first().project, {}, "");
    add_value(scope.products, name_of(waiter.gpu.product).str());
    const auto found = by_cluster_.find(waiter.cluster);
    if (found == by_cluster_.end()) return scope;
    for (const auto& [name, cards] : found->second) {
      if (!could_use(waiter, cards.first)) continue;
      add_value(scope.products, name);
      for (const std::string& value : cards.second) add_value(scope.free, value);
    }
    return scope;
  }

  Fields work_row(const Holder& holder, const Scope& scope, const std::string& product) {
    const Holding& first = holder.first();
    sheet_.offer(scope);
    Fields row = row_for(join(std::vector{holder.cluster->name.str(), first.project.str(), describe_owner(first),
                                          holder.nodes.str(), product, holder.gpu.profile.str()},
                              "/"),
                         scope);
    put_link(row, "project", first.project.str());
    put_link(row, "product", product);
    put_link(row, "cluster", holder.cluster->name.str());
    const std::string_view job_name = job_name_of(first);
    const bool is_usual = first.state == Holding::State::running || first.state == Holding::State::waiting;
    const std::string kind = job_name.empty() ? first.owner.kind.str() : describe_owner(first);
    row.texts.insert({{"user", without_mail_domains(first.user.str())},
                      {"workload", without_mail_domains(job_name.empty() ? owner_name(first) : job_name)},
                      {"kind", without_mail_domains(is_usual ? kind : kind + ", " + to_string(first.state))},
                      {"gpus", holder.gpus ? number_text(*holder.gpus) : "unknown"},
                      {"profile", holder.gpu.profile.str()},
                      {"stale", sheet_.stale_flag(holder.cluster->name)}});
    if (holder.since) put_time(row, "since", *holder.since, overview_.zone);
    return row;
  }

  Sheet& sheet_;
  const Overview& overview_;
  std::map<std::pair<const Cluster*, std::string>, std::vector<const Stock*>> by_node_;
  /// Each product, by its name, with the values of the free filter that some of its cards meet.
  std::map<const Cluster*, std::map<std::string, std::pair<std::optional<Product>, Scope::Values>>> by_cluster_;
};

}  // namespace

void add_work(Sheet& sheet) {
  WorkLister lister(sheet);
  lister.add_holders();
  lister.add_waiting();
  lister.add_findings();
}

}  // namespace gpuacct::page
