#include "app/help.h"

#include "gpuacct/base/text.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct::cmd {
namespace {

constexpr std::size_t page_width = 80;

/// Goes on from column `indent`, and begins further lines there.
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

std::string describe(const Option& option) {
  const std::string letter = option.letter == '\0' ? "" : fmt::format("-{}, ", option.letter);
  const std::string choices = option.choices.empty() ? "" : fmt::format(" ({})", join(option.choices, ", "));
  return entry(trim(fmt::format("{}--{} {}", letter, option.name, option.value)), std::string(option.help) + choices,
               25);
}

}  // namespace

std::string general_help() {
  std::string text =
      "Which GPUs exist, who holds them, and what each project owes.\n\nUsage: gpuacct COMMAND [OPTION...] "
      "[INPUT...]\n\nCommands:\n";
  for (const Command& command : all_commands()) text += entry(command.name, command.summary, 16);
  text += "\n" +
          wrapped(
              "An INPUT is a file, a folder, - for standard input, or CLUSTER=PATH. Its kind is recognised by its "
              "content, and it may be gzipped. Saved Prometheus range queries and NERC collector files are read, and "
              "so is the output of:",
              0);
  for (const Reader& reader : all_readers()) {
    for (const Recipe& recipe : reader.recipes) text += fmt::format("  {}\n", recipe.command);
  }
  text += "\nExamples:\n";
  for (const Command& command : all_commands()) text += fmt::format("  {}\n", command.examples.front());
  return text + "\n" +
         wrapped(
             "Exit status: 0 done; 1 the answer is no; 2 bad call, configuration or input, and nothing was written; 3 "
             "written, but incomplete.",
             0) +
         "\n'gpuacct COMMAND --help' has a command's options and columns; --version has the version.\n";
}

std::string help_for(const Command& command) {
  std::string text = fmt::format("{}.\n\nUsage: gpuacct {} [OPTION...] {}\n\n{}\nExamples:\n", command.summary,
                                 command.name, command.operands, wrapped(command.description, 0));
  for (const std::string_view example : command.examples) text += fmt::format("  {}\n", example);
  for (const OptionGroup& group : command.groups) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) text += describe(option);
  }
  if (command.columns == nullptr) return text;
  text += "\nColumns:\n";
  for (const Column& column : command.columns().columns) text += entry(column.name, column.help, 25);
  return text;
}

}  // namespace gpuacct::cmd
