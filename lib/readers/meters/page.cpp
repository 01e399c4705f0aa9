#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/lines.h"
#include "gpuacct/input/marks.h"
#include "outputs.h"
#include "series.h"

/// Prometheus' text format: `NAME{LABEL="VALUE",...} VALUE [TIME]`.
namespace gpuacct::meters {
namespace {

bool is_ours(std::string_view line) {
  return line.starts_with("DCGM_FI_") || line.starts_with("container_cpu_usage_seconds_total");
}

[[noreturn]] void fail_as_cut() { fail("this sample is cut short or malformed; save the page again, whole"); }

/// Takes the labels off `rest`, which follows a `{`. No name of a pod or card needs an escape, so they stay as typed.
void take_labels(std::string_view& rest, LabelPairs& labels) {
  for (rest = trim(rest); !strip_prefix(rest, "}"); rest = trim(rest)) {
    const std::size_t open = rest.find("=\"");
    if (open == std::string::npos) fail_as_cut();
    std::size_t close = open + 2;
    while (close < rest.size() && rest[close] != '"') close += rest[close] == '\\' ? 2U : 1U;
    if (close >= rest.size()) fail_as_cut();
    labels.emplace_back(rest.substr(0, open), rest.substr(open + 2, close - open - 2));
    rest = trim(rest.substr(close + 1));
    strip_prefix(rest, ",");
  }
}

/// Prometheus' format uses milliseconds and OpenMetrics uses seconds. The size of the number tells which.
Instant time_of(std::string_view text) {
  constexpr std::int64_t most_seconds = 100'000'000'000;
  const auto number = Fraction::parse(text);
  if (!number || *number < 0 || *number > most_seconds * 1000) fail("{} is not the time of a sample", quote(text));
  return Instant{(*number > most_seconds ? *number / 1000 : *number).to_integer()};
}

/// Returns false if the line is a sample that gpuacct uses and it has no timestamp.
bool read_line(std::string_view line, MeterReader& reader, Instant now) {
  LabelPairs labels{{"__name__", line.substr(0, line.find_first_of("{ \t"))}};
  line.remove_prefix(labels.front().second.size());
  if (strip_prefix(line, "{")) take_labels(line, labels);
  const std::vector<std::string_view> fields = words(before(line, "#"));
  if (fields.empty()) fail_as_cut();
  const bool timed = fields.size() > 1;
  return !reader.read(labels, timed ? time_of(fields[1]) : just_before(now), fields.front()) || timed;
}

/// A cut number looks like a whole one, so the last line needs a line end if it is a sample that gpuacct uses.
void check_open_end(std::string_view line) {
  if (is_ours(line)) fail_as_cut();
  const bool is_whole_sample = !line.starts_with('#') &&
                               words(line.substr(line.rfind('}') + 1)).size() > (contains(line, "}") ? 0U : 1U) &&
                               contains(line, "{") == contains(line, "}");
  if (line != "# EOF" && !is_whole_sample)
    fail("the last line has no line end, so it may be cut off; save the page again, or add one if it is whole");
}

bool read_samples(const TextFile& file, std::string_view text, Intake& intake) {
  MeterReader reader(intake);
  bool timed = true;
  bool has_ours = false;
  each_line(file, text, [&](std::string_view line) {
    has_ours = has_ours || is_ours(line);
    if (has_ours && file.ends_at(line)) check_open_end(line);
    if (is_ours(line)) timed = read_line(line, reader, intake.options().now) && timed;
  });
  if (!reader.finish()) return false;
  if (!timed) {
    intake.entries()
        .back()
        .draft->topics.notes(Topic::readings)
        .note({"no-timestamp", intake.name()},
              "{}: this metrics page has no timestamps, so its samples are assumed to be from now", intake.name());
  }
  return true;
}

}  // namespace

bool read_page(const TextFile& file, std::string_view text, Intake& intake) {
  const std::string_view name = before(text.substr(0, 200), "{");
  const bool begins_with_sample =
      name.size() < 200 && contains(name, "_") &&
      std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
  if (!is_ours(text) && !begins_with_sample && !text.starts_with("# HELP ") && !text.starts_with("# TYPE "))
    return false;
  if (!has_marks(text)) return read_samples(file, text, intake);
  const TextFile clean = file.without_marks();
  return read_samples(clean, clean.text(), intake);
}

}  // namespace gpuacct::meters
