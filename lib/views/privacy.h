#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpuacct/books/month_report.h"
#include "gpuacct/checks/overview.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// Takes PIs, mail addresses and cost codes out of what the dashboard publishes. No field of a payer is ever shown;
/// this is for the places where one turns up all the same, such as a note, a job's name or a user's.
class Privacy {
 public:
  /// It hides `payer_names`, and those that the overview and the months have. A month may be null.
  Privacy(const std::vector<Symbol>& payer_names, const Overview& overview,
          const std::vector<const MonthReport*>& months);

  /// A payer's name becomes `(hidden)`, in any letter case, and any other mail address loses its domain.
  [[nodiscard]] std::string text(std::string_view text) const;
  /// For a project or a cluster, which the page cannot do without. It keeps its name unless that is a mail address.
  static std::string name(std::string_view name);
  [[nodiscard]] Table table(Table table) const;

 private:
  void hide(Symbol secret);
  /// The length of the secret that begins there; 0 if none does. `folded` is in lower case.
  [[nodiscard]] std::size_t secret_at(std::string_view folded, std::size_t at) const;

  std::unordered_map<std::string, std::vector<std::string>> by_first_word_;  ///< In lower case.
  std::set<std::string, std::less<>> public_names_;                          ///< Likewise.
};

}  // namespace gpuacct
