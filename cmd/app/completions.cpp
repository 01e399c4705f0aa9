#include "app/completions.h"

#include <set>
#include <vector>

#include "app/command.h"
#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

using Words = std::vector<std::string>;

/// Both shells run this. It sets `name` to the command among its arguments, and `at` to the place of its last word.
constexpr std::string_view find_command = R"sh(_gpuacct_find() {
  local word skip='' place=0
  for word in "$@"; do
    place=$((place + 1))
    if [[ $word == = ]]; then skip=1; continue; fi
    if [[ -n $skip ]]; then skip=''; continue; fi
    case $word in
    @VALUED@) skip=1; continue ;;
    -* | help) continue ;;
    esac
    case ${name:+$name }$word in
    @NAMES@) name=${name:+$name }$word at=$place ;;
    *) return 0 ;;
    esac
  done
}
)sh";

constexpr std::string_view bash_script = R"sh(# Completion of gpuacct for bash, written by 'gpuacct completion bash'.
@FIND@
_gpuacct() {
  local cur=$2 prev=$3 name='' at=0 options='--help --version' values='' files='' head='' word
  # Bash parts --output=csv into three words.
  if [[ ${COMP_WORDS[COMP_CWORD]} != = && $prev == = ]]; then prev=${COMP_WORDS[COMP_CWORD - 2]}; fi
  _gpuacct_find "${COMP_WORDS[@]:1:COMP_CWORD-1}"
  case $name in
@COMMANDS@  esac
  if ((at == COMP_CWORD - 1)) || [[ -z $name ]]; then
    case $name in
@VERBS@    esac
  fi
  case $name/$prev in
@VALUES@  *) if [[ $cur == -* ]]; then values=$options files=''; fi ;;
  esac
  if [[ -z $files && $cur == *,* ]]; then head=${cur%,*},; fi
  if [[ $prev == --sort && ${cur#"$head"} == -* ]]; then head+=-; fi
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$head$word"); done < <(compgen -W "$values" -- "${cur#"$head"}")
  if [[ -n $files ]]; then compopt -o default 2>/dev/null; fi
  return 0
}
complete -F _gpuacct gpuacct
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef gpuacct
# Completion of gpuacct for zsh, written by 'gpuacct completion zsh'.
@FIND@
_gpuacct() {
  local name='' at=0 ret=1
  local -a verbs
  _gpuacct_find "${(@)words[2,CURRENT-1]}"
  if [[ -z $name && $words[CURRENT-1] == -* && $words[CURRENT-1] != *=* ]]; then _files; return; fi
  if ((at == CURRENT - 2)) || [[ -z $name ]]; then
    case $name in
@VERBS@    esac
    (($#verbs)) && _describe command verbs && ret=0
  fi
  shift $at words
  ((CURRENT -= at))
  case $name in
  '') _arguments --help --version && ret=0 ;;
@COMMANDS@  esac
  return ret
}
if [[ $funcstack[1] == _gpuacct ]]; then _gpuacct "$@"; else compdef _gpuacct gpuacct; fi
)sh";

bool takes_file(const Option& option) { return option.value == "FILE" || option.value == "DIR"; }
bool takes_files(const Command& command) {
  return contains(command.operands, "INPUT") || contains(command.operands, "FILE");
}

/// Of operands written as `bash|zsh`, the words.
std::string operand_choices(const Command& command) {
  return contains(command.operands, "|") && !takes_files(command) ? replace_all(command.operands, "|", " ") : "";
}

std::string choices_of(const Command& command, const Option& option) {
  Words choices = option.choices;
  if (option.name == "columns" || option.name == "sort") {
    for (const ColumnGroup& group : columns_of(command)) {
      for (const Column& column : group.columns) choices.emplace_back(column.name);
    }
  }
  return join(choices, " ");
}

Words spellings(const Option& option) {
  Words names{fmt::format("--{}", option.name)};
  if (option.letter != '\0') names.push_back({'-', option.letter});
  return names;
}

/// For what has been typed of a command's name, the words that may follow, each with its summary.
std::map<std::string, std::map<std::string, std::string>> next_words() {
  std::map<std::string, std::map<std::string, std::string>> next;
  for (const Command& command : all_commands()) {
    const std::string first(before(command.name, " "));
    if (first == command.name) {
      next[""][first] = command.summary;
    } else {
      next[""].emplace(first, fmt::format("The {} commands", first));
      next[first].emplace(after(command.name, " "), command.summary);
    }
  }
  return next;
}

std::string filled(std::string_view script, std::string_view commands, std::string_view verbs) {
  std::set<std::string> valued;
  std::set<std::string> names;
  for (const Command& command : all_commands()) {
    names.insert({shell_word(command.name), shell_word(before(command.name, " "))});
    for (const Option* option : options_of(command)) {
      const Words each = spellings(*option);
      if (!option->value.empty()) valued.insert(each.begin(), each.end());
    }
  }
  const std::string find =
      replace_all(replace_all(find_command, "@VALUED@", join(valued, " | ")), "@NAMES@", join(names, " | "));
  return replace_all(replace_all(replace_all(script, "@FIND@", find), "@COMMANDS@", commands), "@VERBS@", verbs);
}

/// An option as `_arguments` wants it.
std::string zsh_spec(const Command& command, const Option& option, const std::string& spelling) {
  std::string help(option.help);
  for (const std::string mark : {"\\", "[", "]", ":"}) help = replace_all(help, mark, "\\" + mark);
  const std::string name = (option.takes == Option::Takes::one ? "" : "*") + spelling;
  if (option.value.empty()) return fmt::format("{}[{}]", name, help);
  std::string action = takes_file(option) ? "_files" : " ";
  if (const std::string choices = choices_of(command, option); !choices.empty())
    action = option.takes == Option::Takes::list ? "_sequence compadd - " + choices : "(" + choices + ")";
  return fmt::format("{}{}[{}]:{}:{}", name, spelling.starts_with("--") ? "=" : "+", help,
                     replace_all(option.value, ":", "\\:"), action);
}

}  // namespace

std::string bash_completion() {
  std::string commands;
  std::string values;
  for (const Command& command : all_commands()) {
    Words names{"--help"};
    std::map<std::string, Words> patterns;  // By what is offered after them.
    for (const Option* option : shown_options(command)) {
      names.push_back(spellings(*option).front());
      if (option->value.empty()) continue;
      const std::string offer =
          fmt::format("values='{}' files='{}'", choices_of(command, *option), takes_file(*option) ? "1" : "");
      for (const std::string& spelling : spellings(*option))
        patterns[offer].push_back(shell_word(fmt::format("{}/{}", command.name, spelling)));
    }
    commands += fmt::format("  '{}') options='{}' values='{}' files='{}' ;;\n", command.name, join(names, " "),
                            operand_choices(command), takes_files(command) ? "1" : "");
    for (const auto& [offer, each] : patterns) values += fmt::format("  {}) {} ;;\n", join(each, " | "), offer);
  }
  std::string verbs;
  for (const auto& [typed, next] : next_words()) {
    Words names;
    for (const auto& [word, summary] : next) names.push_back(word);
    verbs += fmt::format("    '{}') values='{}' ;;\n", typed, join(names, " "));
  }
  // Before the command, which of the options it takes is not known yet.
  values += "  /--*-file | /--config | /--ledger) values='' files=1 ;;\n";
  return replace_all(filled(bash_script, commands, verbs), "@VALUES@", values);
}

std::string zsh_completion() {
  std::string commands;
  for (const Command& command : all_commands()) {
    Words specs{"--help"};
    for (const Option* option : shown_options(command)) {
      for (const std::string& spelling : spellings(*option))
        specs.push_back(shell_word(zsh_spec(command, *option, spelling)));
    }
    const std::string choices = operand_choices(command);
    const std::string other = choices.empty() ? "*:operand: " : ":operand:(" + choices + ")";
    specs.push_back(shell_word(takes_files(command) ? "*:input:_files" : other));
    commands += fmt::format("  '{}') _arguments -S : {} && ret=0 ;;\n", command.name, join(specs, " \\\n    "));
  }
  std::string verbs;
  for (const auto& [typed, next] : next_words()) {
    Words described;
    for (const auto& [word, summary] : next) described.push_back(shell_word(fmt::format("{}:{}", word, summary)));
    verbs += fmt::format("    '{}') verbs=({}) ;;\n", typed, join(described, "\n      "));
  }
  return filled(zsh_script, commands, verbs);
}

}  // namespace gpuacct::cmd
