#include "entries.h"

#include <algorithm>
#include <utility>

#include "cells.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/names.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// A name outside the catalogue is allowed, so a typo can only be pointed out.
catalogue::Name read_product(const Record& record, Notes& notes) {
  const std::string text = record.text("product");
  const catalogue::Name name = catalogue::read_name(text);
  if (!name.product) record.refuse("product", quote(text) + " names no GPU; expected a name such as A100-SXM4-40GB");
  if (name.mig == unsized_mig() && !record.has("profile")) {
    record.refuse("product",
                  quote(text) + " is a slice and does not say which; add a 'profile' such as 1g.10gb, or mig");
  }
  if (const auto near = catalogue::is_listed(*name.product) ? std::nullopt : catalogue::nearest_name(text)) {
    notes.warn({"product-not-in-catalogue", record.origin()},
               "{}: {} is not in the catalogue and is kept as written; did you mean '{}'?", record.origin(),
               quote(text), *near);
  }
  return name;
}

/// The same for an entry that describes cards. Labels have odd words in them, so one that is ignored is no error.
catalogue::Name read_described_product(const Record& record, Notes& notes) {
  const catalogue::Name name = read_product(record, notes);
  if (const auto word = catalogue::stray_word(record.text("product"))) {
    notes.warn({"product-word-ignored", record.origin()},
               "{}: product: {} is not a form or a memory size, so this is read as {}; correct it or leave it out",
               record.origin(), quote(*word), name_of(name.product).str());
  }
  return name;
}

/// A MIG profile or a kind of sharing, from `profile` or from the suffixes of the product's name.
Cut read_cut(const Record& record, const catalogue::Name& name) {
  Cut cut{.mig = name.mig};
  if (name.shared) cut.share(Sharing::replica, 0);
  const std::string profile = lower(record.text("profile"));
  if (const auto sharing = parse_sharing(profile)) {
    cut.share(*sharing, 0);
  } else if (const MigName parts = split_mig(profile); parts.rest.empty() && !parts.profile.empty()) {
    cut.mig = parts.profile;
  } else if (profile == unsized_mig().str()) {
    cut.mig = unsized_mig();
  } else if (!profile.empty()) {
    record.refuse("profile",
                  quote(profile) + " is not a profile; expected one such as 1g.5gb, replica, shard, mps or vgpu");
  }
  cut.mig_stated = !cut.mig.empty() && cut.mig != unsized_mig();
  return cut;
}

Price read_price(std::string_view text, const Spelling& spelling, const std::string& currency) {
  std::string_view amount = text;
  const bool negative = strip_prefix(amount, "-");
  const std::string_view sign = take_currency(amount);
  const Fraction price = spelling.number(amount);
  if (negative || price < 0)
    fail("{} is negative; a rate is 0 or more, and a discount goes in 'projects'", quote(text));
  check_currency(text, sign, currency);
  if (price.rounded(12) != price || price >= 1'000'000'000) {
    fail("{} is out of range; a rate is under a billion and has at most 12 decimals", quote(text));
  }
  return {price};
}

Fraction read_memory(std::string_view text) {
  std::string plain = replace_all(text, " ", "");
  if (plain.ends_with("iB")) plain.pop_back();
  if (plain.ends_with('B')) fail("{} is ambiguous; write Gi for powers of 1024 or G for powers of 1000", quote(text));
  const Fraction bytes = parse_quantity(plain);
  if (bytes < mebibyte)
    fail("{} is under 1Mi, since a bare number is bytes; write it with a unit, as in 240Gi", quote(text));
  return bytes;
}

/// What a rate counts, and how it rounds and waives.
void read_reckoning(const Record& record, Rate& rate) {
  const std::vector<std::string> units{"gpu", "billing"};
  rate.per_billing =
      record.get("per", [&](std::string_view text) { return named<bool>(units, lower(text), "a unit to price"); })
          .value_or(false);
  rate.additive = record.flag("additive").value_or(false);
  rate.rounding = record.get("round_hours", parse_rounding);
  if (record.has("waive")) rate.waive = read_waive(record);
  if (rate.additive && (rate.gpus != 0 || rate.per_billing))
    record.refuse("additive",
                  "it is for a rate with 'gpus: 0' and 'cpus' or 'memory', whose price is added to that of the GPUs");
  if (rate.per_billing && (rate.cpus || rate.memory || rate.gpus > 1))
    record.refuse("per", "Slurm's billing is the unit; leave out 'cpus', 'memory' and 'gpus'");
  if (rate.platform && !traits_of(*rate.platform).has_accounting && (rate.per_billing || !rate.qos.empty()))
    record.refuse("platform", "only Slurm's jobs have a QOS and a billing");
  const bool names_gpus = record.has("product") || record.has("profile") || record.has("gpus");
  const bool is_free_for_some = rate.price.per_hour.is_zero() && !rate.is_list_price() && !rate.cpus && !rate.memory;
  rate.for_any_work = !names_gpus && (rate.per_billing || is_free_for_some);
  if (rate.per_billing && rate.item.empty() && !record.has("product") && !record.has("profile"))
    rate.item = Symbol("billing");
}

std::string read_hosts_pattern(const Record& record, std::string_view key) {
  std::string pattern = join(record.texts(key), ",");
  try {
    pattern = from_shell_ranges(pattern);
    HostIndex::count(pattern);
  } catch (const Error& error) {
    record.refuse(key, error.what());
  }
  return pattern;
}

}  // namespace

const std::vector<std::string>& host_keys() {
  static const std::vector<std::string> keys{"match",    "product", "gpus", "machine", "profile",
                                             "replicas", "cluster", "from", "until",   "note"};
  return keys;
}

HostEntry read_host(const Record& record, Notes& notes) {
  record.require("match");
  refuse_totals(record, "match");
  record.require("product");
  const catalogue::Name name = read_described_product(record, notes);
  HostEntry entry{.origin = record.origin(),
                  .match = read_hosts_pattern(record, "match"),
                  .product = name.product.value_or(Product()),
                  .gpus = record.count("gpus", 1),
                  .machine = record.symbol("machine"),
                  .cut = read_cut(record, name),
                  .cluster = record.symbol("cluster"),
                  .when = record.dates()};
  if (const auto replicas = record.count("replicas", 1); replicas > 1) {
    entry.bare_replicas = entry.cut.sharing == Sharing::none;
    entry.cut.share(entry.bare_replicas ? Sharing::replica : entry.cut.sharing, *replicas);
  } else if (replicas) {
    entry.cut.share(Sharing::none, 1);
  }
  const auto geometries = catalogue::geometries(entry.product);
  const auto offers = [&](const MigGeometry* geometry) { return geometry->find(entry.cut.mig) != nullptr; };
  if (entry.cut.mig_stated && catalogue::is_listed(entry.product) && std::ranges::none_of(geometries, offers)) {
    record.refuse("profile",
                  fmt::format("{} has no profile {}; check both", entry.product.name.str(), entry.cut.mig.str()));
  }
  return entry;
}

const std::vector<std::string>& alias_keys() {
  static const std::vector<std::string> keys{"alias", "product", "gpus", "profile", "replicas", "cluster", "note"};
  return keys;
}

AliasEntry read_alias(const Record& record, Notes& notes) {
  record.require("alias");
  if (!record.has("product")) record.refuse("product", "it is missing; name a GPU, or write 'none'");
  AliasEntry entry{.origin = record.origin(), .alias = record.symbol("alias"), .cluster = record.symbol("cluster")};
  const std::string product = replace_all(lower(record.text("product")), "-", " ");
  if (product == "none" || product == "not a gpu") return entry;
  const catalogue::Name name = read_described_product(record, notes);
  entry.product = name.product;
  entry.gpus = record.count("gpus", 1).value_or(1);
  entry.cut = read_cut(record, name);
  if (name.vgpu_gb > 0 && name.product) entry.cut.share(Sharing::vgpu, name.product->memory_gb / name.vgpu_gb);
  if (const auto replicas = record.count("replicas", 2)) entry.cut.share(Sharing::vgpu, *replicas);
  return entry;
}

Tree alias_entries(Tree tree) {
  if (tree.kind != Tree::Kind::map || tree.find("alias") != nullptr) return tree;
  tree.kind = Tree::Kind::list;
  for (Tree& entry : tree.children) {
    Tree alias{
        .kind = Tree::Kind::scalar, .line = entry.line, .key = "alias", .text = std::exchange(entry.key, "product")};
    if (entry.kind != Tree::Kind::map) entry = Tree{.kind = Tree::Kind::map, .line = entry.line, .children = {entry}};
    entry.children.push_back(std::move(alias));
  }
  return tree;
}

const std::vector<std::string>& stopped_keys() {
  static const std::vector<std::string> keys{"billable", "from", "until", "note"};
  return keys;
}

Interval read_stopped(const Record& record) {
  record.require("billable");
  const Interval when = record.dates();
  return record.flag("billable").value_or(true) ? Interval{when.start, when.start} : when;
}

Rounding parse_rounding(std::string_view text) {
  const std::vector<std::string> names{"none", "up", "up-per-workload"};
  return named<Rounding>(names, text, "a way to round");
}

std::vector<Symbol> read_waive(const Record& record) {
  const std::vector<std::string> known{"BOOT_FAIL",     "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL",
                                       "OUT_OF_MEMORY", "PREEMPTED", "REQUEUED", "TIMEOUT"};
  std::vector<Symbol> states;
  for (const std::string& name : record.names("waive")) {
    if (std::ranges::count(known, upper(name)) == 0)
      record.refuse("waive", fmt::format("{} is not a Slurm job state that can be waived; {}", quote(name),
                                         suggest(upper(name), known)));
    states.emplace_back(upper(name));
  }
  return states;
}

const std::vector<std::string>& rate_keys() {
  static const std::vector<std::string> keys{
      "rate", "item",  "product", "gpus",  "cpus", "memory", "profile",  "partition",   "cluster", "platform",
      "from", "until", "note",    "class", "qos",  "per",    "additive", "round_hours", "waive"};
  return keys;
}

Rate read_rate(const Record& record, const std::string& currency, Notes& notes) {
  record.require("rate");
  refuse_totals(record, "product");
  refuse_spilt_decimals(record, "rate");
  for (const char* const key : {"partition", "qos", "class"}) {
    refuse_placeholder(record, key, record.text(key));
    if (contains(record.text(key), ",")) record.refuse(key, "it takes one name; write a rate for each");
  }
  const Spelling& spelling = record.sheet().spelling;
  const auto price = record.get("rate", [&](std::string_view text) { return read_price(text, spelling, currency); });
  const auto read_cpus = [&](std::string_view text) {
    const Fraction cpus = text.ends_with('m') ? parse_quantity(text) : spelling.number(text);
    if (cpus <= 0) fail("it must be more than 0; leave it out if CPUs do not count");
    return cpus;
  };
  Rate rate{.origin = record.origin(),
            .item = record.symbol("item"),
            .price = price.value_or(Price()),
            .gpus = record.count("gpus").value_or(1),
            .cpus = record.get("cpus", read_cpus),
            .memory = record.get("memory", read_memory),
            .project_class = Symbol(lower(record.text("class"))),
            .qos = Symbol(lower(record.text("qos"))),
            .partition = record.symbol("partition"),
            .cluster = record.symbol("cluster"),
            .platform = record.get("platform", parse_platform),
            .when = record.dates()};
  read_reckoning(record, rate);
  if (rate.gpus == 0) {
    if (record.has("product") || record.has("profile")) record.refuse("gpus", "a rate for no GPUs cannot name one");
    if (!rate.cpus && !rate.memory && !rate.per_billing)
      record.refuse("gpus", "a rate for no GPUs needs 'cpus' or 'memory' to size its unit");
    if (rate.item.empty()) rate.item = Symbol("CPU");
    return rate;
  }
  if (!record.has("product") && !record.has("profile") && rate.is_list_price()) {
    record.refuse("product", "it is missing; name a GPU, or \"*\" for any, or write 'gpus: 0' for work without one");
  }
  const bool any = !record.has("product") || record.text("product") == "*";
  const catalogue::Name name = any ? catalogue::Name() : read_product(record, notes);
  if (const auto word = catalogue::stray_word(record.text("product")); word && name.product) {
    record.refuse(
        "product",
        fmt::format("{} is not a form or a memory size, so this rate would price every {}; correct it or leave it out",
                    quote(*word), name.product->name.str()));
  }
  rate.product = name.product;
  rate.profile = read_cut(record, name).profile();
  if (rate.item.empty()) {
    rate.item = Symbol(trim((rate.product ? rate.product->name.str() : "GPU") + " " + rate.profile.str()));
  }
  return rate;
}

const std::vector<std::string>& outage_keys() {
  static const std::vector<std::string> keys{"from", "until", "cluster", "nodes", "reason", "note"};
  return keys;
}

Outage read_outage(const Record& record) {
  record.require("from");
  record.require("until");
  refuse_placeholder(record, "nodes", join(record.texts("nodes"), ","));
  return {.origin = record.origin(),
          .when = record.dates(),
          .cluster = record.symbol("cluster"),
          .nodes = read_hosts_pattern(record, "nodes"),
          .reason = record.text("reason")};
}

const std::vector<std::string>& gap_keys() {
  static const std::vector<std::string> keys{"from", "until", "cluster", "reason", "note"};
  return keys;
}

Outage read_accepted_gap(const Record& record) {
  record.require("reason");
  return read_outage(record);
}

const std::vector<std::string>& difference_keys() {
  static const std::vector<std::string> keys{"test", "cluster", "subject", "from", "until", "reason", "note"};
  return keys;
}

AcceptedDifference read_accepted_difference(const Record& record) {
  for (const char* const key : {"test", "reason", "from", "until"}) record.require(key);
  const AuditTest test = record.get("test", parse_audit_test).value_or(AuditTest::cards);
  if (test == AuditTest::coverage) record.refuse("test", "time without data goes under 'accepted_gaps'");
  return {.origin = record.origin(),
          .test = test,
          .cluster = record.symbol("cluster"),
          .subject = record.text("subject"),
          .when = record.dates(),
          .reason = record.text("reason")};
}

}  // namespace gpuacct
