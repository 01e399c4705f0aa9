#include "reader.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <ranges>

#include "columns.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/marks.h"
#include "gpuacct/input/terminal_noise.h"
#include "gpuacct/model/totals.h"
#include "gpuacct/readers/open_end.h"
#include "lines.h"
#include "lookalikes.h"
#include "outputs.h"
#include "resaved.h"

namespace gpuacct::slurm {
namespace {

/// True for a table's header. Rows nearly always have a digit, so most are rejected at once.
bool is_header(std::string_view line) {
  line = trim(line.substr(0, 400));
  if (line.empty() || !is_letter(line.front()) || std::ranges::any_of(line, is_digit) || contains(line, "="))
    return false;
  if (begins_limits(line)) return true;
  const auto headings = {"JOBID", "NODELIST", "HOSTNAMES"};
  const std::string key = heading_key(line);
  return std::ranges::any_of(headings, [&](const char* name) { return contains(key, name); });
}

struct Outputs {
  std::vector<std::string_view> texts;
  bool has_marks = false;
};

/// The outputs of the commands that were saved to one file.
Outputs outputs_in(const TextFile& file, std::string_view text, unsigned threads) {
  const std::vector<std::string_view> parts = parts_of(text);
  std::vector<std::vector<std::string_view>> openings(parts.size());
  std::atomic<bool> has_marks = false;
  parallel_for(parts.size(), threads, [&](std::size_t index) {
    for (std::string_view rest = parts[index]; !rest.empty();) {
      const std::string_view line = take_line(rest);
      if (line.empty() || is_digit(line.front())) continue;
      if (line.starts_with(byte_order_mark)) has_marks = true;
      const bool is_report = line.front() == '-' && begins_sreport({line.data(), text.data() + text.size()});
      if (is_header(line) || begins_record(line) || is_report) openings[index].push_back(line);
    }
    if (has_terminal_codes(parts[index])) has_marks = true;
    file.release(parts[index]);
  });
  Outputs outputs{.has_marks = has_marks};
  for (const std::string_view line : std::views::join(openings)) {
    if (line.data() == text.data() || (begins_record(line) && begins_record(text))) continue;
    outputs.texts.emplace_back(text.data(), line.data());
    text.remove_prefix(outputs.texts.back().size());
  }
  outputs.texts.push_back(text);
  return outputs;
}

/// Checks a table at the end of a file that has no final line end. Fails if it is clearly cut off. Returns its last
/// cell if that cell matters and may be cut.
std::optional<std::string_view> check_open_end(const TextFile& file, std::string_view table) {
  const std::string_view all = file.text();
  std::string_view body = table;
  const std::string_view header = take_line(body);
  if (all.ends_with('\n') || all.ends_with('\r') || !is_header(header) || header.starts_with("Current ")) return {};
  const std::string_view last = all.substr(all.rfind('\n') + 1);
  const Columns columns(header, take_line(body));
  const bool is_row = file.ends_at(table);
  // A row of fixed width begins with spaces.
  if (!is_row && !(columns.has_dashes() && trim(last).empty())) return {};
  if (last.data() == header.data() || last.starts_with("--") || columns.is_short(last)) {
    throw Error(fmt::format("the {} is cut off; save the command's output again, whole",
                            last.data() == header.data() ? "header" : "last row"),
                file.line_of(last));
  }
  return columns.open_cell(last);
}

/// A job's name may hold a line that looks like the header of another output, so that the rows below it would be
/// misread or skipped. Fails if such rows follow: they have as many fields as the rows above.
void refuse_output_in_free_text(const TextFile& file, const std::vector<std::string_view>& outputs) {
  std::string_view open;  // The header of the last table of jobs that has free text.
  const auto bars = [](std::string_view line) { return std::ranges::count(line, '|'); };
  for (const std::string_view output : outputs) {
    std::string_view rest = without_noise(file, output);
    const std::string_view header = take_line(rest);
    const bool is_other = !open.empty() && header != open && (bars(header) <= bars(open) || !is_header(header));
    while (is_other && !rest.empty()) {
      const std::string_view line = take_line(rest);
      if (line.empty() || !is_digit(line.front()) || bars(line) < bars(open)) continue;
      throw Error(
          "another output seems to begin here, and the rows of the one above go on below it, so a job's name "
          "may hold a line break; save each output on its own, and without JobName",
          file.line_of(header));
    }
    if (bars(header) > bars(open) && contains(header, "AllocTRES") && Columns(header, "").has_free_text())
      open = header;
  }
}

bool read_outputs(const TextFile& file, const std::vector<std::string_view>& outputs, Intake& intake) {
  if (outputs.size() > 1) refuse_output_in_free_text(file, outputs);
  for (const std::string_view output : outputs) {
    const std::string_view data = without_noise(file, output);
    const auto reads_it = [&](const auto read) { return read(file, data, intake); };
    try {
      const auto open_cell = output.data() == outputs.back().data() ? check_open_end(file, data) : std::nullopt;
      if (!std::ranges::any_of(std::array{read_sreport, read_scontrol, read_assoc_mgr, read_sacctmgr, read_squeue,
                                          read_sacct, read_sinfo},
                               reads_it)) {
        if (output.data() == outputs.front().data()) return false;
        fail("another kind of output begins here; save it on its own");
      }
      if (open_cell) report_open_end(file, *open_cell, intake);
    } catch (const Error& error) {
      throw error.at_line(file.line_of(output));
    }
  }
  return true;
}

/// Calls `with_plain_bars`, and gives any Error its line number in the file.
std::optional<std::string> plain_table(const TextFile& file, std::string_view text) {
  try {
    return with_plain_bars(text);
  } catch (const Error& error) {
    throw Error(error.what(), error.line() == 0 ? 0 : error.line() + file.line_of(text) - 1);
  }
}

bool read_text(const TextFile& file, std::string_view text, Intake& intake) {
  refuse_lookalike(text);
  if (looks_like_yaml(text)) return false;  // It could be long, and no output of Slurm begins so.
  const unsigned threads = intake.options().threads;
  if (const auto table = plain_table(file, text)) {
    // What was above it becomes blank lines, so that messages give the lines of the file.
    const TextFile plain = TextFile::from_bytes(std::string(file.line_of(text) - 1, '\n') + *table);
    return read_outputs(plain, outputs_in(plain, without_noise(plain, plain.text()), threads).texts, intake);
  }
  const Outputs outputs = outputs_in(file, text, threads);
  if (!outputs.has_marks) return read_outputs(file, outputs.texts, intake);
  const TextFile clean = file.without_marks();
  return read_outputs(clean, outputs_in(clean, without_noise(clean, clean.text()), threads).texts, intake);
}

}  // namespace

Reader reader() {
  return {.long_lists = {"nodes", "sinfo", "jobs", "qos", "QOS", "associations"},
          .read_document = read_json,
          .read_text = read_text,
          .recipes = {{Platform::slurm, Topic::nodes, nodes_command},
                      {Platform::slurm, Topic::holdings, jobs_command},
                      {Platform::slurm, Topic::quotas, limits_command},
                      {Platform::slurm, Topic::readings, steps_command},
                      {Platform::slurm, Topic::history, sacct_command},
                      {Platform::slurm, Topic::totals, totals_command(Platform::slurm)}},
          .fetch = fetch_outputs,
          .envelope_for = envelope_for};
}

}  // namespace gpuacct::slurm
