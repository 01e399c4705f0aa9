#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "app/config_reloader.h"
#include "app/feed.h"

namespace gpuacct::cmd {

/// Reads the command's files and sources again and again, each by itself, and follows changes of the configuration.
class Poller {
 public:
  struct Options {
    Seconds interval = 0;
    /// Whether findings are needed, which can change with the configuration.
    Overview::Depth (*depth)(const Context&) = [](const Context&) { return Overview::Depth::all; };
    bool finds_idle = false;  ///< A source's Prometheus is asked for readings too.
    bool may_have_no_input = false;
    std::string expected_files;  ///< What `expected_files()` returned in an earlier run.
    /// Called when the configuration changes. It throws an Error to keep the earlier one.
    std::function<void(const Context&)> check_config;
  };

  /// The operands and --source, else the configured sources. Standard input is read only as `-`, and only once.
  Poller(const Context& context, Options options);

  /// Waits for the next round, or for a source that was too slow for the last one. A source that fails is no Error.
  std::shared_ptr<const Overview> next();
  /// One round that waits for all.
  std::shared_ptr<const Overview> read_all_now();
  /// The same for a command that reads once. It throws if nothing could be read, and adds the notes to `context`.
  std::shared_ptr<const Overview> look_once(Context& context);

  /// The context with the configuration that is now in use, and that configuration's notes.
  [[nodiscard]] const Context& context() const { return context_; }
  /// The files that this run read. Given to the next run, it lets that one notice a file that is gone.
  [[nodiscard]] std::string expected_files() const { return expected_.save(); }

 private:
  [[nodiscard]] std::vector<Source> sources_in(const Context& context) const;
  void add_files();
  void set_sources(const std::vector<Source>& sources);
  void start_round();
  bool take_answers();
  std::shared_ptr<const Overview> gather();
  [[nodiscard]] std::shared_ptr<const Overview> overview_of(Gathered all) const;

  Context context_;
  Options options_;
  Feed::Limits limits_;
  ConfigReloader reloader_;
  ExpectedFiles expected_;
  std::list<Feed> feeds_;
  std::list<Feed> removed_;  ///< No longer configured, and still being read.
  Feed::Clock::time_point round_due_;
  std::shared_ptr<const Overview> last_;
};

/// Prints each note of a command that runs for long when it first appears, and not in every round.
class NoteLog {
 public:
  void say_new(const Context& context, Notes notes);

 private:
  Notes said_;
};

/// What the log says of the configuration: its notes, and why it cannot be used.
Notes config_notes(const Poller& poller, const Overview& overview);

Option interval_option(std::string_view help);
Seconds interval_of(const Context& context, Seconds usual);
/// --accept-inputs, for commands that remember their files between runs.
Option accept_inputs_option();
/// A command's own options, the filters and `input`.
std::vector<OptionGroup> with_polling_options(std::vector<OptionGroup> own, OptionGroup input);

}  // namespace gpuacct::cmd
