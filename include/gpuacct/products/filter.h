#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gpuacct/base/host_index.h"
#include "gpuacct/base/notes.h"
#include "gpuacct/model/labels.h"
#include "gpuacct/model/product.h"

namespace gpuacct {

/// `--cluster`, `--project`, `--product`, `--node`, `-l`, `--user` and `--partition`. Values of one filter are
/// alternatives; a filter that is not given keeps everything. It remembers the values that matched nothing, which are
/// most likely typos.
class Filter {
 public:
  struct Values {
    std::vector<std::string> clusters;
    std::vector<std::string> projects;
    std::vector<std::string> products;  ///< `A100` keeps every A100, and `unknown` the GPUs without a product.
    std::vector<std::string> nodes;     ///< Hostlists or globs.
    std::optional<std::string> selector;
    std::vector<std::string> users;
    std::vector<std::string> partitions;
  };

  Filter() = default;
  explicit Filter(Values values);

  [[nodiscard]] const Values& values() const { return values_; }
  [[nodiscard]] bool empty() const;

  bool keeps_cluster(Symbol cluster);
  bool keeps_project(Symbol project);
  bool keeps_user(Symbol user);
  /// True if it keeps any of them. A job that could start in several partitions lists them with commas.
  bool keeps_partitions(std::span<const Symbol> partitions);
  bool keeps_product(const std::optional<Product>& product);
  /// False if `common` is too vague for --product, as A100 is for --product A100-80GB.
  [[nodiscard]] bool can_judge(const std::optional<Product>& common) const;
  /// True if it keeps any node of the hostlist.
  bool keeps_nodes(Symbol nodes);
  bool keeps_labels(const LabelSet& labels);

  /// Adds the values that a copy, such as another thread's, has seen.
  void absorb(Filter& copy);
  /// Makes the result incomplete if --cluster names one that was not seen. Call it after `keeps_cluster` has seen all.
  void require_clusters(Notes& notes) const;
  void report(Notes& notes) const;

 private:
  using Verdicts = std::unordered_map<Symbol, bool>;

  Values values_;
  std::vector<std::optional<Product>> products_;
  HostIndex nodes_;
  Selector selector_;
  std::optional<bool> kept_labels_;  ///< Nothing until it has seen any.
  Verdicts seen_clusters_;
  Verdicts seen_projects_;
  Verdicts seen_products_;
  Verdicts seen_nodes_;
  Verdicts seen_users_;
  Verdicts seen_partitions_;
};

}  // namespace gpuacct
