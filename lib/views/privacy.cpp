#include "privacy.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// The texts of these notes name only clusters, nodes, products and times.
constexpr auto codes_without_payers = std::to_array<std::string_view>({"gap-tolerance-exceeded",
                                                                       "held-exceeds-capacity",
                                                                       "history-gap",
                                                                       "host-table-overruled",
                                                                       "hours-from-snapshots",
                                                                       "late-data",
                                                                       "no-capacity-history",
                                                                       "no-history",
                                                                       "no-rate",
                                                                       "product-from-host-table",
                                                                       "size-from-host-table",
                                                                       "stopped-time-not-billed",
                                                                       "unknown-alias",
                                                                       "unknown-card-count",
                                                                       "unknown-machine-size",
                                                                       "unknown-product",
                                                                       "unknown-unit-size",
                                                                       "usage-without-billing",
                                                                       "usage-without-nodes",
                                                                       "usage-without-partition",
                                                                       "usage-without-qos",
                                                                       "usage-without-state"});

bool is_in_domain(char c) {
  return is_letter(c) || is_digit(c) || static_cast<unsigned char>(c) >= 0x80 || c == '-' || c == '.';
}

}  // namespace

std::string without_mail_domains(std::string_view text) {
  std::string shown;
  for (std::size_t at = text.find('@'); at != std::string_view::npos; at = text.find('@')) {
    const std::string_view rest = text.substr(at + 1);
    std::string_view domain(rest.begin(), std::ranges::find_if_not(rest, is_in_domain));
    while (domain.ends_with('.')) domain.remove_suffix(1);
    // Slurm's `root@2025-03-31` and an image's `@sha256` are not addresses.
    const bool is_address = at > 0 && contains(domain, ".") && !is_digit(domain.back());
    shown += text.substr(0, at + 1);
    if (is_address) shown += "...";
    text.remove_prefix(at + 1 + (is_address ? domain.size() : 0));
  }
  return shown += text;
}

Table without_mail_domains(Table table) {
  for (std::vector<Cell>& row : table.rows) {
    for (Cell& cell : row) {
      if (const std::string* const text = cell.as<std::string>()) cell = without_mail_domains(*text);
    }
  }
  return table;
}

std::string public_text(const Notes::Entry& note) {
  // The note on an accepted difference quotes the operator's reason, which may name anyone.
  if (note.level == Notes::Level::note && note.code.starts_with("audit-")) {
    return fmt::format("{}: the audit's test '{}' has a remark or an accepted difference; 'gpuacct audit' shows it",
                       without_mail_domains(note.subject), after(note.code, "-"));
  }
  return without_mail_domains(note.text);
}

std::string public_text_of_month(const Notes::Entry& note) {
  // Without a subject, the note passes on an error, which may quote a table.
  if (!note.subject.empty() && std::ranges::count(codes_without_payers, note.code) > 0)
    return without_mail_domains(note.text);
  if (note.code == "accepted-gap")
    return without_mail_domains(note.subject) + ": its history has gaps that were accepted, and are not billed";
  if (note.code == "costs-failed")
    return "The costs cannot be worked out; 'gpuacct invoice' and 'gpuacct balance' say why.";
  if (note.code == "earlier-month-unknown")
    return "An earlier month is not fully collected or priced, so what is left of a credit or a budget is not known.";
  return fmt::format("{} ({}); 'gpuacct revenue', 'invoice' or 'balance' gives the details.",
                     note.level == Notes::Level::note ? "There is a note on this month" : "Something is in doubt",
                     note.code);
}

}  // namespace gpuacct
