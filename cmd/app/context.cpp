#include "app/context.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <utility>

#include "app/times.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/terminal.h"
#include "kubernetes/client.h"

namespace gpuacct::cmd {
namespace {

constexpr Seconds longest_history = 100 * (365 * day);
constexpr std::array row_options{"output", "columns", "sort", "no-headers"};

ConfigFiles config_files(const Arguments& args, const std::vector<std::string>& unused_tables) {
  ConfigFiles files{.path = find_config(args), .unused_tables = unused_tables};
  for (const std::string table : {"hosts", "rates", "outages", "projects", "charges", "credits", "budgets"}) {
    if (const auto path = args.text(table + "-file")) files.tables[table] = *path;
  }
  return files;
}

/// Refuses an output file such as report.xlsx, since plain text under that name would not open.
void refuse_foreign_ending(std::string_view path) {
  for (const char* const ending : {".xlsx", ".xls", ".ods", ".tsv", ".xml", ".html", ".pdf"}) {
    if (lower(path).ends_with(ending))
      fail("{}: no format has that ending; use .csv, .json, .jsonl, .yaml or .md, or give -o", path);
  }
}

/// True if another note already gives the command that would fix this one.
bool is_covered_by_another(const Notes::Entry& note, const Notes& all) {
  return note.code == "missing-pod-owners" && std::ranges::any_of(all.entries(), [&](const Notes::Entry& other) {
           return other.code == "no-owners" && other.subject == note.subject;
         });
}

}  // namespace

std::optional<Format> format_of_file(std::string_view path) {
  for (const auto& [ending, format] : {std::pair{".csv", Format::csv},
                                       {".json", Format::json},
                                       {".jsonl", Format::jsonl},
                                       {".md", Format::markdown},
                                       {".yaml", Format::yaml},
                                       {".yml", Format::yaml}}) {
    if (lower(path).ends_with(ending)) return format;
  }
  return std::nullopt;
}

std::string user_config_path() {
  return environment("XDG_CONFIG_HOME").value_or(environment("HOME").value_or("") + "/.config") +
         "/gpuacct/config.yaml";
}

std::string find_config(const Arguments& args) {
  if (const auto named = args.has("config") ? args.text("config") : environment("GPUACCT_CONFIG")) return *named;
  for (const std::string& path : {user_config_path(), std::string("/etc/gpuacct/config.yaml")}) {
    if (file_exists(path)) return path;
  }
  return {};
}

Context::Context(Arguments arguments, const std::vector<std::string>& unused_tables)
    : args(std::move(arguments)),
      config(load_config(config_files(args, unused_tables), notes)),
      now(args.get("now",
                   [&](const std::string& text) { return parse_typed_time(text, {std::time(nullptr)}, terms().zone); })
              .value_or(Instant{std::time(nullptr)})),
      filter({args.all("cluster"), args.all("project"), args.all("product"), args.all("node"), args.text("selector"),
              args.all("user"), args.all("partition")}),
      quiet(args.has("quiet")) {
  for (const std::string& file : config.files) protect(file);
  // Some reports have a piece for each day, so a mistyped century would take all the memory there is.
  if (const auto from = instant("from"); from && now - *from > longest_history)
    fail("--from: {} is implausibly long ago; check its year", quote(args.text("from").value_or("")));
}

std::optional<Instant> Context::instant(std::string_view option) const {
  return args.get(option, [&](const std::string& text) { return parse_typed_time(text, now, terms().zone); });
}

Instant Context::clock() const { return args.has("now") ? now : Instant{std::time(nullptr)}; }

Style Context::style(Format usual) const {
  const std::string file = args.text("output-file").value_or("-");
  return {.format = args.get("output", parse_format).value_or(format_of_file(file).value_or(usual)),
          .headers = !args.has("no-headers"),
          .width = file == "-" ? terminal_width(STDOUT_FILENO) : 0,
          .colour = file == "-" && wants_colour(STDOUT_FILENO)};
}

bool Context::wants_prose() const {
  return style().format == Format::table &&
         std::ranges::none_of(row_options, [&](const char* name) { return args.has(name); });
}

void Context::warn_of_row_options(std::string_view option) {
  for (const char* const name : row_options) {
    if (args.has(name))
      notes.warn({"option-without-effect", fmt::format("--{}", name)},
                 "--{} has no effect with --{}, which prints YAML", name, option);
  }
}

std::string Context::format(Table table, Style style) const {
  if (!args.has("output")) refuse_foreign_ending(args.text("output-file").value_or(""));
  if (args.has("sort")) within("--sort", [&] { table.sort(args.all("sort")); });
  if (args.has("columns")) {
    within("--columns", [&] { table.select(args.all("columns")); });
    if (style.format == Format::table) style.format = Format::wide;  // What was asked for by name is never left out.
  }
  showed_nothing_ = table.rows.empty() && style.format <= Format::wide;
  return render(table, style, table_notes_);
}

void Context::write(std::string_view text) const {
  showed_nothing_ = showed_nothing_ || (text.empty() && wants_prose());
  const std::string file = args.text("output-file").value_or("-");
  file == "-" ? write_all(STDOUT_FILENO, text, "standard output") : StagedFile(file, text).commit();
}

void Context::stream(Listing listing) const {
  if (args.has("columns")) within("--columns", [&] { listing.select(args.all("columns")); });
  const auto make = [&](const StagedFile::Write& to) { render(listing, style(), to); };
  const std::string file = args.text("output-file").value_or("-");
  if (file != "-") return StagedFile(file, make).commit();
  make([](std::string_view piece) { write_all(STDOUT_FILENO, piece, "standard output"); });
}

void Context::protect(const std::string& path) const {
  const auto output = args.text("output-file");
  if (output && is_same_file(*output, path))
    fail("{}: it is both an input and the --output-file; name another file", path);
}

void Context::hush() { quiet = quiet || !is_terminal(STDERR_FILENO); }

ExitCode Context::finish(ExitCode code) {
  constexpr std::array levels{"note", "warning", "incomplete"};
  filter.report(notes);
  notes.add(std::exchange(table_notes_, {}));
  for (const Notes::Entry& note : notes.entries()) {
    if (note.level == Notes::Level::note && std::ranges::count(unwanted_notes, note.code) > 0) continue;
    if (prints(note.level) && !is_covered_by_another(note, notes))
      say(fmt::format("{}: {}", levels.at(static_cast<std::size_t>(note.level)), note.text));
  }
  const bool incomplete = notes.is_incomplete() && !args.has("allow-incomplete");
  notes = {};
  return code == ExitCode::done && incomplete ? ExitCode::incomplete : code;
}

void say(std::string_view message) {
  std::fputs(fmt::format("gpuacct: {}\n", printable(kubernetes::with_client_name(message))).c_str(), stderr);
}

}  // namespace gpuacct::cmd
