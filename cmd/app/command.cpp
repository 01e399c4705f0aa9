#include "app/command.h"

#include <algorithm>

#include "gpuacct/base/quantity.h"

namespace gpuacct::cmd {

std::optional<std::int64_t> Arguments::count(std::string_view name, std::int64_t least, std::int64_t most) const {
  return get(name, [&](const std::string& given) {
    const std::int64_t number = parse_count(given);
    if (number < least || number > most) fail("expected {} to {}", least, most);
    return number;
  });
}

std::vector<std::string> tables_of_money(std::vector<std::string> more) {
  more.insert(more.end(), {"rates", "outages", "stopped_vms", "charges", "credits", "budgets"});
  return more;
}

std::vector<const Option*> options_of(const Command& command) {
  std::vector<const Option*> options;
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) options.push_back(&option);
  }
  return options;
}

std::vector<const Option*> shown_options(const Command& command) {
  std::vector<const Option*> options = options_of(command);
  std::erase_if(options, [](const Option* option) { return option->hidden; });
  return options;
}

std::vector<ColumnGroup> columns_of(const Command& command) {
  if (command.columns == nullptr) return {};
  const std::vector<Column> usual = command.columns().columns;
  std::vector<ColumnGroup> groups{{"Columns", usual}};
  for (const OtherColumns& other : command.other_columns) {
    std::vector<Column> added = other.columns().columns;
    std::erase_if(added,
                  [&](const Column& column) { return std::ranges::count(usual, column.name, &Column::name) > 0; });
    groups.push_back({fmt::format("More columns with {}", other.when), std::move(added)});
  }
  return groups;
}

}  // namespace gpuacct::cmd
