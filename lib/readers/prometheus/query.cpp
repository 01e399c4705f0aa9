#include "query.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/document.h"

namespace gpuacct::prometheus {
namespace {

/// Series are divided by the last character of a name. The last of these stands for every other.
constexpr std::string_view endings = "0123456789abcdefghijklmnopqrstuvwxyz?";

struct Verdict {
  std::string error;
  std::string warning;
  bool has_series = false;
};

Verdict verdict_of(const HttpResponse& response) {
  const TextFile file = TextFile::from_bytes(response.body);
  Verdict verdict{.error = std::string(trim(file.text().substr(0, 200)))};
  if (verdict.error.empty()) verdict.error = "nothing";
  if (!looks_like_json(file.text())) return verdict;
  each_document(file, file.text(), std::array<std::string_view, 1>{"data.result"}, [&](const Document& document) {
    const Value head = document.head();
    if (head["error"].exists() || head["status"].text() == "success") verdict.error = head["error"].text();
    for (const Value warning : head["warnings"].items()) verdict.warning = warning.text();
    if (head["isPartial"].is_true()) verdict.warning = "the reply is partial";
    verdict.has_series = document.size("data.result") > 0;
  });
  return verdict;
}

/// In the words of Prometheus, Thanos or VictoriaMetrics.
bool is_over_a_limit(long status, const std::string& error) {
  const auto signs = {"too many", "exceed", "limit", "more than"};
  return status != 429 && std::ranges::any_of(signs, [&](const char* sign) { return contains(lower(error), sign); });
}

/// VictoriaMetrics counts the series of whole days, so a shorter window has no fewer.
bool is_over_a_limit_of_series(const std::string& error) { return contains(error, "matching timeseries exceeds"); }

/// VictoriaMetrics begins with the query and its chain of calls, which would fill the message, and ends with advice.
std::string_view reason_in(std::string_view error) {
  if (!error.starts_with("error when executing query")) return error;
  const std::size_t colon = error.rfind(": ", error.find("; "));
  return colon == std::string_view::npos ? error : error.substr(colon + 2);
}

/// The series whose label ends in one of `endings`, among those that `fixed` picks.
struct Part {
  std::string fixed;
  std::string label;
  std::string_view chosen = endings;

  [[nodiscard]] std::string matchers() const {
    if (chosen == endings) return fixed;
    if (!chosen.ends_with('?')) return fixed + fmt::format(R"(,{}=~".*[{}]")", label, chosen);
    return fixed + fmt::format(R"(,{}!~".*[{}]")", label, endings.substr(0, endings.size() - chosen.size()));
  }
  /// None if it cannot be divided. Many pods' names end in 0, so those go on by their namespaces.
  [[nodiscard]] std::vector<Part> halves() const {
    const std::size_t half = chosen.size() / 2;
    if (half > 0) return {{fixed, label, chosen.substr(0, half)}, {fixed, label, chosen.substr(half)}};
    return label == "pod" ? Part{matchers(), "namespace"}.halves() : std::vector<Part>();
  }
};

std::string form_of(const std::string& query, Instant first, Instant last, Seconds step) {
  return form_encode({{"query", query},
                      {"start", std::to_string(first.epoch)},
                      // If it ends at midnight sharp, VictoriaMetrics misses the series that begin then.
                      {"end", fmt::format("{}.5", last.epoch)},
                      {"step", std::to_string(step)},
                      {"partial_response", "false"},
                      {"max_source_resolution", "0"},
                      {"deny_partial_response", "1"},
                      {"nocache", "1"},
                      // As in Prometheus. Else VictoriaMetrics repeats a series that has ended for a step or more.
                      {"max_lookback", "5m"}});
}

/// `first` and `last` are both sampled.
void ask(const Source& source, const Query& query, Instant first, Instant last, Seconds step, const Part& part,
         std::string& replies) {
  const Endpoint& server = source.prometheus.value();
  const HttpResponse response = send(server, {.path = "/api/v1/query_range",
                                              .body = form_of(query.text(part.matchers()), first, last, step),
                                              .timeout = source.timeout});
  const Verdict verdict = within(origin_of(server.url), [&] { return verdict_of(response); });
  const bool series_first = is_over_a_limit_of_series(verdict.error) && !part.halves().empty();
  if (response.status == 200 && verdict.error.empty()) {
    if (!verdict.warning.empty())
      fail("{} warned {}, so its reply is not used", origin_of(server.url), quote(verdict.warning));
    if (verdict.has_series) replies += response.body;
  } else if (is_over_a_limit(response.status, verdict.error) && first != last && !series_first) {
    const Instant middle = first + (last - first) / step / 2 * step;
    ask(source, query, first, middle, step, part, replies);
    ask(source, query, middle + step, last, step, part, replies);
  } else if (is_over_a_limit(response.status, verdict.error) && !part.halves().empty()) {
    for (const Part& half : part.halves()) ask(source, query, first, last, step, half, replies);
  } else {
    fail("{} answered {}: {}", origin_of(server.url), response.status, quote(reason_in(verdict.error)));
  }
}

}  // namespace

std::string query_range(const Source& source, const Query& query, Interval window, Seconds step) {
  // Samples on a fixed grid, so that asking again, in any windows, gives the same ones.
  const Instant first{window.start.epoch / step * step};
  const Instant last{(window.end.epoch - 1) / step * step};
  std::string replies;
  ask(source, query, first, last, step, {source.selector.empty() ? "" : "," + source.selector, query.divide_by},
      replies);
  return replies;
}

}  // namespace gpuacct::prometheus
