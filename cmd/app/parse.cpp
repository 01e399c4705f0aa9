#include "app/parse.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <span>

#include "gpuacct/base/text.h"
#include "gpuacct/output/render.h"

namespace gpuacct::cmd {
namespace {

using Words = std::vector<std::string>;

/// CLI11 takes the word `++` for the end of a subcommand, and drops it. So it is given this instead, which no command
/// line can contain.
constexpr std::string_view escaped_plus_plus("++\0", 3);

std::string as_typed(const std::string& word) { return word == escaped_plus_plus ? "++" : word; }

bool looks_like_option(const std::string& word) { return word.size() > 1 && word.front() == '-'; }

const Option* option_named(std::string_view name, const Command& command) {
  const std::vector<const Option*> options = options_of(command);
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : *found;
}

/// `noun` is the first word of a command of two, if that was typed. `word` stands where a command's name should.
[[noreturn]] void refuse_command(const std::string& noun, const std::string& word) {
  Words names;
  for (const Command& command : all_commands()) {
    if (noun.empty() || command.name.starts_with(noun + " "))
      names.emplace_back(noun.empty() ? before(command.name, " ") : after(command.name, " "));
  }
  if (word.empty() && !noun.empty()) fail("{} needs one of {}", noun, join(names, ", "));
  const std::string lead = noun.empty() ? "" : noun + " ";
  const auto near = nearest(word, names);
  fail("unknown command {}; {}", quote(lead + word),
       near ? fmt::format("did you mean '{}{}'?", lead, *near) : "'gpuacct --help' lists them");
}

[[noreturn]] void refuse_option(const Command& command, const std::string& word) {
  static const std::map<std::string, std::string> of_other_tools{
      {"--to", "--until"}, {"--end", "--until"},  {"-E", "--until"},          {"--start", "--from"}, {"-S", "--from"},
      {"-u", "--user"},    {"-p", "--partition"}, {"--account", "--project"}, {"--group-by", "--by"}};
  const std::string_view bare = after(word, "--");
  const bool is_format = std::ranges::count(format_names(), bare) > 0;
  if ((is_format || bare == "format") && option_named("output", command) != nullptr)
    fail("unknown option {}; the format is chosen with -o, as in -o {}", quote(word), is_format ? bare : "json");
  const bool is_typo = std::ranges::none_of(all_commands(), [&](const auto& any) { return option_named(bare, any); });
  Words names;
  for (const Option* option : options_of(command)) {
    const std::string& name = names.emplace_back(fmt::format("--{}", option->name));
    if (name.starts_with(word + "-") || (of_other_tools.contains(word) && of_other_tools.at(word) == name))
      fail("unknown option {}; did you mean '{}'?", quote(word), name);
  }
  if (const auto near = nearest(word, names); near && is_typo)
    fail("unknown option {}; did you mean '{}'?", quote(word), *near);
  fail("unknown option {}; see 'gpuacct {} --help'", quote(word), command.name);
}

void check_choice(const Option& option, std::string_view value) {
  // The choice `label:KEY` stands for any key.
  const std::string choice = std::string(before(value, ":")) + (contains(value, ":") ? ":KEY" : "");
  if (option.choices.empty() || (std::ranges::count(option.choices, choice) > 0 && !value.ends_with(':'))) return;
  if (option.name == "output" && value.find_first_of("./") != std::string_view::npos)
    fail("--output: {} is not a format; to write a file, use --output-file {}", quote(value), shell_word(value));
  fail("--{}: {} is not a choice; {}", option.name, quote(value), suggest(value, option.choices));
}

/// Each command is a subcommand of CLI11's. The top level has the options of all commands, so that they may also stand
/// before the command's name.
class Parser {
 public:
  Parser() {
    app_.set_help_flag();
    app_.allow_extras()->fallthrough()->require_subcommand(0, 1);
    app_.add_flag("-h,--help", call_.wants_help);
    app_.add_flag("--version", call_.wants_version);
    app_.add_subcommand("help")->silent()->preparse_callback([this](std::size_t) { call_.wants_help = true; });
    std::map<std::string_view, CLI::App*> nouns;
    std::map<std::string_view, const Option*> options;
    for (const Command& command : all_commands()) {
      const std::string noun(before(command.name, " "));
      CLI::App*& first = nouns[before(command.name, " ")];
      if (first == nullptr) first = app_.add_subcommand(noun);
      CLI::App* const own = noun == command.name ? first : first->add_subcommand(std::string(after(command.name, " ")));
      own->preparse_callback([this, own, &command](std::size_t) { begin(command, *own); });
      for (const Option* option : options_of(command)) options.emplace(option->name, option);
    }
    for (const auto& [name, option] : options) declare(*option, app_);
  }

  /// `words` must end with `--`. An option that lacks its value takes that as its value, which `store` refuses.
  Call parse(const Words& words) {
    try {
      app_.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
      fail("{}; see 'gpuacct --help'", error.what());
    }
    Words rest = app_.remaining();
    std::erase(rest, "--");
    std::ranges::transform(rest, rest.begin(), as_typed);
    if (call_.wants_version) return call_;
    if (call_.command == nullptr) {
      const std::string noun = app_.get_subcommands().empty() ? "" : app_.get_subcommands().front()->get_name();
      const std::string word = rest.empty() || looks_like_option(rest.front()) ? "" : rest.front();
      if (noun.empty() ? !word.empty() : !call_.wants_help) refuse_command(noun, word);
    } else if (const auto unknown = std::ranges::find_if(rest, looks_like_option); unknown != rest.end()) {
      if (!call_.wants_help) refuse_option(*call_.command, std::string(before(*unknown, "=")));
    }
    call_.arguments.operands = std::move(rest);
    return call_;
  }

 private:
  void begin(const Command& command, CLI::App& own) {
    if (const Words stray = app_.remaining(); !stray.empty() && !looks_like_option(stray.front()))
      refuse_command(own.get_parent()->get_name(), as_typed(stray.front()));
    call_.command = &command;
    for (const Option* option : options_of(command)) declare(*option, own);
  }

  void declare(const Option& option, CLI::App& app) {
    std::string names = fmt::format("--{}", option.name);
    if (option.letter != '\0') names += fmt::format(",-{}", option.letter);
    if (!option.other_name.empty()) names += fmt::format(",--{}", option.other_name);
    CLI::Option* const added = option.value.empty() ? app.add_flag(names)->disable_flag_override()
                                                    : app.add_option(names)->expected(1)->allow_extra_args(false);
    added->take_all()->each([this, &option](const std::string& text) { store(option.name, as_typed(text)); });
  }

  /// CLI11 calls this once it has read all words, so the command is known.
  void store(std::string_view name, const std::string& text) {
    if (call_.command == nullptr || call_.wants_help || call_.wants_version) return;
    const Option* const option = option_named(name, *call_.command);
    if (option == nullptr) refuse_option(*call_.command, fmt::format("--{}", name));
    if (text == "--" || (looks_like_option(text) && app_.get_option_no_throw(std::string(before(text, "=")))))
      fail("--{0} needs a value, as in --{0} {1}", name, option->value);
    Words& values = call_.arguments.options[std::string(name)];
    for (const std::string_view value :
         option->takes == Option::Takes::list ? split(text, ',') : std::vector<std::string_view>{text}) {
      if (value.empty()) fail("--{} has an empty value; expected {}", name, option->value);
      check_choice(*option, value);
      values.emplace_back(value);
    }
    if (option->takes == Option::Takes::one && values.back() != values.front())
      fail("--{} is given twice, with different values; keep one", name);
  }

  CLI::App app_;
  Call call_;
};

}  // namespace

Call parse_call(std::vector<std::string> words) {
  // In a subcommand, CLI11 takes `--` for the end of the subcommand and not of the options.
  const auto mark = std::ranges::find(words, "--");
  Words head;
  for (const std::string& word : std::span(words.begin(), mark)) {
    // `--project=$UNSET` would take the next word for its value.
    const bool is_empty = word.starts_with("--") && word.find('=') == word.size() - 1;
    head.push_back(word == "++" ? std::string(escaped_plus_plus) : word);
    if (is_empty) head.emplace_back();
  }
  head.emplace_back("--");
  Call call = Parser().parse(head);
  if (mark != words.end()) call.arguments.operands.insert(call.arguments.operands.end(), mark + 1, words.end());
  if (call.arguments.has("all-namespaces") && call.arguments.has("project"))
    fail("-A is every project and --project (-n) is only some; keep one");
  return call;
}

}  // namespace gpuacct::cmd
