#include "privacy.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/views/page.h"

namespace gpuacct {
namespace {

/// Anything shorter would be found in every sentence, and tells nobody anything.
constexpr std::size_t shortest_secret = 3;

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || static_cast<unsigned char>(c) >= 0x80; }
bool is_in_name(char c) { return is_in_word(c) || c == '-' || c == '_'; }
bool is_in_domain(char c) { return is_in_word(c) || c == '-' || c == '.'; }

std::string_view run_from(std::string_view text, std::size_t at, bool (*belongs)(char)) {
  std::size_t end = at;
  while (end < text.size() && belongs(text[end])) ++end;
  return text.substr(at, end - at);
}

/// Slurm's `root@2025-03-31` and an image's `@sha256` are no addresses.
std::string without_domains(std::string_view text) {
  std::string shown;
  for (std::size_t at = text.find('@'); at != std::string_view::npos; at = text.find('@')) {
    std::string_view domain = run_from(text, at + 1, is_in_domain);
    while (domain.ends_with('.')) domain.remove_suffix(1);
    const bool is_address = at > 0 && contains(domain, ".") && !is_digit(domain.back());
    shown += text.substr(0, at + 1);
    if (is_address) shown += "...";
    text.remove_prefix(at + 1 + (is_address ? domain.size() : 0));
  }
  return shown += text;
}

}  // namespace

std::vector<Symbol> payer_names_in(const Config& config) {
  std::vector<Symbol> names;
  const auto add = [&](const Payer& payer, const std::vector<std::string>& emails) {
    names.insert(names.end(), {payer.pi, payer.cost_code});
    for (const std::string& address : emails) names.emplace_back(address);
  };
  for (const ProjectEntry& entry : config.terms.projects.entries()) add(entry.payer, entry.emails);
  for (const Credit& credit : config.accounts.credits) add(credit.holders.payer, credit.emails);
  for (const Budget& budget : config.accounts.budgets) add(budget.holders.payer, {});
  for (const Allocation& allocation : config.allocations)
    names.insert(names.end(), {allocation.pi, allocation.cost_code});
  return names;
}

Privacy::Privacy(const std::vector<Symbol>& payer_names, const Overview& overview,
                 const std::vector<const MonthReport*>& months) {
  std::set<Symbol> secrets(payer_names.begin(), payer_names.end());
  std::set<Symbol> shown;
  for (const Cluster& cluster : overview.clusters) {
    shown.insert(cluster.name);
    for (const Holding& holding : cluster.snapshot.holdings) shown.insert(holding.project);
    for (const Allocation& allocation : cluster.snapshot.allocations)
      secrets.insert({allocation.pi, allocation.cost_code});
  }
  for (const MonthReport* report : months) {
    if (report == nullptr) continue;
    for (const Payer& payer : report->payers) secrets.insert({payer.pi, payer.cost_code});
  }
  for (const Symbol secret : secrets) hide(secret);
  for (const Symbol name : shown) public_names_.insert(lower(name.str()));
}

void Privacy::hide(Symbol secret) {
  std::string folded = lower(secret.str());
  folded.erase(folded.begin(), std::ranges::find_if(folded, is_in_word));
  if (folded.size() >= shortest_secret) by_first_word_[std::string(run_from(folded, 0, is_in_word))].push_back(folded);
}

std::size_t Privacy::secret_at(std::string_view folded, std::size_t at) const {
  const auto alike = by_first_word_.find(std::string(run_from(folded, at, is_in_word)));
  if (alike == by_first_word_.end()) return 0;
  std::size_t longest = 0;
  for (const std::string& secret : alike->second) {
    const std::size_t end = at + secret.size();
    if (folded.substr(at).starts_with(secret) && (end == folded.size() || !is_in_word(folded[end])))
      longest = std::max(longest, secret.size());
  }
  // The project smith-lab is on the page anyway, and a command that names it has to work.
  std::size_t start = at;
  while (start > 0 && is_in_name(folded[start - 1])) --start;
  const std::string_view around = run_from(folded, start, is_in_name);
  return at + longest <= start + around.size() && public_names_.contains(around) ? 0 : longest;
}

std::string Privacy::text(std::string_view text) const {
  if (by_first_word_.empty()) return without_domains(text);
  const std::string folded = lower(text);
  std::string shown;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t word = run_from(text, at, is_in_word).size();
    const std::size_t secret = word > 0 ? secret_at(folded, at) : 0;
    const std::size_t length = std::max({secret, word, std::size_t{1}});
    shown += secret > 0 ? "(hidden)" : text.substr(at, length);
    at += length;
  }
  return without_domains(shown);
}

std::string Privacy::name(std::string_view name) { return without_domains(name); }

Table Privacy::table(Table table) const {
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const auto kept = {"cluster", "project", "node", "product", "model", "source", "currency", "adjusts"};
    const bool is_name = std::ranges::count(kept, table.columns[column].name) > 0;
    for (std::vector<Cell>& row : table.rows) {
      if (const std::string* const value = row[column].as<std::string>())
        row[column] = is_name ? name(*value) : text(*value);
    }
  }
  return table;
}

}  // namespace gpuacct
