#include "app/month_keeper.h"

#include <algorithm>

#include "app/ledger.h"
#include "app/poller.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

constexpr std::chrono::minutes month_lasts(10);
/// A month that no reader has asked for in this time is no longer kept.
constexpr std::chrono::minutes interest_lasts(5);
constexpr std::size_t most_months_kept = 12;
/// How many requests may wait for a month at once. The server has few threads, and /healthz needs one.
constexpr int most_waiting = 4;

std::size_t hash_of_settings(const Context& context, const Overview& present) {
  std::string all;
  for (const auto& [path, text] : context.config.contents) all += text;
  for (const Stock& stock : present.stocks)
    all += stock.cluster->name.str() + stock.node->name.str() + product_name(stock.product) + figure(stock.counts.gpus);
  return std::hash<std::string>()(all);
}

}  // namespace

std::shared_ptr<const MonthReport> read_month(Context context, Interval month, const Overview& present) {
  auto report = std::make_shared<MonthReport>();
  report->month = month;
  report->made = context.clock();
  if (!file_exists(ledger_path(context))) {
    report->missing = "there is no ledger; 'gpuacct collect' makes one";
    return report;
  }
  try {
    Ledger& ledger = open_ledger(context);
    const Transaction one_state(ledger, Transaction::Kind::read);
    *report = report_on_month(ledger, context.config,
                              {month, report->made, context.filter, present.clusters, context.args.has("costs")});
  } catch (const EmptyLedger&) {
    report->missing = "the ledger is empty; 'gpuacct collect' fills it";
  } catch (const std::exception& error) {
    // The error may quote the payers' tables, so only the log gets it.
    report->missing = "the ledger or the configuration has a fault; 'gpuacct revenue' says which";
    report->notes.warn({"month-failed"}, "{}", error.what());
  }
  return report;
}

MonthKeeper::MonthKeeper() : worker_([this] { work(); }) {}

MonthKeeper::~MonthKeeper() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  wanted_.notify_one();
  worker_.join();
}

void MonthKeeper::follow(std::shared_ptr<const Context> context, std::shared_ptr<const Overview> present,
                         Interval usual) {
  const std::size_t settings = hash_of_settings(*context, *present);
  const std::scoped_lock lock(mutex_);
  context_ = std::move(context);
  present_ = std::move(present);
  settings_ = settings;
  usual_ = usual;
  has_news_ = true;
  wanted_.notify_one();
}

std::shared_ptr<const MonthReport> MonthKeeper::get(Interval month, std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  entries_[month].asked = Clock::now();
  const auto worth = [this](const auto& entry) { return std::pair(entry.first == usual_, entry.second.asked); };
  if (entries_.size() > most_months_kept) entries_.erase(std::ranges::min_element(entries_, {}, worth));
  const auto report = [&] { return entries_.contains(month) ? entries_.at(month).report : nullptr; };
  if (report() != nullptr) return report();
  has_news_ = true;
  wanted_.notify_one();
  if (waiting_ == most_waiting) return nullptr;
  ++waiting_;
  made_.wait_for(lock, patience, [&] { return report() != nullptr; });
  --waiting_;
  return report();
}

std::optional<Interval> MonthKeeper::most_urgent(const Basis& basis) const {
  const Clock::time_point now = Clock::now();
  const auto is_due = [&](const Entry& entry) {
    return !entry.report || now >= entry.expires || (now >= entry.not_before && entry.basis != basis);
  };
  // The usual month goes first. Then come those that a reader is waiting for, and of those the latest.
  if (entries_.contains(usual_) && is_due(entries_.at(usual_))) return usual_;
  std::optional<std::pair<bool, Interval>> due;
  for (const auto& [month, entry] : entries_) {
    if (is_due(entry)) due = std::max(due, std::optional(std::pair(!entry.report, month)));
  }
  return due ? std::optional(due->second) : std::nullopt;
}

void MonthKeeper::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wanted_.wait(lock, [this] { return is_ending_ || (has_news_ && context_); });
    if (is_ending_) return;
    has_news_ = false;
    const auto context = context_;
    const auto present = present_;
    Basis basis{settings_, std::nullopt};
    lock.unlock();
    basis.ledger = stamp_of_file(ledger_path(*context));
    lock.lock();
    const Clock::time_point began = Clock::now();
    const Clock::time_point forgotten = began - interest_lasts - std::chrono::seconds(2 * interval_of(*context, 0));
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.asked < forgotten; });
    const std::optional<Interval> month = most_urgent(basis);
    if (!month) continue;
    lock.unlock();
    const std::shared_ptr<const MonthReport> report = read_month(*context, *month, *present);
    lock.lock();
    const Clock::time_point now = Clock::now();
    has_news_ = true;
    if (!entries_.contains(*month)) continue;
    Entry& entry = entries_.at(*month);
    // After a failure try again soon, since the ledger may only have been locked.
    const Clock::duration lasts = report->missing.empty() ? Clock::duration(month_lasts) : std::chrono::minutes(1);
    entry = {report, basis, entry.asked, now + 3 * (now - began), now + lasts};
    made_.notify_all();
  }
}

}  // namespace gpuacct::cmd
