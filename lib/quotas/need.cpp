#include "gpuacct/quotas/need.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/quotas/quota_list.h"

namespace gpuacct {
namespace {

using Names = std::set<std::string>;

/// The input names only what has a limit, so an unknown name may be right. It gets a warning only if it looks like a
/// typo.
void report_unknown(std::string_view flag, const std::string& name, const std::vector<std::string>& known,
                    Notes& notes) {
  const std::string text = fmt::format("{}: no limit in the input is for {}", flag, quote(name));
  if (const auto near = nearest(name, known))
    return notes.warn({"no-limit-for-name", flag}, "{}; did you mean '{}'?", text, *near);
  notes.note({"no-limit-for-name", flag}, "{}{}", text, known.empty() ? "" : "; there are some for " + abridged(known));
}

void report_type(const Need& need, std::span<const Cluster> clusters, Notes& notes) {
  if (need.type.empty() || names_resource(need) || is_in_catalogue(need)) return;
  Names cards;
  for (const Cluster& cluster : clusters) {
    for (const Quota& quota : cluster.snapshot.quotas) {
      if (!quota.unit) continue;
      const Symbol card = name_of(product_of(quota));
      if (quota.unit->type.str() == lower(need.type) || lower(card.str()) == lower(need.type)) return;
      if (!card.empty()) cards.insert(card.str());
    }
  }
  report_unknown("--need", need.type, {cards.begin(), cards.end()}, notes);
}

/// `may_bar` is true if the name can keep a job from starting even where no limit depends on it.
void report_name(std::string_view flag, Symbol name, Names limited, bool may_bar, Notes& notes) {
  limited.erase("");
  if (name.empty() || limited.contains(name.str())) return;
  if (limited.empty() && !may_bar)
    return notes.warn({"option-without-effect", flag}, "{} has no effect here: no limit in the input depends on it",
                      flag);
  report_unknown(flag, name.str(), {limited.begin(), limited.end()}, notes);
}

}  // namespace

Need parse_need(std::string_view text) {
  Need need;
  std::string_view count = "1";
  if (contains(text, "=")) {
    for (const std::string_view pair : split(text, ',')) {
      const std::string_view key = before(pair, "=");
      if (key != "type" && key != "count") fail("{} is not a key; {}", quote(key), suggest(key, {"type", "count"}));
      if (key == "type") need.type = after(pair, "=");
      if (key == "count") count = after(pair, "=");
    }
  } else if (all_digits(text)) {
    count = text;
  } else {
    if (!strip_prefix(text, "gres/gpu:") && contains(after(text, ":"), ":")) strip_prefix(text, "gpu:");
    need.type = all_digits(text) ? "" : before(text, ":");
    if (contains(text, ":") || all_digits(text)) count = all_digits(text) ? text : after(text, ":");
  }
  need.count = all_digits(count) ? parse_count(count) : 0;
  if (need.count < 1 || contains(need.type, ","))
    fail("expected one kind of GPU and a count of 1 or more, such as k80:2 or type=nvidia-tesla-k80,count=2");
  if (lower(need.type) == "gpu") need.type.clear();
  return need;
}

Fraction parse_cpus(std::string_view text) {
  const Fraction cpus = parse_quantity(text);
  if (cpus <= 0 || cpus > 1'000'000) fail("{} is not a number of CPUs; expected one such as 8 or 0.5", quote(text));
  return cpus;
}

Fraction parse_memory(std::string_view text) {
  std::string size = upper(text);
  while (size.ends_with('B') || size.ends_with('I')) size.pop_back();
  if (size.empty() || !contains("MGT", size.substr(size.size() - 1)) || parse_quantity(size + "i") <= 0)
    fail("{} is not a size; expected one with its unit, such as 64G or 512M", quote(text));
  return parse_quantity(size + "i");
}

Fraction Need::amount_in(const Quota& quota) const {
  if (quota.unit)
    return count *
           (quota.queue && quota.queue->weighs_slices ? std::max(1, compute_slices(split_mig(type).profile)) : 1);
  return quota.measure.of == Measure::Of::cpus ? cpus : quota.measure.of == Measure::Of::memory ? memory : 0;
}

bool names_resource(const Need& need) {
  return contains(need.type, "/") || need.type == "shard" || need.type == "mps" || need.type.ends_with(".com");
}

bool is_in_catalogue(const Need& need) {
  const catalogue::Name name = catalogue::read_name(need.type);
  return name.product ? catalogue::is_listed(*name.product) : !name.mig.empty();
}

bool is_member(Symbol user, std::span<const Cluster> clusters) {
  return !user.empty() && std::ranges::any_of(clusters, [&](const Cluster& cluster) {
    return std::ranges::count(cluster.snapshot.memberships, user, &Membership::user) > 0;
  });
}

void report_unmatched(const Need& need, std::span<const Cluster> clusters, Notes& notes) {
  Names users;
  Names qos;
  Names partitions;
  Names queues;
  bool has_regions = false;
  bool qos_may_bar = false;
  for (const Cluster& cluster : clusters) {
    for (const Membership& one : cluster.snapshot.memberships) {
      if (!need.user.empty() && one.user != need.user) continue;
      qos_may_bar = qos_may_bar || !one.may_use(need.qos);
      if (!need.user.empty()) partitions.insert(one.partition.str());
    }
    for (const Quota& quota : cluster.snapshot.quotas) {
      users.insert(quota.reach.user.str());
      qos.insert(quota.reach.qos.str());
      partitions.insert(quota.reach.partition.str());
      if (quota.queue) {
        for (const Route& route : quota.queue->routes) queues.insert(route.queue.str());
        for (const auto& [project, name] : quota.queue->local_names) queues.insert(name.str());
      }
      has_regions = has_regions || !quota.reach.region.empty();
    }
  }
  report_type(need, clusters, notes);
  if (!is_member(need.user, clusters)) report_name("--user", need.user, std::move(users), false, notes);
  report_name("--qos", need.qos, std::move(qos), qos_may_bar, notes);
  report_name("--partition", need.partition, std::move(partitions), false, notes);
  if (!need.queue.empty() && !queues.contains(need.queue.str())) {
    fail("--queue: {} is not in the input{}", quote(need.queue.str()),
         queues.empty() ? ", which has no queues" : "; " + suggest(need.queue.str(), {queues.begin(), queues.end()}));
  }
  if (has_regions) return;
  if (need.spot)
    notes.warn({"option-without-effect", "--spot"}, "--spot has no effect here: no limit in the input depends on it");
  if (!need.regions.empty())
    notes.warn({"option-without-effect", "--region"},
               "--region has no effect here: no limit in the input depends on it");
}

}  // namespace gpuacct
