#include "app/parse.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>

#include "gpuacct/base/text.h"
#include "gpuacct/output/render.h"

namespace gpuacct::cmd {
namespace {

using Words = std::vector<std::string>;

bool is_spelt(const Option& option, const std::string& word) {
  return word == fmt::format("--{}", option.name) || word == std::string{'-', option.letter} ||
         (!option.other_name.empty() && word == fmt::format("--{}", option.other_name));
}

/// True for `--config` or `-o`, whose value is the next word.
bool takes_next_word(const std::string& word) {
  const auto is_it = [&](const Option* option) { return !option->value.empty() && is_spelt(*option, word); };
  return std::ranges::any_of(all_commands(),
                             [&](const Command& command) { return std::ranges::any_of(options_of(command), is_it); });
}

/// Takes the command's name out of the words. Options may stand before it.
const Command* take_command(Words& words, Call& call) {
  auto first = words.begin();
  while (first != words.end() && first->starts_with('-'))
    first += takes_next_word(*first) && first + 1 != words.end() ? 2 : 1;
  if (first != words.end() && *first == "help") {
    call.wants_help = true;
    first = words.erase(first);
  }
  if (first == words.end()) return nullptr;
  const std::string pair = first + 1 != words.end() ? first[0] + " " + first[1] : *first;
  Words names;
  Words verbs;
  for (const std::string& name : {pair, *first}) {
    const auto found = std::ranges::find(all_commands(), name, &Command::name);
    if (found == all_commands().end()) continue;
    words.erase(first, first + std::ranges::count(name, ' ') + (name == *first && contains(name, " ") ? 0 : 1));
    return &*found;
  }
  for (const Command& command : all_commands()) {
    names.emplace_back(command.name);
    names.emplace_back(before(command.name, " "));
    if (before(command.name, " ") == *first) verbs.emplace_back(command.name);
  }
  if (!verbs.empty() && call.wants_help) return nullptr;
  if (!verbs.empty() && (first + 1 == words.end() || first[1].starts_with('-'))) {
    for (std::string& verb : verbs) verb = std::string(after(verb, " "));
    fail("{} needs one of {}", *first, join(verbs, ", "));
  }
  if (!verbs.empty()) fail("unknown command {}; {}", quote(pair), suggest(pair, verbs));
  const auto near = nearest(*first, names);
  fail("unknown command {}; {}", quote(*first),
       near ? fmt::format("did you mean '{}'?", *near) : "'gpuacct --help' lists them");
}

Words checked_values(const Option& option, const Words& given) {
  Words values;
  for (const std::string& text : given) {
    for (const std::string_view value :
         option.takes == Option::Takes::list ? split(text, ',') : std::vector<std::string_view>{text}) {
      if (value.empty()) fail("--{} has an empty value; expected {}", option.name, option.value);
      // A choice such as `label:KEY` stands for any key.
      const std::string choice =
          after(value, ":").empty() ? std::string(value) : std::string(before(value, ":")) + ":KEY";
      if (!option.choices.empty() && std::ranges::count(option.choices, choice) == 0) {
        if (option.name == "output" && value.find_first_of("./") != std::string_view::npos)
          fail("--output: {} is not a format; to write a file, use --output-file {}", quote(value), shell_word(value));
        fail("--{}: {} is not a choice; {}", option.name, quote(value), suggest(value, option.choices));
      }
      values.emplace_back(value);
    }
  }
  if (option.takes == Option::Takes::one && std::ranges::count(values, values.front()) != std::ssize(values)) {
    fail("--{} is given twice, with different values; keep one", option.name);
  }
  return values;
}

/// The parser would take the option that follows for the value.
void require_values(const std::vector<const Option*>& options, const Words& words) {
  const auto option_at = [&](std::size_t index) -> const Option* {
    const std::string word(before(words[index], "="));
    const auto found = std::ranges::find_if(options, [&](const Option* option) { return is_spelt(*option, word); });
    return found == options.end() ? nullptr : *found;
  };
  for (std::size_t index = 0; index < words.size() && words[index] != "--"; ++index) {
    const Option* const option = option_at(index);
    if (option == nullptr || option->value.empty() || contains(words[index], "=")) continue;
    if (index + 1 == words.size() || option_at(index + 1) != nullptr)
      fail("{0} needs a value, as in {0} {1}", words[index], option->value);
  }
}

[[noreturn]] void refuse_unknown(const Command& command, std::string_view word) {
  Words names;
  for (const Option* option : options_of(command)) names.push_back(fmt::format("--{}", option->name));
  const std::string_view bare = after(word, "--");
  const bool is_format = std::ranges::count(format_names(), bare) > 0;
  if ((is_format || bare == "format") && std::ranges::count(names, "--output") > 0)
    fail("unknown option {}; the format is chosen with -o, as in -o {}", quote(word), is_format ? bare : "json");
  // A name that was cut short is further from the whole than a typo is.
  const auto longer =
      std::ranges::find_if(names, [&](const std::string& name) { return name.starts_with(fmt::format("{}-", word)); });
  // What another command takes is spelt rightly.
  const auto takes_it = [&](const Command& other) {
    return std::ranges::count(options_of(other), bare, &Option::name) > 0;
  };
  std::optional<std::string> near;
  if (std::ranges::none_of(all_commands(), takes_it)) near = nearest(word, names);
  if (longer != names.end()) near = *longer;
  for (const auto& [theirs, ours] : {std::pair{"--to", "--until"},
                                     {"--end", "--until"},

                                     {"--start", "--from"},

                                     {"-u", "--user"},
                                     {"-p", "--partition"},
                                     {"-S", "--from"},
                                     {"-E", "--until"},
                                     {"--account", "--project"},
                                     {"--group-by", "--by"}}) {
    if (word == theirs && std::ranges::count(names, ours) > 0) near = ours;
  }
  fail("unknown option {}; {}", quote(word),
       near ? fmt::format("did you mean '{}'?", *near) : fmt::format("see 'gpuacct {} --help'", command.name));
}

Arguments parse_arguments(const Command& command, Words words) {
  const std::vector<const Option*> options = options_of(command);
  require_values(options, words);
  Arguments arguments;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.add_option("operands", arguments.operands);
  for (const Option* option : options) {
    const std::string letter = option->letter == '\0' ? "" : fmt::format("-{},", option->letter);
    const std::string spelling =
        fmt::format("{}--{}{}{}", letter, option->name, option->other_name.empty() ? "" : ",--", option->other_name);
    if (option->value.empty()) {
      app.add_flag(spelling)->disable_flag_override();
    } else {
      app.add_option(spelling)->expected(1)->take_all()->allow_extra_args(false);
    }
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    fail("{}; see 'gpuacct {} --help'", error.what(), command.name);
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") refuse_unknown(command, before(extra, "="));
  }
  for (const Option* option : options) {
    const Words given = app.get_option(fmt::format("--{}", option->name))->results();
    if (!given.empty()) arguments.options.emplace(option->name, checked_values(*option, given));
  }
  if (arguments.has("all-namespaces") && arguments.has("project"))
    fail("-A is every project and --project (-n) is only some; keep one");
  return arguments;
}

}  // namespace

Call parse_call(std::vector<std::string> words) {
  const auto has = [&](std::string_view word) {
    const auto end = std::ranges::find(words, "--");
    return std::find(words.begin(), end, word) != end;
  };
  Call call{.wants_help = has("--help") || has("-h"), .wants_version = has("--version")};
  if (call.wants_version) return call;
  call.command = take_command(words, call);
  if (call.command != nullptr && !call.wants_help) call.arguments = parse_arguments(*call.command, std::move(words));
  return call;
}

}  // namespace gpuacct::cmd
