#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "columns.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/open_end.h"
#include "lines.h"
#include "outputs.h"
#include "records.h"
#include "sinfo_cuts.h"

namespace gpuacct::slurm {
namespace {

constexpr std::string_view whole_command = "sinfo -a -N -O 'NodeList:|,Partition:|,Gres:|,GresUsed:|,StateLong:'";
/// The limit on the nodes of all rows together. A node counts once for each of its partitions.
constexpr std::int64_t most_nodes = 500'000;

/// A row stands for one node or for several that are alike; its GRES is that of each.
class Rows {
 public:
  explicit Rows(Records& records) : records_(records) { records.topics.mark(Topic::nodes); }

  void add(std::string_view hostlist, std::string_view count, NodeText text) {
    if (!hostlist.empty()) {
      const auto hosts = static_cast<std::int64_t>(count_hostlist(hostlist));
      if (all_digits(count) && hosts != to_integer(count)) {
        fail("the row counts {} nodes and lists {}, so its list is cut short; use \"{}\"", count, hosts, whole_command);
      }
      count_nodes(hosts);
      text.name = hostlist;
      NodeRecord record = make_node(text);
      if (hostlist.find_first_of("[,") == std::string::npos) {
        records_.add_node(std::move(record));
      } else {
        groups_.push_back(std::move(text));
      }
      return;
    }
    const NodeRecord record = make_node(text);
    const Node& node = record.node;
    std::ranges::copy(record.strangers, std::back_inserter(records_.strangers));
    if (node.pools.empty()) return;
    partitions_.insert(text.partitions);
    if (partitions_.size() > 1)
      fail("these rows do not name their nodes, so a node that is in several partitions would count twice; use \"{}\"",
           whole_command);
    const std::int64_t nodes = parse_count(count);
    count_nodes(nodes);
    unnamed_.emplace_back(static_cast<std::size_t>(nodes), node);
  }

  void finish() {
    for (NodeText text : groups_) {
      for (const std::string& host : expand_hostlist(text.name)) {
        text.name = host;
        records_.add_node(make_node(text));
      }
    }
    std::vector<Node> nodes;
    for (const auto& [count, node] : unnamed_) nodes.insert(nodes.end(), count, node);
    records_.add_unnamed_nodes(std::move(nodes));
  }

 private:
  void count_nodes(std::int64_t more) {
    nodes_ += more;
    if (nodes_ > most_nodes) fail("the rows stand for more than {} nodes; use '{}'", most_nodes, nodes_command);
  }

  Records& records_;
  std::int64_t nodes_ = 0;
  std::vector<NodeText> groups_;  ///< They are expanded once all rows are counted.
  std::vector<std::pair<std::size_t, Node>> unnamed_;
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

HeadlessRow headless_row(std::string_view line, const std::vector<std::string_view>& cells, bool padded) {
  std::vector<std::string_view> gres;
  std::ranges::copy_if(cells, std::back_inserter(gres), is_gres);
  const auto refuse = [] { fail("without a header this row cannot be read safely; use \"{}\"", whole_command); };
  // A first cell that ends in `*` is the default partition.
  if (gres.empty() || gres.size() > 2 || cells.front().ends_with('*') || is_gres(cells.front())) refuse();
  HeadlessRow row{.line = line, .nodes = cells.front(), .gres = gres.front()};
  if (gres.size() == 2) row.used = gres.back();
  if (const auto state = std::ranges::find_if(cells, is_state); state != cells.end()) row.state = *state;
  if (padded && fills_padded_column(row)) refuse();
  return row;
}

/// Gives a row without a known state the cell in the place where the other rows have theirs, such as `drai`. The node
/// is then reported as having a cut state, and does not pass for one without any.
void add_cut_states(std::vector<HeadlessRow>& rows) {
  const auto known = std::ranges::find_if(rows, [](const HeadlessRow& row) { return !row.state.empty(); });
  if (known == rows.end()) return;
  const auto usual = cells_of(known->line);
  const auto column = static_cast<std::size_t>(std::ranges::find(usual, known->state) - usual.begin());
  for (HeadlessRow& row : rows) {
    if (!row.state.empty()) continue;
    if (const auto cells = cells_of(row.line); cells.size() == usual.size()) row.state = cells[column];
  }
}

/// Looks for signs that the first cells of the rows are not the nodes, but partitions or numbers of CPUs.
class FirstColumn {
 public:
  void add(const std::vector<std::string_view>& cells) {
    const std::string_view first = cells.front();
    firsts_.insert(first);
    const auto is_other = [](std::string_view text) { return !is_gres(text) && !is_state(text); };
    const auto other = std::find_if(cells.begin() + 1, cells.end(), is_other);
    const bool has_digit = std::ranges::any_of(first, is_digit);
    if (other == cells.end()) return;
    if (std::ranges::any_of(*other, is_digit) && is_letter(other->front())) numbered_names_.insert(*other);
    const auto is_numbered = [&](std::string_view text) {
      return is_other(text) && std::ranges::any_of(text, is_digit);
    };
    const auto is_hostlist = [](std::string_view text) { return is_letter(text.front()) && contains(text, "["); };
    is_doubtful_ = is_doubtful_ || all_digits(first) || std::any_of(other, cells.end(), is_hostlist) ||
                   (!has_digit && std::any_of(other, cells.end(), is_numbered));
  }

  [[nodiscard]] bool is_doubtful() const { return is_doubtful_ || numbered_names_.size() > firsts_.size(); }

 private:
  std::set<std::string_view> firsts_;
  std::set<std::string_view> numbered_names_;
  bool is_doubtful_ = false;
};

/// `sinfo -h` has no headings, so cells are known by their content: first the nodes or their number, then the GRES, the
/// GRES in use, and a state.
bool read_headless(const TextFile& file, std::string_view text, Intake& intake) {
  const std::string_view sample = text.substr(0, 4096);
  const auto has_gpu_list = [](std::string_view line) {
    return std::ranges::any_of(cells_of(line), [](std::string_view word) {
      return word == "(null)" || word.starts_with("gpu:") || (is_gres(word) && contains(word, ",gpu:"));
    });
  };
  const auto first = cells_of(before(sample, "\n"));
  if (first.size() < 2 || contains(first.front(), ":") || std::ranges::none_of(first, is_gres) ||
      std::ranges::none_of(split(sample, '\n'), has_gpu_list) || !contains(text, "gpu:"))
    return false;
  auto& records = intake.draft<Records>();
  Rows rows(records);
  FirstColumn first_column;
  const bool padded = is_padded(text);
  std::vector<HeadlessRow> table;
  each_row(file, text, [&](std::string_view line) {
    const auto cells = cells_of(line);
    table.push_back(headless_row(line, cells, padded));
    first_column.add(cells);
  });
  add_cut_states(table);
  auto row = table.begin();
  each_row(file, text, [&](std::string_view) {
    NodeText node{.state = std::string(row->state), .gres = row->gres};
    if (!row->used.empty()) node.gres_used = row->used;
    all_digits(row->nodes) ? rows.add("", row->nodes, node) : rows.add(row->nodes, "", node);
    ++row;
  });
  rows.finish();
  const std::string_view cut = find_cut_cell(table, padded);
  Notes& notes = records.topics.notes(Topic::nodes);
  if (first_column.is_doubtful()) {
    notes.incomplete(
        {"sinfo-without-header", intake.name()},
        "{}: without a header, the first column is read as the nodes, but may be a partition or the CPUs; leave out -h",
        intake.name());
  } else if (!cut.empty()) {
    notes.incomplete({"sinfo-without-header", intake.name()},
                     "{}: without a header, {} may be cut to fit its column or run into the next; leave out -h",
                     intake.name(), quote(cut));
  }
  if (!text.ends_with('\n')) report_open_end(file, text.substr(text.find_last_of("| ") + 1), intake);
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
  const auto partition = columns.find({"PARTITION"});
  const auto reason = columns.find({"REASON"});
  if (!hosts && !count) return read_headless(file, text, intake);
  if (!gres && (state || used)) fail("this sinfo output has no GRES column; use \"{}\"", whole_command);
  if (!gres) return false;

  const auto cluster = columns.find({"CLUSTER"});
  std::map<Symbol, Rows> clusters;
  Columns::Cells cells;
  each_row(file, body, [&](std::string_view line) {
    columns.split(line, cells);
    const Symbol name = cluster_in(cell(cells, cluster));
    Rows& rows = clusters.try_emplace(name, intake.draft<Records>(name)).first->second;
    for (const auto column : {gres, used, hosts}) {
      if (!column || !columns.may_be_cut(line, cells, *column)) continue;
      fail("the {} cell {} fills its column, so sinfo may have cut it; use \"{}\"", columns.heading(*column),
           quote(cells[*column]), whole_command);
    }
    NodeText node{.state = std::string(cell(cells, state)),
                  .gres = cell(cells, gres),
                  .partitions = std::string(cell(cells, partition)),
                  .reason = cell(cells, reason)};
    if (used) node.gres_used = cells[*used];
    if (!hosts || !cells[*hosts].empty()) return rows.add(cell(cells, hosts), cell(cells, count), node);
    // A partition without nodes has a row too.
    if (cell(cells, count) != "0" && !make_node(node).node.pools.empty())
      fail("this row has GPUs and names no node; use \"{}\"", whole_command);
  });
  if (clusters.empty()) intake.draft<Records>().topics.mark(Topic::nodes);
  for (auto& [name, rows] : clusters) rows.finish();
  return true;
}

}  // namespace gpuacct::slurm
