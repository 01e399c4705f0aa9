#include "gpuacct/watch/watcher.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>

#include "delivery.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using nlohmann::json;

constexpr std::size_t most_unsent = 1000;

/// What the ledger remembers for one destination, as arrays of JSON objects: under `watch/DESTINATION/RULE` the
/// standing of each subject, and under `watch/DESTINATION` the events to be sent.
class Memory {
 public:
  Memory(Ledger* ledger, const Destination& destination) : ledger_(ledger) {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a: the same in every run, and it keeps a URL out of the ledger.
    for (const char c : destination.hook.value + join(destination.command, "\n"))
      hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    prefix_ = fmt::format("watch/{}-{:x}", kind_name(destination), hash);
  }

  Standings standings(const std::string& rule) {
    Standings all;
    for (const json& row : recall(prefix_ + "/" + rule)) {
      const json& since = row.at("other_since");
      all[{row.at("cluster"), row.at("subject")}] = {row.at("holds"),
                                                     since.is_null() ? std::nullopt : std::optional(Instant{since})};
    }
    return all;
  }

  void keep(const std::string& rule, const Standings& all) {
    json rows = json::array();
    for (const auto& [subject, standing] : all) {
      const json since = standing.other_since ? json(standing.other_since->epoch) : json();
      rows.push_back(json::object({{"cluster", subject.first},
                                   {"subject", subject.second},
                                   {"holds", standing.holds},
                                   {"other_since", since}}));
    }
    changes_[prefix_ + "/" + rule] = rows.dump();
  }

  std::vector<Event> unsent() {
    std::vector<Event> events;
    for (const json& row : recall(prefix_))
      events.push_back({Instant{row.at("at")}, row.at("rule"), row.at("started"), row.at("cluster"), row.at("subject"),
                        row.at("text")});
    return events;
  }

  void keep(const std::vector<Event>& events) {
    json rows = json::array();
    for (const Event& e : events)
      rows.push_back(json::object({{"at", e.at.epoch},
                                   {"rule", e.rule},
                                   {"started", e.started},
                                   {"cluster", e.cluster},
                                   {"subject", e.subject},
                                   {"text", e.text}}));
    changes_[prefix_] = rows.dump();
  }

  /// A round in which nothing changed writes nothing.
  void save() {
    for (const auto& [key, value] : changes_) {
      if (ledger_->recall(key) != value) ledger_->remember(key, value);
    }
  }

 private:
  json recall(const std::string& key) {
    const std::string text = changes_.contains(key) ? changes_.at(key) : ledger_ != nullptr ? ledger_->recall(key) : "";
    return text.empty() ? json::array() : json::parse(text);
  }

  Ledger* ledger_;
  std::string prefix_;
  std::map<std::string, std::string> changes_;
};

/// Adds the new events to those that are still to be sent.
void gather(const Watch& watch, const Overview& overview, const Terms& terms, Memory& memory, Notes& notes) {
  std::vector<Event> events = memory.unsent();
  for (const WatchRule& rule : watch.rules) {
    const std::string name = rule.kind == WatchRule::Kind::source_down
                                 ? describe(rule)
                                 : fmt::format("{}/{}/{}", describe(rule), rule.lasting, describe(watch.scope));
    Standings standings = memory.standings(name);
    RuleStates verdicts = judge(rule, overview, terms, notes);
    judge_budgets(rule, watch.budgets, verdicts);
    std::ranges::move(advance(rule, verdicts, overview.at, standings), std::back_inserter(events));
    memory.keep(name, standings);
  }
  if (events.size() > most_unsent) {
    notes.warn({"events-dropped"}, "more than {} events are waiting to be sent, so the oldest are dropped",
               most_unsent);
    events.erase(events.begin(), events.end() - most_unsent);
  }
  memory.keep(events);
}

}  // namespace

void run_watch(const Watch& watch, const Overview& overview, const Terms& terms, Ledger& ledger, Notes& notes) {
  for (const Destination& destination : watch.destinations) {
    Memory memory(&ledger, destination);
    // The lock lasts through the delivery, so two runs at once cannot both send the message.
    Transaction round(ledger, Transaction::Kind::write);
    gather(watch, overview, terms, memory, notes);
    try {
      if (const std::vector<Event> events = memory.unsent(); !events.empty())
        deliver(destination, compose(destination, events, overview.at));
      memory.keep({});
    } catch (const Error& error) {
      notes.incomplete({"delivery-failed", kind_name(destination)}, "{}: {}; the message is kept for the next run",
                       kind_name(destination), error.what());
    }
    memory.save();
    round.commit();
  }
}

std::string rehearse_watch(const Watch& watch, const Overview& overview, const Terms& terms, Ledger* ledger,
                           Notes& notes) {
  std::string text;
  for (const Destination& destination : watch.destinations) {
    Memory memory(ledger, destination);
    gather(watch, overview, terms, memory, notes);
    const std::vector<Event> events = memory.unsent();
    text += events.empty()
                ? fmt::format("Nothing for {}.\n", kind_name(destination))
                : fmt::format("To {}:\n{}", kind_name(destination), compose(destination, events, overview.at));
  }
  return text;
}

}  // namespace gpuacct
