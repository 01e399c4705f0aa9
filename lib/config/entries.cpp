#include "entries.h"

#include <algorithm>
#include <map>
#include <utility>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// A name outside the catalogue is allowed, so a slip can only be pointed out.
catalogue::Name read_product(const Record& record, Notes& notes) {
  const std::string text = record.text("product");
  const catalogue::Name name = catalogue::read_name(text);
  if (!name.product) record.refuse("product", quote(text) + " names no GPU; expected a name such as A100-SXM4-40GB");
  if (const auto near = nearest(text, catalogue::model_names()); near && !catalogue::is_listed(*name.product)) {
    notes.warn("{}: {} is not in the catalogue and is kept as written; did you mean '{}'?", record.origin(),
               quote(text), *near);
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

void check_currency(std::string_view written, const std::string& currency) {
  static const std::multimap<std::string_view, std::string_view> signs{
      {"\u20ac", "EUR"}, {"\u00a3", "GBP"}, {"\u00a5", "JPY"}, {"\u00a5", "CNY"}, {"\u20b9", "INR"}, {"US$", "USD"},
      {"R$", "BRL"},     {"$", "MXN"},      {"kr", "SEK"},     {"kr", "NOK"},     {"kr", "DKK"}};
  const auto is_sign = [&](const auto& sign) { return sign.first == written && sign.second == currency; };
  const bool is_dollar = written == "$" && currency.ends_with('D');
  if (written.empty() || upper(written) == currency || is_dollar || std::ranges::any_of(signs, is_sign)) return;
  fail("{} is not the configured currency, {}; write a plain number, or set 'currency'", quote(written), currency);
}

Price read_price(std::string_view text, const Spelling& spelling, const std::string& currency) {
  std::string_view amount = text;
  const bool negative = strip_prefix(amount, "-");
  const std::string_view sign = take_currency(amount);
  const Fraction price = spelling.number(amount);
  if (negative || price < 0)
    fail("{} is negative; a rate is 0 or more, and a discount goes in 'projects'", quote(text));
  check_currency(sign, currency);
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

Fraction read_discount(std::string_view text, const Spelling& spelling) {
  std::string_view number = text;
  const bool percent = strip_suffix(number, "%");
  const Fraction value = spelling.number(trim(number));
  if (!percent && value == 1) fail("'1' could be 1% or 100%; write it with a percent sign");
  const Fraction part = percent || value > 1 ? value / 100 : value;
  if (part < 0 || part > 1 || part.rounded(8) != part)
    fail("{} is not between 0% and 100%, to six decimals", quote(text));
  return part;
}

std::string read_hosts_pattern(const Record& record, std::string_view key) {
  std::string pattern = join(record.texts(key), ",");
  try {
    HostIndex().add(pattern, 0);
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
  record.require("product");
  const catalogue::Name name = read_product(record, notes);
  HostEntry entry{.origin = record.origin(),
                  .match = read_hosts_pattern(record, "match"),
                  .product = name.product.value_or(Product()),
                  .gpus = record.count("gpus", 1),
                  .machine = record.symbol("machine"),
                  .cut = read_cut(record, name),
                  .cluster = record.symbol("cluster"),
                  .when = record.dates()};
  if (const auto replicas = record.count("replicas", 1); replicas > 1) {
    entry.cut.share(entry.cut.sharing == Sharing::none ? Sharing::replica : entry.cut.sharing, *replicas);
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
  const catalogue::Name name = read_product(record, notes);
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
  static const std::vector<std::string> keys{"billed", "from", "until", "note"};
  return keys;
}

Interval read_stopped(const Record& record) {
  record.require("billed");
  const Interval when = record.dates();
  return record.flag("billed").value_or(true) ? Interval{when.start, when.start} : when;
}

const std::vector<std::string>& rate_keys() {
  static const std::vector<std::string> keys{"rate",      "item",    "product",  "gpus", "cpus",  "memory", "profile",
                                             "partition", "cluster", "platform", "from", "until", "note"};
  return keys;
}

Rate read_rate(const Record& record, const std::string& currency, Notes& notes) {
  record.require("rate");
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
            .partition = record.symbol("partition"),
            .cluster = record.symbol("cluster"),
            .platform = record.get("platform", parse_platform),
            .when = record.dates()};
  if (rate.gpus == 0) {
    if (record.has("product") || record.has("profile")) record.refuse("gpus", "a rate for no GPUs cannot name one");
    if (!rate.cpus && !rate.memory)
      record.refuse("gpus", "a rate for no GPUs needs 'cpus' or 'memory' to size its unit");
    if (rate.item.empty()) rate.item = Symbol("CPU");
    return rate;
  }
  if (!record.has("product") && !record.has("profile")) {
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
  return {.origin = record.origin(),
          .when = record.dates(),
          .cluster = record.symbol("cluster"),
          .nodes = read_hosts_pattern(record, "nodes"),
          .reason = record.text("reason")};
}

const std::vector<std::string>& gap_keys() {
  static const std::vector<std::string> keys{"from", "until", "cluster", "reason"};
  return keys;
}

Outage read_accepted_gap(const Record& record) {
  record.require("reason");
  return read_outage(record);
}

const std::vector<std::string>& project_keys() {
  static const std::vector<std::string> keys{"project",  "pi",      "institution", "cost_code", "billable",
                                             "discount", "cluster", "from",        "until",     "note"};
  return keys;
}

ProjectEntry read_project(const Record& record) {
  record.require("project");
  const auto discount = [&](std::string_view text) { return read_discount(text, record.sheet().spelling); };
  return {.origin = record.origin(),
          .project = record.symbol("project"),
          .cluster = record.symbol("cluster"),
          .when = record.dates(),
          .payer = {record.symbol("pi"), record.symbol("institution"), record.symbol("cost_code")},
          .billable = record.flag("billable").value_or(true),
          .discount = record.get("discount", discount).value_or(0)};
}

}  // namespace gpuacct
