#include "gpuacct/ledger/events.h"

#include <array>

#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"
#include "gpuacct/ledger/checked_table.h"

namespace gpuacct {
namespace {

constexpr std::array<std::string_view, 4> action_names{"close", "reopen", "adjust", "retract"};

const CheckedTable& event_table() {
  static const CheckedTable events("events", "action, at, user, reason, month, batch");
  return events;
}

}  // namespace

LedgerEvent::Action parse_action(std::string_view name) {
  return named<LedgerEvent::Action>(action_names, name, "a kind of ledger event");
}

std::int64_t record_event(Ledger& ledger, const LedgerEvent& event) {
  return event_table().add(ledger, Row() << action_names.at(static_cast<std::size_t>(event.action)) << event.by.at
                                         << event.by.user << event.by.reason << event.month
                                         << (event.batch != 0 ? std::optional(event.batch) : std::nullopt));
}

std::int64_t last_event(Ledger& ledger) { return event_table().size(ledger); }

std::vector<LedgerEvent> read_events(Ledger& ledger, std::size_t known) {
  std::vector<LedgerEvent> events;
  event_table().each(ledger, known, [&](std::int64_t id, RowReader row) {
    LedgerEvent& event = events.emplace_back();
    event.action = parse_action(row.text());
    event.by.at = row.instant();
    event.by.user = row.text();
    event.by.reason = row.text();
    event.month = row.text();
    event.batch = row.optional_integer().value_or(0);
    event.id = id;
  });
  return events;
}

}  // namespace gpuacct
