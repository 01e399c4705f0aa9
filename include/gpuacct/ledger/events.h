#pragma once

#include <string>
#include <vector>

#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/batch.h"

namespace gpuacct {

/// Who does something to the ledger, when and why.
struct Signature {
  Instant at;
  std::string user;
  std::string reason;
};

struct LedgerEvent {
  enum class Action : std::uint8_t { close, reopen, adjust, retract };

  Action action = Action::close;
  Signature by;
  std::string month;  ///< For all but a retraction.
  BatchId batch = 0;  ///< For a retraction.
  std::int64_t id = 0;
};

LedgerEvent::Action parse_action(std::string_view name);

/// Returns the event's id, which is greater than all earlier ones.
std::int64_t record_event(Ledger& ledger, const LedgerEvent& event);

/// The id of the latest event; 0 if there is none.
std::int64_t last_event(Ledger& ledger);

/// The events after the first `known`, in order.
std::vector<LedgerEvent> read_events(Ledger& ledger, std::size_t known = 0);

/// A past state of a ledger, given by its last batch and its last retraction. The default is the present state.
struct LedgerMark {
  BatchId batch = INT64_MAX;
  std::int64_t event = INT64_MAX;

  friend auto operator<=>(const LedgerMark&, const LedgerMark&) = default;
};

}  // namespace gpuacct
