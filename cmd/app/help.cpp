#include "app/help.h"

#include <array>

#include "gpuacct/base/text.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct::cmd {
namespace {

constexpr std::size_t page_width = 80;

constexpr std::array first_examples{"oc get nodes,pods -A -o json | gpuacct inventory",
                                    "gpuacct holders --source slurm --by project",
                                    "gpuacct quota why vision-lab --source kubernetes", "gpuacct top --source slurm",
                                    "gpuacct invoice --month last metrics/ sacct.txt"};

/// Wraps text that begins at column `indent`, and indents its further lines as far.
std::string wrapped(std::string_view text, std::size_t indent) {
  std::string lines;
  std::size_t column = indent;
  for (const std::string_view word : words(text)) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= page_width;
      lines += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    lines += word;
    column += word.size();
  }
  return lines + "\n";
}

std::string entry(std::string_view term, std::string_view text, std::size_t indent) {
  const std::string head = fmt::format("  {}  ", term);
  return (head.size() > indent ? fmt::format("  {}\n{:{}}", term, "", indent) : fmt::format("{:{}}", head, indent)) +
         wrapped(text, indent);
}

}  // namespace

std::string usage_of(const Command& command) {
  return std::string(trim(
      fmt::format("gpuacct {} {}{}", command.name, command.groups.empty() ? "" : "[OPTION...] ", command.operands)));
}

std::string spelling_of(const Option& option) {
  const std::string letter = option.letter == '\0' ? "" : fmt::format("-{}, ", option.letter);
  return std::string(trim(fmt::format("{}--{} {}", letter, option.name, option.value)));
}

std::string meaning_of(const Option& option) {
  return std::string(option.help) + (option.choices.empty() ? "" : fmt::format(" ({})", join(option.choices, ", "))) +
         (option.other_name.empty() ? "" : fmt::format("; also --{}", option.other_name));
}

std::string general_help() {
  std::string text = fmt::format("{}\n\nUsage: gpuacct COMMAND [OPTION...] [INPUT...]\n\nCommands:\n", about_program);
  for (const Command& command : all_commands()) text += entry(command.name, command.summary, 16);
  text += "\n" + wrapped(about_inputs, 0);
  for (const Reader& reader : all_readers()) {
    for (const Recipe& recipe : reader.recipes) text += fmt::format("  {}\n", recipe.command);
  }
  text += "\nExamples:\n";
  for (const std::string_view example : first_examples) text += fmt::format("  {}\n", example);
  text += "\n" + wrapped(about_clients, 0);
  return text + "\n" + wrapped(fmt::format("Exit status: {}", about_exit_status), 0) +
         "\n'gpuacct COMMAND --help' shows a command's options, columns and examples.\n'gpuacct --version' shows the "
         "version.\n";
}

std::string help_for(const Command& command) {
  std::string text = fmt::format("{}.\n\nUsage: {}\n\n{}\nExamples:\n", command.summary, usage_of(command),
                                 wrapped(command.description, 0));
  for (const std::string_view example : command.examples) text += fmt::format("  {}\n", example);
  for (const OptionGroup& group : command.groups) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) {
      if (!option.hidden) text += entry(spelling_of(option), meaning_of(option), 25);
    }
  }
  for (const ColumnGroup& group : columns_of(command)) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Column& column : group.columns) text += entry(column.name, column.help, 25);
  }
  return text;
}

}  // namespace gpuacct::cmd
