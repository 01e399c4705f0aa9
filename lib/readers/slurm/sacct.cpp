#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>
#include <utility>

#include "clock.h"
#include "columns.h"
#include "gpuacct/base/flat_map.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gres.h"
#include "lines.h"
#include "outputs.h"
#include "row_order.h"
#include "runs.h"
#include "steps.h"
#include "strangers.h"

namespace gpuacct::slurm {
namespace {

/// Those that can show a job to have GPUs, and are not read for them.
std::vector<std::size_t> other_columns_of_gpus(const Columns& columns) {
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::string& heading = columns.heading(column);
    if (heading == "REQTRES" || heading == "REQGRES" || heading == "GRES" || contains(heading, "GPU"))
      found.push_back(column);
  }
  return found;
}

/// A count above 0, or a GRES or TRES list with a GPU in it.
bool shows_gpus(std::string_view text) {
  if (const auto count = Fraction::parse(text)) return *count > 0;
  return std::ranges::any_of(split(text, ','), [](std::string_view item) {
    strip_prefix(item, "gres/");
    return item.substr(0, item.find_first_of(":=")) == "gpu" && !item.ends_with(":0") && !item.ends_with("=0");
  });
}

struct Layout {
  explicit Layout(Columns all) : columns(std::move(all)) {}

  Columns columns;
  Columns::Index id = columns.find({"JobID"});
  Columns::Index raw_id = columns.find({"JobIDRaw"});
  Columns::Index cluster = columns.find({"Cluster"});
  Columns::Index user = columns.find({"User"});
  Columns::Index account = columns.find({"Account"});
  Columns::Index partition = columns.find({"Partition"});
  Columns::Index qos = columns.find({"QOS"});
  Columns::Index state = columns.find({"State"});
  Columns::Index submit = columns.find({"Submit"});
  Columns::Index start = columns.find({"Start"});
  Columns::Index end = columns.find({"End"});
  Columns::Index elapsed = columns.find({"ElapsedRaw", "Elapsed"});
  Columns::Index suspended = columns.find({"Suspended"});
  Columns::Index nodes = columns.find({"NodeList"});
  Columns::Index tres = columns.find({"AllocTRES"});
  Columns::Index most_used = columns.find({"TRESUsageInMax"});
  Columns::Index total_used = columns.find({"TRESUsageInTot"});
  Columns::Index gres = columns.find({"AllocGRES"});  ///< Up to 20.02; it has GPUs even where they are no TRES.
  std::vector<std::size_t> other_gpus = other_columns_of_gpus(columns);
  std::optional<std::pair<std::size_t, std::size_t>> names =
      columns.stretch_of({cluster, user, account, partition, qos, state});
};

/// What a row says in the columns that many rows have alike.
struct Names {
  Symbol cluster;
  Symbol user;
  Symbol account;
  Symbol partition;
  RunFacts facts;
  bool is_running = false;
};

/// What a job was allocated.
struct Allocation {
  const Request* request = nullptr;
  std::vector<Witness> strangers;
};

/// Reads the rows of one part of the output.
class RowReader {
 public:
  Clock clock;
  std::vector<std::pair<Symbol, Peak>> peaks;  ///< With their clusters.
  RowOrder order;
  bool saw_step = false;
  std::string_view last_job;
  /// The N of each row `N.0` that has no readings and does not follow job N. A data frame writes job N so.
  std::vector<std::string_view> strays;

  RowReader(const Layout& layout, const ReadOptions& options) : clock(options.zone()), at_(layout) {}

  Runs read_all(const TextFile& file, std::string_view part) {
    each_row(file, part, [&](std::string_view line) { read(line); });
    requests_ = {};
    names_ = {};
    return std::move(runs_);
  }

 private:
  void read(std::string_view line) {
    at_.columns.split(line, cells_);
    const std::string_view id = cell(cells_, at_.id ? at_.id : at_.raw_id);
    if (id.find('.') != std::string_view::npos) {
      saw_step = true;
      const std::size_t known = peaks.size();
      read_step(line, id);
      if (const auto job = before(id, "."); job != last_job && after(id, ".") == "0" && peaks.size() == known)
        strays.push_back(job);
      return;
    }
    last_job = id;
    if (at_.columns.has_dashes()) refuse_cut_cells(line);
    if (id.empty() || !is_digit(id.front()))
      fail("{} is not a job id; save the command's output again, unedited", quote(id));
    try {
      read_job();
    } catch (const Error& error) {
      throw error.within(fmt::format("job {}", id));
    }
  }

  void refuse_cut_cells(std::string_view line) const {
    for (const auto column : {at_.tres, at_.gres, at_.id, at_.raw_id, at_.account, at_.user, at_.partition, at_.cluster,
                              at_.nodes, at_.start, at_.end, at_.elapsed, at_.suspended}) {
      if (!column || !at_.columns.may_be_cut(line, cells_, *column)) continue;
      fail("sacct cut the {} cell {} to fit its column; use \"{}\"", at_.columns.heading(*column),
           quote(cells_[*column]), sacct_command);
    }
  }

  const Allocation& allocation_of(std::string_view tres) {
    return requests_.find_or(tres, [&] {
      const Request* const request = intern(Tres::parse(tres).request());
      return Allocation{request, strangers_in_tres(tres, "AllocTRES")};
    });
  }

  [[nodiscard]] Names read_names() const {
    const std::string_view state = cell(cells_, at_.state);
    Names names{.cluster = Symbol(cell(cells_, at_.cluster)),
                .user = Symbol(cell(cells_, at_.user)),
                .account = Symbol(cell(cells_, at_.account)),
                .partition = Symbol(cell(cells_, at_.partition)),
                .is_running = state == "RUNNING" || state == "SUSPENDED"};
    read_job_state(state, names.facts);
    // A name that was cut to fit its column is not known.
    if (!cell(cells_, at_.qos).ends_with('+')) names.facts.qos = Symbol(cell(cells_, at_.qos));
    return names;
  }

  /// Where those columns stand side by side, as the manual has them, one look-up does for all.
  Names names_of_row() {
    if (!at_.names) return read_names();
    const std::string_view first = cells_[at_.names->first];
    const std::string_view last = cells_[at_.names->second];
    if (first.empty() || last.empty()) return read_names();
    return names_.find_or(std::string_view(first.data(), last.data() + last.size()), [&] { return read_names(); });
  }

  /// For a job whose AllocTRES has no GPU. Returns what looks like one and is not counted.
  std::vector<Witness> look_beside_tres(JobRow& run) const {
    // Some releases print a GRES by the number that Slurm makes of its name.
    const std::string gres = replace_all(cell(cells_, at_.gres), "7696487:", "gpu:");
    std::vector<Witness> found = strangers_in_gres(gres, "AllocGRES");
    Request request = *run.usage.request;
    request.claims = to_claims(parse_gres(gres));
    if (!request.claims.empty()) {
      run.usage.request = intern(std::move(request));
      return found;
    }
    for (const std::size_t column : at_.other_gpus) {
      if (!shows_gpus(cells_[column])) continue;
      found.push_back({.subject = Symbol(at_.columns.heading(column)),
                       .source = Symbol("a column of sacct"),
                       .advice = Symbol("has GPUs for jobs whose AllocTRES has none, so they are not counted; check "
                                        "that AccountingStorageTRES had gres/gpu then")});
    }
    return found;
  }

  void add(JobRow& run, const Allocation& allocation) {
    if ((at_.gres || !at_.other_gpus.empty()) && run.usage.request->claims.empty()) {
      const std::vector<Witness> strangers = look_beside_tres(run);
      runs_.add(run);
      runs_.add_strangers(run, strangers);
    } else {
      runs_.add(run);
    }
    if (!allocation.strangers.empty()) runs_.add_strangers(run, allocation.strangers);
  }

  /// In the hour that repeats, the readings that fit the time that the job lasted are the right ones.
  void settle(const TimeZone::Candidates& start, const TimeZone::Candidates& end, JobRow& run) {
    run.start = start.earlier;
    run.end = end.earlier < run.start ? end.later : end.earlier;
    const bool ambiguous = start.earlier != start.later || end.earlier != end.later;
    runs_.guessed_hour = runs_.guessed_hour || (ambiguous && !run.lasted);
    if (!run.lasted) return;
    const auto miss = [&](Instant from, Instant until) { return std::abs(until - from - *run.lasted); };
    for (const Instant from : {start.earlier, start.later}) {
      for (const Instant until : {end.earlier, end.later}) {
        if (miss(from, until) < miss(run.start, *run.end)) std::tie(run.start, run.end) = std::pair(from, until);
      }
    }
    run.facts.may_be_an_hour_later = run.start != start.later && start.later - run.start == end.later - *run.end;
    const Seconds surplus = *run.end - run.start - *run.lasted;
    // With -T a suspension is not clipped to the window, and without its column it is not counted.
    const bool explained = at_.suspended ? parse_elapsed(cells_[*at_.suspended]) > 0 : surplus > 0;
    if (clock.used_zone() && std::abs(surplus) == hour && !explained) {
      fail(
          "in {} its Start and End are an hour off its Elapsed, so the output is from a zone whose clocks changed at "
          "another time; name it with --input-timezone",
          clock.zone().name());
    }
  }

  void read_job() {
    const std::string_view tres = cell(cells_, at_.tres);
    const std::string_view nodes = node_list(cell(cells_, at_.nodes));
    auto start = clock.read(cell(cells_, at_.start));
    const auto shown = clock.last_shown();
    if (!start && !tres.empty() && !cell(cells_, at_.start).empty()) return refuse_if_elapsed();
    if (!start || tres.empty()) return refuse_if_ran(start.has_value(), nodes);
    const auto submitted = clock.read(cell(cells_, at_.submit));
    // In the hour that repeats, a job that seems to start before it was submitted started the second time round.
    if (submitted && submitted->earlier > start->earlier) start->earlier = start->later;
    const Allocation& allocation = allocation_of(tres);
    const Names names = names_of_row();
    JobRow run{.cluster = names.cluster,
               .id = cell(cells_, at_.id),
               .raw_id = cell(cells_, at_.raw_id),
               .usage = {.project = names.account,
                         .user = names.user,
                         .partition = names.partition,
                         .nodes = Symbol(nodes),
                         .request = allocation.request},
               .facts = names.facts,
               .start = start->earlier,
               .lasted = parse_elapsed(cell(cells_, at_.elapsed))};
    if (nodes.find('[') != std::string_view::npos) {
      check_node_count(nodes, [&] { return to_integer(before(after("," + std::string(tres), ",node="), ",")); });
      if (!nodes.ends_with(']')) expand_hostlist(nodes);
    }
    if (run.lasted) *run.lasted += parse_elapsed(cell(cells_, at_.suspended)).value_or(0);
    const auto end = clock.read(cell(cells_, at_.end));
    if (end) settle(*start, *end, run);
    run.running = at_.state ? names.is_running : at_.end && !end;
    if (!end && start->earlier != start->later) {
      run.start = start->later;
      run.earlier_start = start->earlier;
      runs_.guessed_hour = runs_.guessed_hour || (!run.running && run.lasted);
    }
    if (shown) run.facts.zone_offset = static_cast<std::int8_t>((*shown - run.start.epoch) / quarter_hour);
    if (submitted) {
      run.submitted = submitted->earlier;
      order.add(last_job, submitted->earlier);
    }
    add(run, allocation);
  }

  /// A step runs inside its job's allocation, so it holds nothing. It may have readings.
  void read_step(std::string_view line, std::string_view id) {
    if (!at_.most_used && !at_.total_used) return;
    const auto is_cut = [&](Columns::Index column) {
      return column && at_.columns.has_dashes() && at_.columns.may_be_cut(line, cells_, *column);
    };
    const bool is_whole = !is_cut(at_.most_used) && !is_cut(at_.total_used);
    auto peak = parse_step_usage(after(id, "."), cell(cells_, at_.tres), is_whole ? cell(cells_, at_.most_used) : "",
                                 is_whole ? cell(cells_, at_.total_used) : "");
    const auto start = peak ? clock.read(cell(cells_, at_.start)) : std::nullopt;
    if (!peak || !start) return;
    const auto end = clock.read(cell(cells_, at_.end));
    peak->project = Symbol(cell(cells_, at_.account));
    peak->workload = before(id, ".");
    peak->when = {start->earlier,
                  end ? end->later : start->earlier + parse_elapsed(cell(cells_, at_.elapsed)).value_or(0)};
    peaks.emplace_back(Symbol(cell(cells_, at_.cluster)), std::move(*peak));
  }

  /// A job that was cancelled before it started can have an AllocTRES, but has run for no time.
  void refuse_if_elapsed() const {
    if (parse_elapsed(cell(cells_, at_.elapsed)) > 0 && !node_list(cell(cells_, at_.nodes)).empty())
      fail("it ran, and its Start is {}; save the command's output again, unedited", quote(cell(cells_, at_.start)));
  }

  /// A job that never started has no allocation. One that ran and has none is a row that was cut.
  void refuse_if_ran(bool started, std::string_view nodes) const {
    const bool lacks_start = !started && !cell(cells_, at_.tres).empty();
    if (lacks_start || (started && !nodes.empty() && parse_elapsed(cell(cells_, at_.elapsed)) > 0)) {
      fail("it ran, and its {} is empty; save the command's output again, whole", lacks_start ? "Start" : "AllocTRES");
    }
  }

  const Layout& at_;
  Runs runs_;
  Columns::Cells cells_;
  // Their keys are copies, which lie closer together than the rows that they come from.
  FlatMap<std::string, Allocation, TextHash> requests_;
  FlatMap<std::string, Names, TextHash> names_;
};

/// `node=` comes last in sacct's AllocTRES, so a final line without it, and without a line end, was cut.
void refuse_cut_end(const TextFile& file, std::string_view body, const Layout& layout) {
  if (body.empty() || body.ends_with('\n') || layout.tres != layout.columns.size() - 1) return;
  const std::string_view last = body.substr(body.rfind('\n') + 1);
  const bool has_allocation = contains(last.substr(last.find_last_of("| ") + 1), "=") || last.ends_with('b');
  if (has_allocation && !contains(last.substr(last.find_last_of("| ") + 1), "node=") &&
      contains(body.substr(0, 65536), "node=")) {
    throw Error("the last row is cut off; save the command's output again, whole", file.line_of(last));
  }
}

/// Any part of a job's name is a name, so only the line end shows that the last row is whole.
bool may_end_in_free_text(std::string_view body, const Layout& layout) {
  return !body.empty() && !body.ends_with('\n') && !layout.columns.has_dashes() &&
         layout.columns.find({"JobName"}) == layout.columns.size() - 1;
}

/// Steps hold nothing, so a job whose id looks like a step's would be lost without a word.
std::vector<std::string> jobs_only_in_steps(const TextFile& file, std::string_view body, const Layout& layout,
                                            const std::vector<RowReader>& readers) {
  std::set<std::string_view> jobs;
  for (const RowReader& reader : readers) jobs.insert(reader.strays.begin(), reader.strays.end());
  if (std::ranges::all_of(readers, [](const RowReader& reader) { return reader.last_job.empty(); })) {
    const bool has_readings =
        std::ranges::any_of(readers, [](const RowReader& reader) { return !reader.peaks.empty(); });
    if (has_readings || std::ranges::none_of(readers, &RowReader::saw_step)) return {};
    fail(
        "every JobID has a point in it, as a step's has, so it lists no job; save the command's output again, "
        "unedited");
  }
  for (const RowReader& reader : readers) jobs.erase(reader.last_job);
  if (jobs.empty()) return {};
  Columns::Cells cells;
  each_row(file, body, [&](std::string_view line) {
    layout.columns.split(line, cells);
    jobs.erase(cell(cells, layout.id ? layout.id : layout.raw_id));
  });
  return {jobs.begin(), jobs.end()};
}

void report_intruders(const std::vector<RowReader>& readers, const std::string& name, Notes& notes) {
  std::vector<std::string> jobs;
  for (const RowReader& reader : readers) {
    for (const std::string_view job : reader.order.intruders()) jobs.emplace_back(job);
  }
  if (jobs.empty()) return;
  notes.incomplete(
      {"row-in-job-name", name},
      "{}: the row of job {} is out of sacct's order, so it may be a line of the name of the job above it; use \"{}\"",
      name, abridged(jobs), sacct_command);
}

}  // namespace

bool read_sacct(const TextFile& file, std::string_view text, Intake& intake) {
  const std::string_view header = take_line(text);
  std::string_view below_dashes = text;
  const Layout layout(Columns(header, take_line(below_dashes)));
  if (!layout.id && !layout.raw_id && !layout.tres) return false;
  std::vector<std::string_view> missing;
  if (!layout.id && !layout.raw_id) missing.emplace_back("JobID");
  if (!layout.account) missing.emplace_back("Account");
  if (!layout.start) missing.emplace_back("Start");
  if (!layout.end && !layout.elapsed) missing.emplace_back("End");
  if (!layout.tres) missing.emplace_back("AllocTRES");
  if (!missing.empty()) fail("this sacct output has no {} column; use \"{}\"", join(missing, " or "), sacct_command);
  if (layout.columns.has_dashes()) text = below_dashes;
  refuse_cut_end(file, text, layout);

  const std::vector<std::string_view> parts = parts_of(text);
  std::vector<RowReader> readers(parts.size(), RowReader(layout, intake.options()));
  Runs runs;
  std::mutex mutex;
  parallel_for(parts.size(), intake.options().threads, [&](std::size_t index) {
    Runs more = readers[index].read_all(file, parts[index]);
    file.release(parts[index]);
    const std::scoped_lock lock(mutex);
    runs.absorb(more, parts.size());
  });
  for (RowReader& reader : readers) {
    for (auto& [cluster, peak] : reader.peaks) add_peak(intake, cluster, std::move(peak));
  }
  runs.finish(intake);

  Notes& notes = intake.entries().back().draft->topics.notes(Topic::history);
  if (const auto jobs = jobs_only_in_steps(file, text, layout, readers); !jobs.empty()) {
    notes.incomplete(
        {"step-without-job", intake.name()},
        "{}: job {} has only a row that ends in .0, as a step's does, and is not counted; save the command's output "
        "again, unedited",
        intake.name(), abridged(jobs));
  }
  if (std::ranges::any_of(readers, [](const RowReader& reader) { return reader.clock.used_zone(); }))
    intake.options().note_assumed_zone("sacct's", notes);
  if (layout.columns.has_free_text()) report_intruders(readers, intake.name(), notes);
  if (may_end_in_free_text(text, layout)) {
    notes.incomplete(
        {"no-final-line-end", intake.name()},
        "{}: its last row has no line end, so it may be cut off, with later jobs missing; save the command's output "
        "again, or add the line end if it is whole",
        intake.name());
  }
  if (!layout.end && !layout.suspended)
    notes.incomplete({"no-end-column", intake.name()},
                     "{}: it has no End column, so time spent suspended is not counted; add End or Suspended",
                     intake.name());
  return true;
}

}  // namespace gpuacct::slurm
