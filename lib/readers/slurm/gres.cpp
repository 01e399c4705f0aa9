#include "gres.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

bool is_nothing(std::string_view text) { return text.empty() || text == "(null)" || text == "N/A" || text == "n/a"; }

/// A number with K, M, G, T or P for powers of 1024. A number without a suffix is multiplied by `bare`.
std::optional<Fraction> parse_amount(std::string_view text, std::int64_t bare = 1) {
  const std::size_t power = text.empty() ? std::string::npos : std::string_view("KMGTP").find(text.back());
  if (power != std::string::npos) text.remove_suffix(1);
  const auto number = text.find_first_not_of("0123456789.") == std::string::npos && text.size() < 20
                          ? Fraction::parse(text)
                          : std::nullopt;
  if (!number) return std::nullopt;
  return *number * (power == std::string::npos ? bare : std::int64_t{1} << (10 * (power + 1)));
}

std::int64_t to_count(std::string_view text) {
  const auto amount = parse_amount(text);
  return parse_count(amount ? amount->decimal(6) : text);
}

/// `3/4,0/4`: used of total for each GPU, where `-` marks one that was given out whole.
std::int64_t gpus_in_use(std::string_view note) {
  return std::ranges::count_if(split(note, ','), [](std::string_view gpu) { return to_integer(before(gpu, "/")) > 0; });
}

std::optional<GresItem> parse_item(std::string_view text) {
  if (!strip_prefix(text, "gres/")) strip_prefix(text, "gres:");
  if (std::ranges::count(text, '(') != std::ranges::count(text, ')') || text.ends_with(':') || text.empty()) {
    fail("it is cut short; ask for the column without a width");
  }
  std::string_view note;
  if (text.ends_with(')') && !text.ends_with(":(null)")) {
    note = before(text.substr(text.rfind('(') + 1), ")");
    text = text.substr(0, text.rfind('('));
  }
  const std::string colons = replace_all(text, "=", ":");
  auto fields = split(colons, ':');
  std::erase(fields, "no_consume");
  if (fields.empty() || !unit_of(fields.front(), "")) return std::nullopt;
  const bool has_count =
      fields.size() > 2 || (fields.size() == 2 && (parse_amount(fields.back()) || fields.back().starts_with('-')));
  if (fields.size() > 3) fail("expected name:type:count");
  const std::string_view type = fields.size() - (has_count ? 1 : 0) == 2 ? fields[1] : "";
  GresItem item{.unit = unit_of(fields.front(), type).value_or(Unit()),
                .count = has_count ? to_count(fields.back()) : 1,
                .indexed = note.starts_with("IDX:")};
  if (item.indexed) item.touched = item.count;
  if (!item.indexed && contains(note, "/")) item.touched = gpus_in_use(note);
  return item;
}

void add_item(std::vector<GresItem>& items, const GresItem& item) {
  const auto same = std::ranges::find_if(items, [&](const GresItem& other) {
    return other.unit.resource == item.unit.resource && other.unit.type == item.unit.type;
  });
  if (same == items.end()) return items.push_back(item);
  same->count += item.count;
  if (item.touched) same->touched = same->touched.value_or(0) + *item.touched;
}

}  // namespace

std::optional<Unit> unit_of(std::string_view name, std::string_view type) {
  if (name != "gpu" && name != "shard" && name != "mps") return std::nullopt;
  if (type == "(null)") type = "";
  const MigName parts = split_mig(type);
  // Slurm gives a GPU to one job at a time. But each site names its own types, so a type without a MIG profile may
  // still be a slice.
  Unit unit{.resource = Symbol(name),
            .type = Symbol(lower(type)),
            .product = Symbol(parts.rest),
            .cut = {.mig = parts.profile, .mig_stated = !parts.profile.empty(), .sharing_stated = true},
            .overlay = name != "gpu"};
  if (unit.overlay) unit.cut.share(name == "shard" ? Sharing::shard : Sharing::mps, 0);
  return unit;
}

std::vector<GresItem> parse_gres(std::string_view list) {
  std::vector<GresItem> items;
  if (is_nothing(list)) return items;
  try {
    for (const std::string_view text : split_outside(list, ',', '(', ')')) {
      if (const auto item = parse_item(text)) add_item(items, *item);
    }
  } catch (const Error& error) {
    throw error.within("GRES " + quote(list));
  }
  return items;
}

std::vector<Claim> to_claims(const std::vector<GresItem>& items) {
  std::vector<Claim> claims;
  for (const GresItem& item : items) {
    if (item.count > 0) claims.push_back({item.unit, item.count});
  }
  return claims;
}

Fraction parse_tres_amount(std::string_view key, std::string_view value) {
  const auto amount = parse_amount(value, key == "mem" ? mebibyte : 1);
  if (!amount) fail("{} is not an amount of {}", quote(value), key);
  return *amount;
}

Tres Tres::parse(std::string_view list) {
  Tres tres;
  if (is_nothing(list)) return tres;
  try {
    for (const std::string_view entry : split(list, ',')) {
      if (after(entry, "=").empty()) fail("it is cut short, or is not a list of key=value");
      tres.add(before(entry, "="), after(entry, "="));
    }
  } catch (const Error& error) {
    throw error.within("TRES " + quote(list));
  }
  return tres;
}

void Tres::add(std::string_view key, std::string_view value) {
  if (key == "cpu" || key == "mem") {
    (key == "cpu" ? cpus_ : memory_) = parse_tres_amount(key, value);
  } else if (key == "billing") {
    billing_ = Fraction::parse(value);
  } else if (strip_prefix(key, "gres/")) {
    if (const auto unit = unit_of(before(key, ":"), after(key, ":"))) add_item(items_, {*unit, to_count(value)});
  }
}

bool Tres::tracks(const Unit& unit) const {
  return std::ranges::any_of(items_, [&](const GresItem& item) { return item.unit.is_met_by(unit); });
}

bool Tres::tracks_exactly(const Unit& unit) const {
  return std::ranges::any_of(
      items_, [&](const GresItem& item) { return item.unit.is_met_by(unit) && !item.unit.type.empty(); });
}

std::vector<Claim> Tres::claims() const {
  std::vector<GresItem> items = items_;
  for (GresItem& total : items) {
    for (const GresItem& typed : items_) {
      if (total.unit.type.empty() && !typed.unit.type.empty() && typed.unit.resource == total.unit.resource)
        total.count -= typed.count;
    }
  }
  return to_claims(items);
}

}  // namespace gpuacct::slurm
