#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/command.h"
#include "gpuacct/config/config.h"
#include "gpuacct/output/render.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {
class Ledger;
}

namespace gpuacct::cmd {

/// A running command's arguments, configuration, current time, notes and output.
class Context {
 public:
  /// Loads the configuration, without the notes on `unused_tables`.
  explicit Context(Arguments arguments, const std::vector<std::string>& unused_tables = {});

  Arguments args;
  Notes notes;
  Config config;
  Instant now;
  Filter filter;
  std::shared_ptr<Ledger> ledger;  ///< Null until open_ledger.
  bool quiet = false;              ///< Plain notes are not printed.
  bool polls = false;              ///< The inputs are read again and again, and may be rewritten meanwhile.
  std::vector<std::string_view> unwanted_notes;  ///< As in Command.
  std::vector<Source> asked;                     ///< The live sources that were last read.
  std::vector<std::string> looked_at;            ///< The clusters that were read, and from where.

  [[nodiscard]] const Terms& terms() const { return config.terms; }
  /// The option's time, as parse_typed_time reads it in the configured zone.
  [[nodiscard]] std::optional<Instant> instant(std::string_view option) const;
  /// The time of day, unless --now has stopped the clock. `now` stays that of the start.
  [[nodiscard]] Instant clock() const;

  /// The style that the options ask for; `usual` is the format if they name none.
  [[nodiscard]] Style style(Format usual = Format::table) const;
  /// True unless a format or columns were asked for: then a report that is usually sentences gives its rows.
  [[nodiscard]] bool wants_prose() const;
  /// Warns that --columns, --sort and the like have no effect together with `option`.
  void warn_of_row_options(std::string_view option);
  /// The table with --sort and --columns applied, as text.
  [[nodiscard]] std::string format(Table table, Style style) const;
  /// To --output-file, whole or not at all, or else to standard output.
  void write(std::string_view text) const;
  void print(Table table) const { write(format(std::move(table), style())); }
  /// True if the options let rows be printed as they are made.
  [[nodiscard]] bool can_stream() const { return can_be_streamed(style().format) && !args.has("sort"); }
  /// Prints rows as they are made. Call it only if `can_stream()`.
  void stream(Listing listing) const;

  /// Throws if --output-file is `path`, which the command reads.
  void protect(const std::string& path) const;
  /// Hides plain notes unless there is a terminal, since cron mails whatever a command prints.
  void hush();
  [[nodiscard]] bool prints(Notes::Level level) const { return !quiet || level != Notes::Level::note; }
  /// Prints the notes gathered so far on standard error, and returns `code`, or 3 if they make it incomplete.
  ExitCode finish(ExitCode code);

  /// True if the result was for a person to read, and empty.
  [[nodiscard]] bool showed_nothing() const { return showed_nothing_; }

 private:
  // The only members that printing changes.
  mutable Notes table_notes_;
  mutable bool showed_nothing_ = false;
};

/// The format that the ending of a file's name stands for.
std::optional<Format> format_of_file(std::string_view path);

/// The first of the usual places for the configuration.
std::string user_config_path();
/// The configuration to read; empty if there is none. A file that was named must exist; the usual places need not.
std::string find_config(const Arguments& args);

/// One line on standard error, with nothing in it that could steer a terminal.
void say(std::string_view message);

}  // namespace gpuacct::cmd
