#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/output/table.h"

namespace gpuacct::cmd {

enum class ExitCode : std::uint8_t {
  done = 0,
  no = 1,          ///< The answer is no: findings, differences, does not fit.
  refused = 2,     ///< A bad call, configuration or input; nothing was written.
  incomplete = 3,  ///< Written, but something is missing from it.
};

struct Option {
  enum class Takes : std::uint8_t {
    one,
    list,     ///< It may be repeated, and commas separate its values.
    repeated  ///< It may be repeated; each value is taken whole.
  };

  std::string_view name;   ///< Without its dashes.
  std::string_view value;  ///< What the help calls its value; empty for a switch.
  std::string_view help;
  std::vector<std::string> choices;
  Takes takes = Takes::one;
  char letter = '\0';
  bool hidden = false;               ///< Accepted but unused, so that a script can give every command the same options.
  std::string_view other_name = {};  ///< A second name that is accepted, such as kubectl's.
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

/// What was typed, checked against the command's options.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  std::vector<std::string> operands;
  bool as_plugin = false;  ///< It was typed after `kubectl` or `oc`.

  [[nodiscard]] bool has(std::string_view name) const { return options.contains(name); }
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const {
    return has(name) ? options.find(name)->second : std::vector<std::string>();
  }
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const {
    return has(name) ? std::optional(all(name).back()) : std::nullopt;
  }
  /// The option's value through `parse`. An Error names the option.
  template <typename Parse>
  auto get(std::string_view name, const Parse& parse) const -> std::optional<decltype(parse(std::string()))> {
    if (!has(name)) return std::nullopt;
    return within(fmt::format("--{}", name), [&] { return parse(all(name).back()); });
  }
  /// A whole number from `least` to `most`.
  [[nodiscard]] std::optional<std::int64_t> count(std::string_view name, std::int64_t least, std::int64_t most) const;
};

/// The columns that a command prints instead of the usual ones when it is given some option.
struct OtherColumns {
  std::string_view when;  ///< `--by`.
  Table (*columns)() = nullptr;
};

class Context;

/// A command is a description and a function. The description feeds the parser and the help.
struct Command {
  std::string_view name;  ///< One word, or a noun and a verb: `quota list`.
  std::string_view summary;
  std::string_view operands = "[INPUT...]";
  std::string_view description;
  std::vector<std::string_view> examples;
  std::vector<OptionGroup> groups;
  /// An empty result, whose columns the help lists.
  Table (*columns)() = nullptr;
  std::vector<OtherColumns> other_columns;
  ExitCode (*run)(Context&) = nullptr;
  /// Instead of `run`, for a command that only prints, and must work whatever the state of the configuration.
  std::string (*text)(const Arguments&) = nullptr;
  /// The configuration's tables that it does not use. Notes about them are not shown.
  std::vector<std::string> unused_tables = {};
  /// The codes of further notes that are not shown, since they are about columns which it does not have.
  std::vector<std::string_view> unwanted_notes = {};
};

/// The tables that only prices and bills depend on, and `more`.
std::vector<std::string> tables_of_money(std::vector<std::string> more = {});

std::vector<const Option*> options_of(const Command& command);
/// Those that the help and the completions offer.
std::vector<const Option*> shown_options(const Command& command);

struct ColumnGroup {
  std::string title;
  std::vector<Column> columns;
};

/// The usual columns, and then for each other kind of result those that it adds.
std::vector<ColumnGroup> columns_of(const Command& command);

/// In the order of the help.
const std::vector<Command>& all_commands();

}  // namespace gpuacct::cmd
