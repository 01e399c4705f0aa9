#include "further_columns.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "other_names.h"

namespace gpuacct {
namespace {

constexpr std::string_view way_out = "if gpuacct is to pass it over, put a # before its heading";

/// Words in a heading that suggest a key, and are too loose to stand for it.
const std::multimap<std::string, std::string>& hints() {
  static const std::multimap<std::string, std::string> all = [] {
    std::multimap<std::string, std::string> found;
    for (const auto& [key, list] : std::map<std::string, std::string_view>{
             {"from", "begin begins starts started since effective valid date"},
             {"until", "to ends ended stop through thru till expires expiry expiration expire valid"},
             {"discount", "rebate reduction off subsidy waiver"},
             {"billable", "bill billed billing free exempt nonbillable chargeable"},
             {"share", "percent percentage split"},
             {"product", "gpu model card type accelerator"},
             {"gpus", "gpu cards count quantity qty"},
             {"cpus", "cores vcpus vcpu"},
             {"memory", "mem ram"},
             {"profile", "mig slice"},
             {"partition", "queue"},
             {"nodes", "host hosts hostname"},
             {"cluster", "site"},
             {"project", "account namespace"},
             {"class", "tier"},
             {"per", "unit"},
             {"every", "period"}}) {
      for (const std::string_view word : words(list)) found.emplace(word, key);
    }
    return found;
  }();
  return all;
}

std::vector<std::string> words_in(std::string heading) {
  std::ranges::replace_if(heading, std::not_fn(is_letter), ' ');
  const std::vector<std::string_view> parts = words(heading);
  return {parts.begin(), parts.end()};
}

/// True for a heading that says whether an entry holds, or by how much its figure changes.
bool bears_on_money(const std::string& heading, const std::vector<std::string>& keys) {
  const auto has_any = [](const std::vector<std::string>& all, std::string_view list) {
    return std::ranges::any_of(words(list), [&](std::string_view word) { return std::ranges::count(all, word) > 0; });
  };
  const std::vector<std::string> parts = words_in(heading);
  if (!has_any(keys, "rate amount discount")) return false;
  if (has_any(parts, "markup surcharge multiplier factor")) return true;
  // A project pays for what it has used, whatever its status is.
  return has_any(keys, "rate amount") &&
         (has_any(parts, "status active inactive enabled disabled obsolete deleted cancelled canceled void currency") ||
          has_any({heading}, "approved year fy fiscal_year month") ||
          (has_any(keys, "rate") && has_any(parts, "rate price minimum project account user")));
}

/// `missing` are the keys that have no column.
std::optional<std::string> key_resembled(const std::string& heading, const std::vector<std::string>& missing) {
  if (auto near = nearest(heading, missing)) return near;
  for (const std::string& key : missing) {
    if (key.size() > 4 && contains(heading, key)) return key;
  }
  for (const std::string& word : words_in(heading)) {
    // `Grant notes` would change no figure.
    if (auto key = key_meant(word, missing); key && key != "note") return key;
    if (std::ranges::count(missing, word) > 0 && word != "note" && word != "per") return word;
    for (auto [hint, end] = hints().equal_range(word); hint != end; ++hint) {
      if (std::ranges::count(missing, hint->second) > 0) return hint->second;
    }
  }
  return std::nullopt;
}

}  // namespace

void check_further_column(const std::string& heading, const std::vector<std::string>& header,
                          const std::vector<std::string>& keys) {
  if (heading.starts_with('#')) return;
  std::vector<std::string> missing = keys;
  std::erase_if(missing, [&](const std::string& key) { return std::ranges::count(header, key) > 0; });
  if (const auto key = key_resembled(heading, missing))
    fail("unknown column {}; did you mean '{}'? Or, {}", quote(heading), *key, way_out);
  // What a host has does not depend on whose it is or what it costs.
  const auto conditions = {"project", "namespace", "user",     "product",  "partition", "qos",  "node",
                           "nodes",   "cluster",   "discount", "currency", "from",      "until"};
  if ((keys.front() != "match" && std::ranges::count(conditions, heading) > 0) || bears_on_money(heading, keys))
    fail("this table has no column {}, so its entries would hold whatever that says; {}", quote(heading), way_out);
}

}  // namespace gpuacct
