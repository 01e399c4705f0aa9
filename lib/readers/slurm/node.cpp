#include "node.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gres.h"
#include "outputs.h"
#include "strangers.h"

namespace gpuacct::slurm {
namespace {

using Flags = std::set<std::string, std::less<>>;

/// sinfo's words and scontrol's flags, as the flags that they stand for.
const std::map<std::string_view, std::string_view>& meanings() {
  static const std::map<std::string_view, std::string_view> all{{"idle", "idle"},
                                                                {"mixed", "mixed"},
                                                                {"mix", "mixed"},
                                                                {"allocated", "allocated"},
                                                                {"alloc", "allocated"},
                                                                {"down", "down"},
                                                                {"error", "error"},
                                                                {"err", "error"},
                                                                {"future", "future"},
                                                                {"futr", "future"},
                                                                {"unknown", "unknown"},
                                                                {"unk", "unknown"},
                                                                {"drained", "idle drain"},
                                                                {"drain", "drain"},
                                                                {"draining", "mixed drain"},
                                                                {"drng", "mixed drain"},
                                                                {"fail", "fail"},
                                                                {"failing", "mixed fail"},
                                                                {"failg", "mixed fail"},
                                                                {"completing", "completing"},
                                                                {"comp", "completing"},
                                                                {"reserved", "reserved"},
                                                                {"resv", "reserved"},
                                                                {"planned", "idle"},
                                                                {"plnd", "idle"},
                                                                {"maint", "maint"},
                                                                {"maintenance", "maint"},
                                                                {"inval", "inval"},
                                                                {"invalid_reg", "inval"},
                                                                {"blocked", "blocked"},
                                                                {"block", "blocked"},
                                                                {"reboot_issued", "rebooting"}};
  return all;
}

constexpr std::string_view state_marks = "*~#%!$@^-+";

Flags parse_state(std::string_view text) {
  const std::string state = lower(text);
  Flags flags;
  for (std::string_view word : split(state, '+')) {
    for (; !word.empty() && contains(state_marks, word.substr(word.size() - 1)); word.remove_suffix(1)) {
      const char mark = word.back();
      flags.emplace(mark == '*'   ? "not_responding"
                    : mark == '$' ? "maint"
                    : mark == '^' ? "rebooting"
                    : mark == '~' ? "powered_down"
                                  : "");
    }
    if (word == "planned" && !flags.empty()) continue;  // As a flag it says nothing of the base state.
    const auto meaning = meanings().find(word);
    for (const std::string_view flag : words(meaning != meanings().end() ? meaning->second : word)) flags.emplace(flag);
  }
  flags.erase("");
  // As sinfo's whole state, `drain` is short for drained.
  if (state.starts_with("drain") && !flags.contains("mixed")) flags.emplace("idle");
  return flags;
}

bool is_busy(const Flags& flags) {
  return flags.contains("mixed") || flags.contains("allocated") || flags.contains("completing");
}

/// One word, the same from every form of output.
void set_state(const Flags& flags, NodeRecord& record) {
  Node& node = record.node;
  record.notional = flags.contains("future") || (flags.contains("cloud") && flags.contains("powered_down"));
  for (const std::string_view flag : {"down", "drain", "fail", "inval", "error", "future", "not_responding", "maint",
                                      "rebooting", "reserved", "blocked", "unknown"}) {
    if (!flags.contains(flag)) continue;
    node.available = false;
    node.state = Symbol(flag != "drain" ? replace_all(flag, "_", "-") : is_busy(flags) ? "draining" : "drained");
    return;
  }
  node.available = !record.notional;
  for (const std::string_view flag : {"powered_down", "completing", "allocated", "mixed", "idle"}) {
    if (node.state.empty() && flags.contains(flag)) node.state = Symbol(replace_all(flag, "_", "-"));
  }
  if (node.state.empty()) node.state = Symbol(join(flags, "+"));
}

std::vector<Pool> pools_of(const std::vector<GresItem>& items) {
  std::vector<Pool> pools;
  for (const GresItem& item : items) {
    if (item.count == 0) continue;
    Pool& pool = pools.emplace_back(Pool{.unit = item.unit, .capacity = item.count, .usable = item.count});
    if (!item.unit.overlay) continue;
    std::int64_t devices = 0;
    std::set<Symbol> profiles;
    for (const GresItem& gpu : items) {
      if (gpu.unit.overlay || (!item.unit.type.empty() && item.unit.type != gpu.unit.type)) continue;
      devices += gpu.count;
      profiles.insert(gpu.unit.cut.mig);
    }
    pool.unit.cut.share(item.unit.cut.sharing, devices > 0 && item.count % devices == 0 ? item.count / devices : 0);
    pool.unit.cut.mig = profiles.size() > 1 ? unsized_mig() : profiles.empty() ? Symbol() : *profiles.begin();
  }
  return pools;
}

/// GresUsed has the GPUs. For shards and MPS it may have only the GPUs touched, and AllocTRES the true count.
void use_from_gres(const NodeText& text, const Tres& tracked, NodeRecord& record) {
  std::vector<Claim> held;
  for (const GresItem& item : parse_gres(text.gres_used.value_or(""))) {
    const auto pool =
        std::ranges::find_if(record.node.pools, [&](const Pool& p) { return item.unit.is_met_by(p.unit); });
    if (item.count == 0) continue;
    if (!item.unit.overlay || pool == record.node.pools.end()) {
      held.push_back({item.unit, item.count});
      continue;
    }
    pool->touched = item.touched;
    if (text.tres_used && tracked.tracks(pool->unit)) continue;
    held.push_back(
        {item.unit, item.indexed ? item.count * std::max<std::int64_t>(1, pool->unit.cut.sharers) : item.count});
    record.shares_estimated = record.shares_estimated || item.indexed;
  }
  for (const Claim& claim : Tres::parse(text.tres_used.value_or("")).claims()) {
    if (claim.unit.overlay && tracked.tracks(claim.unit)) held.push_back(claim);
  }
  record.node.held = std::move(held);
  record.detail = record.shares_estimated ? 2 : 4;
}

void use_from_tres(const NodeText& text, const Tres& tracked, NodeRecord& record) {
  std::vector<Claim> held = Tres::parse(text.tres_used.value_or("")).claims();
  for (Claim& claim : held) {
    // Whatever the total has beyond the typed entries belongs to the types that accounting does not track.
    std::vector<Unit> untracked;
    for (const Pool& pool : record.node.pools) {
      if (claim.unit.is_met_by(pool.unit) && !tracked.tracks_exactly(pool.unit)) untracked.push_back(pool.unit);
    }
    if (untracked.size() == 1) claim.unit = untracked.front();
  }
  record.node.held = std::move(held);
  record.detail = 3;
}

/// Reports GPUs that the node's other fields show while its Gres has none, as when that line was lost.
void add_gpus_beside_gres(const NodeText& text, const Tres& tracked, NodeRecord& record) {
  if (tracked.claims().empty() && to_claims(parse_gres(text.gres_used.value_or(""))).empty()) return;
  record.strangers.push_back(
      {.subject = Symbol("gpu"),
       .source = Symbol("a node's CfgTRES or GresUsed"),
       .advice = Symbol(
           fmt::format("is not in the node's Gres, so it is not counted; save '{}' again, unedited", nodes_command))});
}

Room room_of(const NodeText& text, const Flags& flags) {
  Room room;
  if (text.cpus > 0 && text.cpus_used) room.cpus = std::max<Fraction>(0, Fraction(*text.cpus) - *text.cpus_used);
  // A site that does not hand out memory leaves it at 1.
  if (text.memory > 1 && text.memory_used)
    room.memory = std::max<Fraction>(0, Fraction(*text.memory) - *text.memory_used) * mebibyte;
  room.is_full = room.cpus == 0 || room.memory == 0 || (!room.cpus && flags.contains("allocated"));
  return room;
}

/// Slinky writes `{"namespace":"slurm","podName":"slurm-worker-0","node":"kn1"}` as the comment of a node in a pod.
std::optional<Witness> carrier_in(const NodeText& text) {
  const auto field = [&](std::string_view key) {
    return Symbol(before(after(text.comment, fmt::format("\"{}\":\"", key)), "\""));
  };
  if (field("podName").empty()) return std::nullopt;
  return Witness{.kind = Witness::Kind::runs_node,
                 .subject = field("podName"),
                 .source = Symbol(text.name),
                 .project = field("namespace")};
}

}  // namespace

bool is_state(std::string_view word) {
  const std::string base = lower(word.substr(0, word.find_first_of(state_marks)));
  return meanings().contains(base) || base.starts_with("power") || base.starts_with("reboot");
}

NodeRecord make_node(const NodeText& text) {
  return within("node " + quote(text.name), [&] {
    NodeRecord record{.node = {.name = Symbol(text.name), .pools = pools_of(parse_gres(text.gres))}};
    if (contains(text.gres, "(IDX:"))
      fail("{} has IDX in it, so it lists the GPUs in use and not those that the node has; use '{}'", quote(text.gres),
           nodes_command);
    Node& node = record.node;
    record.strangers = strangers_in_gres(text.gres, "a node's Gres");
    if (record.strangers.empty()) record.strangers = strangers_in_tres(text.tres, "a node's CfgTRES");
    const Flags flags = parse_state(text.state);
    node.in_flux = flags.contains("completing");
    set_state(flags, record);
    node.room = room_of(text, flags);
    record.carrier = carrier_in(text);
    for (const std::string_view feature : split(text.features, ',')) {
      if (!feature.empty() && feature != "(null)") node.labels.add(feature, "true");
    }
    node.inspect = "scontrol -d show node " + shell_word(text.name);
    if (text.reason != "none" && text.reason != "(null)") node.reason = text.reason;
    for (std::string_view partition : split(text.partitions, ',')) {
      strip_suffix(partition, "*");
      if (!partition.empty() && partition != "(null)") node.partitions.emplace_back(partition);
    }
    const Tres tracked = Tres::parse(text.tres);
    const auto is_tracked = [&](const Pool& pool) { return tracked.tracks(pool.unit); };
    if (!text.tres.empty()) {
      record.gpus_tracked =
          std::ranges::all_of(node.pools, [&](const Pool& pool) { return pool.unit.overlay || is_tracked(pool); });
      for (const Pool& pool : node.pools) {
        if (pool.unit.overlay && !is_tracked(pool)) record.untracked_shares.push_back(pool.unit.resource);
      }
    }
    if (node.pools.empty()) add_gpus_beside_gres(text, tracked, record);
    if (text.gres_used) {
      use_from_gres(text, tracked, record);
    } else if (text.tres_used && std::ranges::all_of(node.pools, is_tracked)) {
      use_from_tres(text, tracked, record);
    } else if (!is_busy(flags) && (flags.contains("idle") || flags.contains("down") || flags.contains("future"))) {
      node.held.emplace();
      record.detail = 1;
    }
    return record;
  });
}

}  // namespace gpuacct::slurm
