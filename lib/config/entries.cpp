#include "entries.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// A spreadsheet's last row is no entry.
void refuse_totals(const Record& record, std::string_view key) {
  const std::string text = replace_all(lower(record.text(key)), ":", "");
  if (text == "total" || text == "totals" || text == "subtotal" || text == "grand total" || text == "sum")
    record.refuse(key, quote(record.text(key)) + " looks like a row of totals; remove the row");
}

/// What people write in a cell for "no limit", which as a name would match nothing.
void refuse_placeholder(const Record& record, std::string_view key, std::string_view text) {
  const bool is_mark = text.find_first_not_of("-_") == std::string_view::npos || lower(text) == "n/a";
  // A partition may really be called all, and a glob is no partition's name.
  const bool is_word = key == "nodes" ? lower(text) == "all" || lower(text) == "none" : text == "*";
  if (!text.empty() && (is_mark || is_word))
    record.refuse(key, quote(text) + " would match nothing; leave it empty for an entry that applies to all");
}

/// `1,803` without quotes is two cells, and the second lands in the next column.
void refuse_spilt_decimals(const Record& record, std::string_view key) {
  if (!lower(record.sheet().file).ends_with(".csv") || !all_digits(record.text(key))) return;
  for (const std::string_view next : {"note", "item"}) {
    const std::string rest = record.text(next);
    // A longer item is more likely an article's number.
    if (!all_digits(rest) || record.find(next) != std::next(record.find(key)) || (next == "item" && rest.size() > 3))
      continue;
    record.refuse(key, fmt::format("{0} with the {2} {1} may be {0},{1} cut at its comma; write {0}.{1}, or else {0}.0",
                                   record.text(key), rest, next));
  }
}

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

void check_currency(std::string_view text, std::string_view written, const std::string& currency) {
  static const std::multimap<std::string_view, std::string_view> signs{
      {"\u20ac", "EUR"}, {"\u00a3", "GBP"}, {"\u00a5", "JPY"}, {"\u00a5", "CNY"}, {"\u20b9", "INR"}, {"US$", "USD"},
      {"R$", "BRL"},     {"$", "MXN"},      {"kr", "SEK"},     {"kr", "NOK"},     {"kr", "DKK"}};
  const auto is_sign = [&](const auto& sign) { return sign.first == written && sign.second == currency; };
  const bool is_dollar = written == "$" && currency.ends_with('D');
  if (written.empty() || upper(written) == currency || is_dollar || std::ranges::any_of(signs, is_sign)) return;
  const bool is_code = written.size() == 3 && std::ranges::all_of(written, is_letter);
  if (!is_code && !signs.contains(written)) fail("{} is not a number; expected one such as 2.078", quote(text));
  fail("{} is not the configured currency, {}; write a plain number, or set 'currency'", quote(written), currency);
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

Fraction read_discount(std::string_view text, const Spelling& spelling) {
  std::string_view number = text;
  const bool percent = strip_suffix(number, "%");
  const Fraction value = spelling.number(trim(number));
  if (!percent && value >= 1 && value < 2)
    fail("{} could be {}% or {}%; write it with a percent sign", quote(text), text, (value * 100).decimal(6));
  const Fraction part = percent || value > 1 ? value / 100 : value;
  if (part < 0 || part > 1 || part.rounded(8) != part)
    fail("{} is not between 0% and 100%, to six decimals", quote(text));
  return part;
}

std::string read_hosts_pattern(const Record& record, std::string_view key) {
  std::string pattern = join(record.texts(key), ",");
  try {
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

const std::vector<std::string>& rate_keys() {
  static const std::vector<std::string> keys{"rate",      "item",    "product",  "gpus", "cpus",  "memory", "profile",
                                             "partition", "cluster", "platform", "from", "until", "note"};
  return keys;
}

Rate read_rate(const Record& record, const std::string& currency, Notes& notes) {
  record.require("rate");
  refuse_totals(record, "product");
  refuse_spilt_decimals(record, "rate");
  refuse_placeholder(record, "partition", record.text("partition"));
  if (contains(record.text("partition"), ",")) record.refuse("partition", "it takes one name; write a rate for each");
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

const std::vector<std::string>& project_keys() {
  static const std::vector<std::string> keys{"project",  "pi",      "institution", "cost_code", "billable",
                                             "discount", "cluster", "from",        "until",     "note"};
  return keys;
}

ProjectEntry read_project(const Record& record) {
  record.require("project");
  refuse_spilt_decimals(record, "discount");
  const Spelling& spelling = record.sheet().spelling;
  const auto billable = record.flag("billable");
  const auto discount = record.get("discount", [&](std::string_view text) { return read_discount(text, spelling); });
  const std::string written = record.text("discount");
  const auto bare = discount && !written.ends_with('%') ? std::optional(spelling.number(written)) : std::nullopt;
  return {.origin = record.origin(),
          .project = record.symbol("project"),
          .cluster = record.symbol("cluster"),
          .when = record.dates(),
          .payer = {record.symbol("pi"), record.symbol("institution"), record.symbol("cost_code")},
          .billable = billable,
          .discount = discount,
          .bare_discount = bare};
}

}  // namespace gpuacct
