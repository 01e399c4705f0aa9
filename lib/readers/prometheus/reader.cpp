#include "reader.h"

#include "coverage.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "live.h"
#include "live_readings.h"
#include "meters/series.h"
#include "query.h"
#include "series.h"
#include "unread.h"

namespace gpuacct::prometheus {
namespace {

/// NERC's collector: three matrices of kube_pod_resource_request, for whole days in UTC.
void read_collector_file(const Document& document, Intake& intake) {
  const Value head = document.head();
  const auto date = [&](std::string_view key) {
    return within(key, [&] { return parse_instant(head[key].scalar()); });
  };
  const Interval days{date("start_date"), TimeZone().day_of(date("end_date")).end};
  if (days.empty()) fail("its end_date is before its start_date");
  const std::int64_t minutes =
      within("interval_minutes", [&] { return head["interval_minutes"].integer().value_or(15); });
  if (minutes < 1 || minutes > day / minute) fail("interval_minutes is {}; expected 1 to 1440", minutes);

  const Symbol cluster(head["cluster_name"].scalar());
  auto& metrics = intake.draft<Metrics>(cluster);
  metrics.topics.mark(Topic::history);
  metrics.parts.set();
  OriginTime& time = metrics.time_of(Origin::collector);
  time.claimed.add(days);
  for (const auto& [key, value] : head.members()) {
    if (key == "gpu_metrics" || !contains(lower(key), "gpu") || value.items().empty()) continue;
    metrics.unread.push_back(unread(key, "collector file", "is a list that is not read; GPUs belong in gpu_metrics"));
    metrics.unread.back().when = days;
  }
  SeriesReader reader(intake, Origin::collector, cluster);
  for (const auto& [section, resource] :
       {std::pair{"cpu_metrics", "cpu"}, {"memory_metrics", "memory"}, {"gpu_metrics", "nvidia.com/gpu"}}) {
    if (head[section].exists() && !head[section].is_array()) fail("its {} is not a list of series", section);
    document.each_series(section,
                         [&, resource = resource](const TimeSeries& series) { reader.read(series, resource); });
  }
  reader.finish(minutes * minute);
  IntervalSet sampled;
  for (const IntervalSet& part : time.sampled) sampled.add(part);
  metrics.alive.add(lulls(metrics.requests.front(), days, sampled));
}

void read_reply(const Document& document, Intake& intake) {
  const Value head = document.head();
  if (head["status"].text() == "error") {
    fail("this is an error from Prometheus, not data: {}; mend the query and ask again", quote(head["error"].text()));
  }
  const bool is_bare = !head["data"].exists();  // As after `jq .data`.
  const std::string_view list = is_bare ? "result" : "data.result";
  const std::string_view type = (is_bare ? head : head["data"])["resultType"].text();
  const auto refuse_instant = [&] {
    if (type == "matrix") return;
    fail("this is the reply of an instant query, which has no history; use /api/v1/query_range");
  };
  if (type != "vector" || document.size(list) == 0) refuse_instant();
  meters::MeterReader gauges(intake);
  SeriesReader reader(intake, Origin::scheduler, {});
  document.each_series(list, [&](const TimeSeries& series) {
    if (gauges.read(series)) return;
    refuse_instant();
    reader.read(series);
  });
  const Topic topic = gauges.finish() ? Topic::readings : Topic::history;
  reader.finish(intake.options().step, topic == Topic::readings);

  Topics& topics = intake.entries().empty() ? intake.draft<Metrics>().topics : intake.entries().back().draft->topics;
  if (document.size(list) == 0) {
    topics.mark(Topic::history);
    topics.notes(Topic::history)
        .warn({"empty-input", intake.name()}, "{}: the reply is empty: nothing matched, or the time is past retention",
              intake.name());
  }
  for (const Value warning : head["warnings"].items()) {
    if (is_advice(warning.text())) continue;
    topics.notes(topic).incomplete(
        {"partial-reply", intake.name()},
        "{}: the server warned {}, so data may be missing; ask again with partial_response=false", intake.name(),
        quote(warning.scalar()));
  }
  if (head["isPartial"].is_true())
    topics.notes(topic).incomplete({"partial-reply", intake.name()},
                                   "{}: the server marked the reply as partial; ask again", intake.name());
}

void read_missing_labels(Value missing, Intake& intake) {
  Witness witness = unread("kube_pod_labels", "pod labels",
                           "could not be had from the server, so --split-by finds no labels for that time; if it is "
                           "not needed, list this in accepted_differences");
  witness.kind = Witness::Kind::lost_labels;
  witness.when = {Instant{missing["start"].integer().value_or(0)}, Instant{missing["end"].integer().value_or(0)}};
  // It goes with the replies before it, which may name their cluster.
  intake.draft<Metrics>(intake.entries().empty() ? Symbol() : intake.entries().back().cluster)
      .unread.push_back(witness);
}

bool read_document(const Document& document, Intake& intake) {
  const Value head = document.head();
  if (head["cpu_metrics"].exists() || head["memory_metrics"].exists() || head["gpu_metrics"].exists()) {
    read_collector_file(document, intake);
  } else if (head[missing_labels].exists()) {
    read_missing_labels(head[missing_labels], intake);
  } else if (head["data"]["resultType"].exists() || head["resultType"].exists() || head["errorType"].exists()) {
    read_reply(document, intake);
  } else {
    return false;
  }
  return true;
}

std::optional<Envelope> envelope_for(Value series) {
  if (!series["metric"].is_object()) return std::nullopt;
  if (series["values"].is_array()) return Envelope{R"({"resultType": "matrix", "result": []})", "result"};
  if (series["value"].is_array()) return Envelope{R"({"resultType": "vector", "result": []})", "result"};
  return std::nullopt;
}

void fetch_metrics(Fetch& fetch) {
  fetch_history(fetch);
  fetch_readings(fetch);
}

}  // namespace

Reader reader() {
  return {.long_lists = {"cpu_metrics", "memory_metrics", "gpu_metrics", "data.result", "result"},
          .read_document = read_document,
          .fetch = fetch_metrics,
          .envelope_for = envelope_for};
}

}  // namespace gpuacct::prometheus
