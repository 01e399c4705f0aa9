#include "gpuacct/accounts/name_index.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::array<Symbol Payer::*, 4> indexed_fields{nullptr, &Payer::pi, &Payer::institution, &Payer::cost_code};

}  // namespace

void NameIndex::add(Symbol project, const Payer& payer) {
  for (std::size_t field = 0; field < indexed_fields.size(); ++field) {
    const Symbol name = field == 0 ? project : payer.*indexed_fields.at(field);
    by_field_.at(field)[lower(name.str())].push_back(size_);
  }
  ++size_;
}

std::span<const std::size_t> NameIndex::named(Symbol name, Symbol Payer::* field) const {
  const auto& names =
      by_field_.at(static_cast<std::size_t>(std::ranges::find(indexed_fields, field) - indexed_fields.begin()));
  const auto found = names.find(lower(name.str()));
  return found == names.end() ? std::span<const std::size_t>() : found->second;
}

std::vector<std::size_t> NameIndex::candidates(const Holders& holders, Symbol holder) const {
  const Symbol each(Holders::each);
  std::vector<Symbol Payer::*> open_fields;
  std::optional<std::span<const std::size_t>> fewest;
  const auto narrow = [&](std::span<const std::size_t> some) {
    if (!fewest || some.size() < fewest->size()) fewest = some;
  };
  for (const auto field : std::span(indexed_fields).subspan(1)) {
    if (holders.payer.*field == each) open_fields.push_back(field);
    if (holders.payer.*field != each && !(holders.payer.*field).empty()) narrow(named(holders.payer.*field, field));
  }
  std::vector<std::size_t> found;
  const bool has_each_project = std::ranges::count(holders.projects, each) > 0;
  if (has_each_project) {
    open_fields.push_back(nullptr);
  } else if (!holders.projects.empty()) {
    for (const Symbol project : holders.projects) std::ranges::copy(named(project), std::back_inserter(found));
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    narrow(found);
  }
  // With one field open, a holder's name is that field's value.
  if (!holder.empty() && open_fields.size() == 1 && (!has_each_project || holders.projects.size() == 1))
    narrow(named(holder, open_fields.front()));
  if (fewest) return {fewest->begin(), fewest->end()};
  found.resize(size_);
  std::iota(found.begin(), found.end(), 0);
  return found;
}

}  // namespace gpuacct
