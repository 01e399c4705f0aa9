#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/model/node.h"

namespace gpuacct::kubernetes {

/// The labels of a node that concern its GPUs, with keys spelt as `respell` gives them.
class Labels {
 public:
  /// Any other label is dropped.
  void set(std::string_view key, std::string_view value);

  /// Empty if the label is absent.
  [[nodiscard]] std::string_view text(std::string_view key) const;
  /// The first of these labels that is present.
  [[nodiscard]] std::string_view first_of(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::optional<std::int64_t> count(std::string_view key) const;
  /// The labels whose keys begin with `prefix`: the rest of each key, and its value.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::string_view>> under(std::string_view prefix) const;
  [[nodiscard]] const std::map<std::string, std::string, std::less<>>& all() const { return values_; }

  friend auto operator<=>(const Labels&, const Labels&) = default;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

/// Completes a node's pools, which hold what the resource names say, with what its labels say.
/// Cards that the labels count and no resource offers get a pool with no capacity.
void apply_labels(const Labels& labels, std::vector<Pool>& pools);

/// Records another count of the cards. The node is assumed to have the highest of its counts.
void add_count(Pool& pool, const CardCount& count);

/// `15360`, `16276MiB`, `24G`, or `81` for gigabytes; 0 for anything else.
std::int64_t mib_in(std::string_view text);
/// `1002:74a1` from a device id with or without `0x`; empty if it is none.
Symbol pci_id(std::string_view vendor, std::string_view device);

/// `spot`, `on-demand` or `reserved`, where a cloud's labels tell how the machine is bought.
Symbol partition_of(const Labels& labels);
Symbol machine_of(const Labels& labels);
bool shows_gpus(const Labels& labels);

}  // namespace gpuacct::kubernetes
