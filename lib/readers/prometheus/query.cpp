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
    for (const Value warning : head["warnings"].items()) {
      if (!is_advice(warning.text())) verdict.warning = warning.text();
    }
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

/// Prometheus, Thanos and Mimir say so with 503, VictoriaMetrics with 422, and a router in front of them with 504.
bool took_too_long(const HttpResponse& response) {
  if (response.status < 400 || response.status == 429) return false;
  const auto signs = {"timed out", "timeout", "deadline exceeded"};
  const std::string text = lower(response.body);
  return response.status == 504 || std::ranges::any_of(signs, [&](const char* sign) { return contains(text, sign); });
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

/// A refusal to let us in may quote what we sent, so only its meaning is given.
std::string describe_failure(const Endpoint& server, const HttpResponse& response, const std::string& error) {
  const std::string origin = origin_of(server.url);
  if (response.status == 0) return fmt::format("{}: {}", origin, error);
  if (response.status != 401 && response.status != 403)
    return fmt::format("{} answered {}: {}", origin, response.status, quote(reason_in(error)));
  return fmt::format("{} answered {}; {}", origin, response.status,
                     contains(error, "no org id") ? "it wants a tenant, so add 'tenant' to the server's keys"
                                                  : advice_on_access(server));
}

/// Asks one query, in as many pieces as the server needs.
class Asker {
 public:
  std::string replies;

  Asker(const Source& source, const Query& query, Seconds step) : source_(source), query_(query), step_(step) {}

  /// `first` and `last` are both sampled.
  void ask(Instant first, Instant last, const Part& part) {
    while (first <= last) {
      const Instant end = first + (std::min(most_samples_, (last - first) / step_ + 1) - 1) * step_;
      if (try_piece(first, end, part)) first = end + step_;
    }
  }

 private:
  /// Each of them is a long wait, and a server that hangs is no better at small pieces.
  static constexpr int most_timeouts = 8;
  static constexpr int most_unavailable = 3;

  /// False if it has to be asked in shorter windows.
  bool try_piece(Instant first, Instant last, const Part& part) {
    const Endpoint& server = source_.prometheus.value();
    const HttpResponse response = send(server, {.path = "/api/v1/query_range",
                                                .body = form_of(query_.text(part.matchers()), first, last, step_),
                                                .timeout = source_.timeout,
                                                .took_too_long = took_too_long});
    const Verdict verdict = within(origin_of(server.url), [&] { return verdict_of(response); });
    if (response.status == 200 && verdict.error.empty()) {
      if (!verdict.warning.empty())
        fail("{} warned {}, so its reply is not used", origin_of(server.url), quote(verdict.warning));
      if (verdict.has_series) replies += response.body;
      timeouts_ = unavailable_ = 0;
      return true;
    }
    // A querier that ran out of memory leaves its router with a bare 503, and so does one that is down.
    if (response.status == 503 && !response.timed_out && first != last && unavailable_++ < most_unavailable) {
      most_samples_ = (last - first) / step_ / 2 + 1;
      return false;
    }
    if (!response.timed_out && !is_over_a_limit(response.status, verdict.error))
      throw Error(describe_failure(server, response, verdict.error));
    const std::vector<Part> halves = part.halves();
    timeouts_ += response.timed_out ? 1 : 0;
    if (timeouts_ == most_timeouts || (first == last && halves.empty()))
      throw TooLarge(describe_failure(server, response, verdict.error));
    if (first != last && (halves.empty() || !is_over_a_limit_of_series(verdict.error))) {
      most_samples_ = (last - first) / step_ / (response.timed_out ? 4 : 2) + 1;
      return false;
    }
    for (const Part& half : halves) ask(first, last, half);
    return true;
  }

  const Source& source_;
  const Query& query_;
  Seconds step_;
  std::int64_t most_samples_ = INT64_MAX;  ///< Of a series in one piece. What was too much is not tried again.
  int timeouts_ = 0;                       ///< Since the last answer.
  int unavailable_ = 0;                    ///< Likewise.
};

}  // namespace

std::string query_range(const Source& source, const Query& query, Interval window, Seconds step) {
  // Samples on a fixed grid, so that asking again, in any windows, gives the same ones.
  const Instant first{window.start.epoch / step * step};
  const Instant last{(window.end.epoch - 1) / step * step};
  Asker asker(source, query, step);
  asker.ask(first, last, {source.selector.empty() ? "" : "," + source.selector, query.divide_by});
  return std::move(asker.replies);
}

}  // namespace gpuacct::prometheus
