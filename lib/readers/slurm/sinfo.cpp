#include <algorithm>
#include <set>

#include "columns.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"

namespace gpuacct::slurm {
namespace {

constexpr std::string_view whole_command = "sinfo -a -N -O 'NodeList:|,Partition:|,Gres:|,GresUsed:|,StateLong:'";
constexpr std::int64_t most_unnamed = 1'000'000;

/// A row stands for one node or for several that are alike; its GRES is that of each.
class Rows {
 public:
  explicit Rows(Records& records) : records_(records) { records.topics.mark(Topic::nodes); }

  void add(std::string_view hostlist, std::string_view count, NodeText text) {
    if (!hostlist.empty()) {
      const std::vector<std::string> hosts = expand_hostlist(hostlist);
      if (all_digits(count) && std::ssize(hosts) != to_integer(count)) {
        fail("the row counts {} nodes and lists {}, so its list is cut short; use \"{}\"", count, hosts.size(),
             whole_command);
      }
      for (const std::string& host : hosts) {
        text.name = host;
        records_.add_node(make_node(text));
      }
      return;
    }
    const Node node = make_node(text).node;
    if (node.pools.empty()) return;
    partitions_.insert(text.partitions);
    if (partitions_.size() > 1)
      fail("a node may be in several of these partitions, and none is named; use \"{}\"", whole_command);
    const std::int64_t nodes = parse_count(count);
    if (std::ssize(unnamed_) + nodes > most_unnamed) fail("the rows count more than {} nodes", most_unnamed);
    unnamed_.insert(unnamed_.end(), static_cast<std::size_t>(nodes), node);
  }

  void finish() { records_.add_unnamed_nodes(std::move(unnamed_)); }

 private:
  Records& records_;
  std::vector<Node> unnamed_;
  std::set<std::string> partitions_;
};

bool is_gres(std::string_view word) {
  return word == "(null)" ||
         (contains(word, ":") && is_letter(word.front()) && !contains(word, "=") && !contains(word, "/")) ||
         word.starts_with("gpu:");
}

std::vector<std::string_view> cells_of(std::string_view line) {
  std::vector<std::string_view> cells = contains(line, "|") ? split(line, '|') : words(line);
  for (std::string_view& text : cells) text = trim(text);
  std::erase(cells, "");
  return cells;
}

/// With `sinfo -h` the cells have to tell: the nodes or their number first, then GRES and GRES in use, and a state.
bool read_headless(const TextFile& file, std::string_view text, Intake& intake) {
  std::string_view sample = text.substr(0, 4096);
  const auto first = cells_of(take_line(sample));
  const auto is_gpu_list = [](std::string_view word) { return word == "(null)" || word.starts_with("gpu:"); };
  if (first.size() < 2 || contains(first.front(), ":") || std::ranges::none_of(first, is_gpu_list) ||
      !contains(text, "gpu:"))
    return false;
  Rows rows(intake.draft<Records>());
  each_line(file, text, [&](std::string_view line) {
    const auto cells = cells_of(line);
    std::vector<std::string_view> gres;
    std::ranges::copy_if(cells, std::back_inserter(gres), is_gres);
    // Without a header nothing shows the widths, or which of several names is the node's.
    const auto state = std::ranges::find_if(cells, is_state);
    if (gres.empty() || gres.size() > 2 || contains(line, "   ") || cells.front().ends_with('*') ||
        is_gres(cells.front())) {
      fail("without a header this row cannot be read safely; use \"{}\"", whole_command);
    }
    NodeText node{.state = state == cells.end() ? "" : std::string(*state), .gres = gres.front()};
    if (gres.size() == 2) node.gres_used = gres.back();
    all_digits(cells.front()) ? rows.add("", cells.front(), node) : rows.add(cells.front(), "", node);
  });
  rows.finish();
  return true;
}

}  // namespace

bool read_sinfo(const TextFile& file, std::string_view text, Intake& intake) {
  std::string_view body = text;
  const Columns columns(take_line(body), "");
  const auto hosts = columns.find({"NODELIST", "HOSTNAMES"});
  const auto count = columns.find({"NODES"});
  const auto gres = columns.find({"GRES"});
  const auto used = columns.find({"GRES_USED"});
  const auto state = columns.find({"STATECOMPLETE", "STATE"});
  if (!hosts && !count) return read_headless(file, text, intake);
  if (!gres && (state || used)) fail("this sinfo output has no GRES column; use \"{}\"", whole_command);
  if (!gres) return false;

  Rows rows(intake.draft<Records>());
  Columns::Cells cells;
  each_line(file, body, [&](std::string_view line) {
    columns.split(line, cells);
    for (const auto column : {gres, used, hosts}) {
      if (!column || !columns.may_be_cut(line, cells, *column)) continue;
      fail("the {} cell {} fills its column, so sinfo may have cut it; use \"{}\"", columns.heading(*column),
           quote(cells[*column]), whole_command);
    }
    NodeText node{.state = std::string(cell(cells, state)),
                  .gres = cell(cells, gres),
                  .partitions = std::string(cell(cells, columns.find({"PARTITION"}))),
                  .reason = cell(cells, columns.find({"REASON"}))};
    if (used) node.gres_used = cells[*used];
    if (!hosts || !cells[*hosts].empty()) rows.add(cell(cells, hosts), cell(cells, count), node);
  });
  rows.finish();
  return true;
}

}  // namespace gpuacct::slurm
