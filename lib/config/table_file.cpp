#include "table_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "csv_table.h"
#include "gpuacct/base/host_index.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/input/document.h"
#include "gpuacct/input/packing.h"
#include "gpuacct/input/terminal_noise.h"

namespace gpuacct {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

/// The joiners U+200C and U+200D stay, since names in some scripts need them.
std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  if (is_ascii(text)) return plain;
  for (const char* space : {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u202f"})
    plain = replace_all(plain, space, " ");
  for (const char* blank : {"\u00ad", "\u200b", "\u200e", "\u200f", "\u2060", "\ufeff"})
    plain = replace_all(plain, blank, "");
  return plain;
}

/// Also for what JSON and YAML write as an escape.
void make_plain(std::string& value) {
  if (is_ascii(value)) return;
  value = with_plain_spaces(value);
  for (const auto& [open, close] :
       {std::pair{"\u201c", "\u201d"}, {"\u2018", "\u2019"}, {"\u201e", "\u201c"}, {"\u201d", "\u201d"}}) {
    std::string_view inside = trim(value);
    if (strip_prefix(inside, open) && strip_suffix(inside, close) && !contains(inside, close))
      value = std::string(inside);
  }
}

void make_plain(Tree& tree) {
  make_plain(tree.key);
  make_plain(tree.text);
  for (Tree& child : tree.children) make_plain(child);
}

/// With plain spaces, and without the prompts above and below it, as when `cat` was copied along with the file. It
/// keeps its line numbers.
std::string tidied(std::string_view original) {
  const std::string plain = with_plain_spaces(original);
  std::string_view text = plain;
  const auto is_noise = [](std::string_view line) { return is_prompt(line) || is_fence(line); };
  std::string above;
  for (std::string_view rest = text; is_noise(take_line(rest)); text = rest) above += '\n';
  const std::string_view last = trim(text).substr(trim(text).rfind('\n') + 1);
  // `$ 2.50,A100` is a row.
  if (is_noise(last) && last.find_first_of(",;\t") == std::string::npos) text = {text.data(), last.data()};
  return above.append(text);
}

Tree merged(std::vector<Tree> documents) {
  if (documents.empty()) return {};
  Tree& first = documents.front();
  for (auto next = documents.begin() + 1; next != documents.end(); ++next) {
    const auto repeats = [&](const Tree& child) { return first.find(child.key) != nullptr; };
    if (next->kind != first.kind || std::ranges::any_of(next->children, repeats)) {
      throw Error("a second document begins here; merge it into the first", next->line);
    }
    first.children.insert(first.children.end(), next->children.begin(), next->children.end());
  }
  return std::move(first);
}

Tree parse_tidy_yaml(std::string_view text) {
  Tree tree = merged(parse_yaml(text));
  make_plain(tree);
  return tree;
}

/// A pattern that is not valid counts as none, and is refused with its entry.
std::size_t hosts_in(const Tree& value) {
  std::size_t hosts = 0;
  for (const Tree& item : value.children) hosts += hosts_in(item);
  try {
    return hosts + HostIndex::count(value.text);
  } catch (const Error&) {
    return hosts;
  }
}

}  // namespace

std::string decode_table(std::string_view bytes) {
  if (const auto packing = describe_packing(bytes)) fail("{}", *packing);
  if (contains(bytes, {"\0", 1})) fail("it is not a text file; save it as YAML, JSON or CSV");
  if (is_utf8(bytes)) return std::string(bytes);
  // Read as Windows-1252, a name in UTF-8 would become another name.
  std::size_t number = 0;
  for (const std::string_view line : split(bytes, '\n')) {
    ++number;
    if (is_utf8(line) && std::ranges::any_of(line, [](char c) { return (c & 0x80) != 0; }))
      throw Error("this line is in UTF-8 and others are not; save the whole file as UTF-8", number);
  }
  return windows1252_to_utf8(bytes);
}

Tree parse_settings(std::string_view text) { return parse_tidy_yaml(tidied(text)); }

Tree parse_table(std::string_view text, const std::string& key, const std::vector<std::string>& keys, Sheet& sheet,
                 Notes& notes) {
  const std::string tidy = tidied(text);
  if (trim(tidy).empty()) fail("the file is empty; a table with no entries is written []");
  const bool structured = looks_like_json(tidy) || looks_like_yaml(tidy);
  if (!structured || lower(sheet.file).ends_with(".csv")) {
    if (auto rows = read_csv_table(tidy, keys, sheet, notes)) {
      make_plain(*rows);
      return std::move(*rows);
    }
  }
  Tree tree = parse_tidy_yaml(tidy);
  if (!structured && tree.kind == Tree::Kind::scalar) {
    fail("found no header with a '{}' column; the columns of this table are {}", keys.front(), join(keys, ", "));
  }
  return tree.find(key) != nullptr ? *tree.find(key) : tree;
}

void survey(const Tree& table, Spelling& spelling) {
  std::size_t hosts = 0;
  for (const Tree& entry : table.children) {
    for (const Tree& value : entry.children) {
      if (value.key == "from" || value.key == "until" || value.key == "month" || value.key == "first_invoice")
        spelling.saw_date(value.text);
      if (value.key == "rate" || value.key == "cpus" || value.key == "discount" || value.key == "amount")
        spelling.saw_number(value.text);
      if (value.key == "share") spelling.saw_number(trim(before(value.text, "%")));
      if (value.key == "match" || value.key == "nodes") hosts += hosts_in(value);
    }
    at_line(entry.line, [&] { HostIndex::check_total(hosts); });
  }
}

}  // namespace gpuacct
