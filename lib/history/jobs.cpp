#include <algorithm>
#include <set>

#include "gpuacct/base/flat_map.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "repeats.h"
#include "steps.h"

namespace gpuacct::history {
namespace {

/// One report of one run of a job.
struct Copy : Run {
  const Report* report = nullptr;
  bool has_outcome = false;  ///< It was still running, and another report tells how it ended.

  [[nodiscard]] const Observation& by() const { return report->last(); }
  [[nodiscard]] bool has_ended() const { return facts.ending == Ending::known; }
  [[nodiscard]] bool is_cut_short() const { return usage.when.end == by().window.end; }
  [[nodiscard]] bool has_zone() const { return facts.zone_offset == RunFacts::no_zone; }
  [[nodiscard]] Instant wall_clock() const { return usage.when.start + facts.zone_offset * quarter_hour; }
};

/// The job's number, or a hash if its id is not a number. Consecutive numbers make `maybe_repeated` fast.
std::size_t number_of(const CompactText& job) {
  std::size_t number = 0;
  for (const char c : job.view()) {
    if (!is_digit(c)) return job.hash();
    number = 10 * number + static_cast<std::size_t>(c - '0');
  }
  return number;
}

bool may_share_nodes(const Usage& one, const Usage& other) {
  return one.nodes == other.nodes || one.nodes.empty() || other.nodes.empty() ||
         same_hosts(one.nodes.str(), other.nodes.str());
}

/// Unnamed clusters can each have a job with the same number. Those jobs differ in project, nodes and start.
bool is_same_run(const Usage& one, const Usage& other) {
  if (one.when.start == other.when.start) return true;
  return one.when.overlaps(other.when) && (one.project == other.project || may_share_nodes(one, other));
}

/// True if `one` is known to be the later report: by their dates, or because they were collected in different batches.
bool is_surely_after(const Copy& one, const Copy& other) {
  const Observation& later = one.by();
  const Observation& earlier = other.by();
  return later.order() > earlier.order() &&
         (later.earliest > earlier.observed || later.first_batch != earlier.first_batch);
}

/// True if two reports are of different runs, in whichever zone they are read.
bool differ_in_any_zone(const Copy& left, const Copy& right) {
  const RunFacts& one = left.facts;
  const RunFacts& other = right.facts;
  const bool both_have_states = left.has_ended() && right.has_ended() && !one.state.empty() && !other.state.empty();
  if (both_have_states && one.state != other.state) return true;
  if (one.waited == RunFacts::no_wait || other.waited == RunFacts::no_wait) return false;
  // A job that is requeued is submitted anew. The clocks may have changed while it waited.
  const Seconds apart = std::abs(Seconds{one.waited} - other.waited);
  return apart != 0 && apart != hour;
}

enum class Answer : std::uint8_t { no, yes, unknown };

/// Whether `copy`, whose times had no zone, is the same run as `better` read in the wrong zone. If it is not, the job
/// was requeued and ran twice.
Answer is_shifted(const Copy& copy, const Copy& better) {
  const Seconds shift = better.usage.when.start - copy.usage.when.start;
  if (shift % quarter_hour != 0 || std::abs(shift) > largest_shift || !may_share_nodes(copy.usage, better.usage))
    return Answer::no;
  if (!better.has_zone()) return copy.wall_clock() == better.wall_clock() ? Answer::yes : Answer::no;

  const bool both_ended = copy.has_ended() && better.has_ended();
  if (differ_in_any_zone(copy, better) || (both_ended && copy.usage.when.length() != better.usage.when.length()))
    return Answer::no;
  if (copy.facts.may_be_an_hour_later && shift == hour) return Answer::yes;
  const bool overlap = copy.usage.when.overlaps(better.usage.when);
  if (copy.facts.waited != RunFacts::no_wait && better.facts.waited != RunFacts::no_wait) {
    // If `copy` were a separate run, the output of `better` would list it too, since it covers that time.
    if (overlap || (both_ended && better.by().covers.overlap(copy.usage.when) > 0)) return Answer::yes;
    return both_ended ? Answer::unknown : Answer::no;
  }
  // Two runs that touch are pieces of one run, which sacct -T cut at the edge of its window.
  if (!both_ended || std::abs(shift) == copy.usage.when.length()) return Answer::no;
  return overlap || copy.facts.succeeded ? Answer::yes : Answer::unknown;
}

/// Merges all reports of one job number into the job's runs.
class Job {
 public:
  Job(std::span<Copy> copies, Past& past) : copies_(copies), past_(past) {}

  std::vector<Copy> runs() {
    correct_zones();
    // A report that the run has ended outranks a report that it is running, whenever each was collected.
    std::ranges::sort(copies_, std::greater(), [](const Copy& copy) {
      const Usage& usage = copy.usage;
      return std::tuple(copy.has_ended(), copy.by().order(), usage.when, usage.project, usage.nodes, usage.partition,
                        usage.user, *usage.request);
    });
    for (const Copy& copy : copies_) add(copy);
    return std::move(runs_);
  }

 private:
  /// True if the output that reported `copy` also lists `run`, with the same start.
  [[nodiscard]] bool is_listed_beside(const Copy& copy, const Copy& run) const {
    return std::ranges::any_of(copies_, [&](const Copy& other) {
      if (&other.by() != &copy.by() || other.usage.when.start != run.usage.when.start) return false;
      return other.has_zone() || run.has_zone() ? !differ_in_any_zone(other, run)
                                                : other.wall_clock() == run.wall_clock();
    });
  }

  /// Corrects the times of a run that was read in the wrong zone. They come from a report that had a zone, or else from
  /// the latest report.
  void correct_zones() {
    if (std::ranges::all_of(copies_, &Copy::has_zone)) return;
    std::ranges::sort(copies_, std::greater(), [](const Copy& copy) {
      // An output that was read in the wrong zone has a wrong date too, so sort by the order of collection.
      const Observation& by = copy.by();
      return std::tuple(copy.has_zone(), by.doubt.empty(), by.first_batch, by.order(), copy.usage.when);
    });
    // Each wall-clock start with each instant that it was read as.
    std::set<std::pair<Instant, Instant>> readings;
    for (const Copy& copy : copies_) {
      if (!copy.has_zone()) readings.emplace(copy.wall_clock(), copy.usage.when.start);
    }
    for (auto copy = copies_.begin(); copy != copies_.end(); ++copy) {
      for (auto better = copies_.begin(); better != copy && !copy->has_zone(); ++better) {
        const Instant start = copy->usage.when.start;
        if (better->has_zone() && better->usage.when.start == start) copy->facts.may_be_an_hour_later = false;
        if (is_listed_beside(*better, *copy) || is_listed_beside(*copy, *better)) continue;
        const Answer answer = is_shifted(*copy, *better);
        if (answer == Answer::no) continue;
        if (answer == Answer::unknown && !readings.contains({copy->wall_clock(), better->usage.when.start}))
          ask(OpenQuestion::Kind::repetition, *copy, copy->usage.when);
        const Seconds shift = better->usage.when.start - start;
        copy->usage.when = {start + shift, copy->usage.when.end + shift};
        copy->facts.zone_offset = better->facts.zone_offset;
        copy->facts.may_be_an_hour_later = better->facts.may_be_an_hour_later;
        break;
      }
    }
  }

  /// The time for which `better` takes the place of `copy`, a report of the same run.
  static Interval time_replaced(const Copy& better, const Copy& copy) {
    const bool is_later = is_surely_after(better, copy);
    Interval time = better.usage.when;
    if (better.has_ended() && !better.is_cut_short() && (is_later || !copy.has_ended())) time.end = distant_future;
    // If `better` differs only in starting later, it is the rest of the run, cut to the window that was asked for.
    const bool is_rest = better.by().window.start == time.start || better.usage.when.end == copy.usage.when.end;
    if (is_later && copy.has_ended() && !is_rest) time.start = distant_past;
    return time;
  }

  void check_agreement(const Copy& better, const Copy& copy) {
    if (!copy.has_ended() || is_surely_after(better, copy)) return;
    const Usage& one = better.usage;
    const Usage& other = copy.usage;
    // A job that is resized as it starts has a first run of no length.
    if (&better.by() == &copy.by() && other.when.empty()) return;
    const bool ends_differ = one.when.start == other.when.start && one.when.end != other.when.end &&
                             !(one.when.end < other.when.end ? better : copy).is_cut_short();
    const auto size = [](const Request& request) { return std::tie(request.cpus, request.memory, request.claims); };
    if (!ends_differ && one.project == other.project && size(*one.request) == size(*other.request)) return;
    Interval when = one.when;
    when.widen(other.when);
    ask(OpenQuestion::Kind::contradiction, copy, when);
  }

  /// Adds the parts of `copy` that no better report covers.
  void add(const Copy& copy) {
    IntervalSet replaced;
    bool is_known = false;
    Symbol project = copy.usage.project;
    std::optional<RunFacts> ended;
    for (Copy& better : runs_) {
      if (!is_same_run(better.usage, copy.usage)) continue;
      is_known = true;
      check_agreement(better, copy);
      replaced.add(time_replaced(better, copy));
      // A run has one project, whichever part of it the later report has.
      if (is_surely_after(better, copy)) project = better.usage.project;
      // An output need not have every column.
      for (const auto field : {&Usage::nodes, &Usage::partition, &Usage::user}) {
        if ((better.usage.*field).empty()) better.usage.*field = copy.usage.*field;
      }
      if (better.facts.qos.empty()) better.facts.qos = copy.facts.qos;
      if (better.facts.state.empty() && copy.has_ended()) {
        better.facts.state = copy.facts.state;
        better.facts.succeeded = copy.facts.succeeded;
      }
      if (better.has_ended()) ended = better.facts;
    }
    if (!is_known) return runs_.push_back(copy);
    for (const Interval part : replaced.outside(copy.usage.when)) {
      Copy& run = runs_.emplace_back(copy);
      run.usage.when = part;
      run.usage.project = project;
      if (part.end != copy.usage.when.end) run.facts.ending = Ending::clipped;
      // All of a run ends in one way, whichever part of it the later report has.
      if (ended) std::tie(run.facts.state, run.facts.succeeded) = std::tie(ended->state, ended->succeeded);
      if (ended && run.facts.ending == Ending::open) run.has_outcome = true;
    }
  }

  void ask(OpenQuestion::Kind kind, const Copy& copy, Interval when) {
    past_.questions.push_back({kind, copy.usage.workload.str(), when});
  }

  std::span<Copy> copies_;
  Past& past_;
  std::vector<Copy> runs_;
};

/// The request with the run's QOS and outcome added. A running job and a job that succeeded get the same request, so
/// that a job's normal end does not look like a change to a closed month.
const Request* treated(const Request* request, const RunFacts& facts, bool has_outcome) {
  const bool is_unbroken = facts.succeeded || (facts.ending == Ending::open && !has_outcome);
  Request own = *request;
  own.treatment = {Symbol(lower(facts.qos.str())), is_unbroken ? Symbol(Treatment::unbroken) : facts.state};
  return intern(std::move(own));
}

/// Caches `treated` for the runs of a list, many of which have the same request and facts.
class Treatments {
 public:
  explicit Treatments(const RunList& runs) : runs_(runs) {}

  const Request* of(std::size_t index) {
    if (runs_.kind(index) >= by_kind_.size()) by_kind_.resize(runs_.kind(index) + 1);
    const Request* const request = runs_.usage[index].request;
    return by_kind_[runs_.kind(index)].find_or(request, [&] { return treated(request, runs_.facts(index), false); });
  }

 private:
  const RunList& runs_;
  std::vector<FlatMap<const Request*, const Request*, PointerHash>> by_kind_;
};

/// Records the guesses and open questions about a run that counts. `others` are all the runs of its job.
void weigh(const Copy& run, std::span<const Copy> others, const Rules& rules, Past& past) {
  if (run.facts.may_be_an_hour_later) {
    past.guesses.push_back({Guess::Kind::later, run.usage});
    past.guesses.back().usage.request = treated(run.usage.request, run.facts, run.has_outcome);
  }
  const Instant end = run.usage.when.end;
  if (run.facts.ending != Ending::open || !is_missed(end, past, rules)) return;
  const auto goes_on = [&](const Copy& other) {
    return other.usage.when.contains(end) &&
           (other.usage.when.start < end || other.by().window.start == end || may_share_nodes(other.usage, run.usage));
  };
  if (std::ranges::none_of(others, goes_on))
    past.questions.push_back({OpenQuestion::Kind::end, run.usage.workload.str(), run.usage.when});
}

}  // namespace

void add_jobs(Reports reports, const Rules& rules, Past& past) {
  RunList all;
  std::vector<std::size_t> ends;
  for (const Report& report : reports) ends.push_back((ends.empty() ? 0 : ends.back()) + report.records.runs.size());
  if (reports.size() > 1) all.reserve(ends.back());
  for (Report& report : reports) {
    if (const BatchId batch = report.last().batch; batch != 0) {
      for (Usage& usage : report.records.runs.usage) usage.set_batch(batch);
    }
    all.take(report.records.runs);
  }
  const auto copy_at = [&](std::size_t index) {
    return Copy{all[index], &reports[static_cast<std::size_t>(std::ranges::upper_bound(ends, index) - ends.begin())]};
  };

  // Most jobs are reported once, and stay where they are.
  const std::vector<std::size_t> places =
      maybe_repeated(all.size(), 4, [&](std::size_t index) { return number_of(all.usage[index].workload); });
  std::vector<Copy> repeated;
  repeated.reserve(places.size());
  Treatments treatments(all);
  std::size_t kept = 0;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (repeated.size() < places.size() && places[repeated.size()] == index) {
      repeated.push_back(copy_at(index));
      continue;
    }
    if (const RunFacts facts = all.facts(index); facts.ending == Ending::open || facts.may_be_an_hour_later)
      weigh(copy_at(index), {}, rules, past);
    if (all.usage[index].when.empty()) continue;
    all.usage[index].request = treatments.of(index);
    if (kept++ != index) all.usage[kept - 1] = all.usage[index];
  }
  past.usage = all.release();
  past.usage.resize(kept);

  std::ranges::sort(repeated, {}, [](const Copy& copy) -> const CompactText& { return copy.usage.workload; });
  for (auto first = repeated.begin(); first != repeated.end();) {
    const auto last = std::find_if(first, repeated.end(),
                                   [&](const Copy& copy) { return copy.usage.workload != first->usage.workload; });
    const std::vector<Copy> runs = Job({first, last}, past).runs();
    for (const Copy& run : runs) {
      weigh(run, runs, rules, past);
      if (run.usage.when.empty()) continue;
      past.usage.emplace_back(run.usage).request = treated(run.usage.request, run.facts, run.has_outcome);
    }
    first = last;
  }
}

}  // namespace gpuacct::history
