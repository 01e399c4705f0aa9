#include "gpuacct/views/frame.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/views/tiles.h"

namespace gpuacct {
namespace {

struct Ink {
  std::string_view ascii;
  std::string_view unicode;
  std::string_view colour;
};
/// In the order of TileState. The shapes differ, so the colours are not needed.
constexpr std::array<Ink, 6> inks{
    {{"#", "█", "34"}, {"+", "▒", "34"}, {".", "░", "32"}, {"x", "×", "31"}, {"?", "?", "33"}, {":", "░", "32"}}};
constexpr std::string_view bold = "1";
constexpr std::string_view alarm = "1;31";
constexpr std::size_t most_holders = 10;

std::string padded(const std::string& text, std::size_t width) {
  const std::string cut = shorten(printable(text), width);
  return cut + std::string(width - std::min(width, display_width(cut)), ' ');
}

std::string or_dash(Symbol name) { return name.empty() ? "-" : name.str(); }

using Figures = std::array<std::string, 5>;

Figures figures_of(const Counts& counts) {
  return {figure(counts.gpus), figure(counts.allocated), figure(counts.free), figure(counts.free_whole),
          figure(counts.unavailable)};
}

/// Each row as text of one length, with its figures aligned to the right.
std::vector<std::string> align_figures(const std::vector<Figures>& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < Figures().size(); ++column) {
    std::size_t width = 0;
    for (const Figures& row : rows) width = std::max(width, row.at(column).size());
    for (std::size_t row = 0; row < rows.size(); ++row)
      lines[row] += fmt::format(" {:>{}}", rows[row].at(column), width);
  }
  return lines;
}

/// `1 error, 2 warnings`; empty if there are neither.
std::string tally(const std::vector<ClusterFinding>& findings) {
  std::vector<std::string> parts;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    const auto count =
        std::ranges::count(findings, severity, [](const ClusterFinding& row) { return row.finding.severity; });
    if (count > 0) parts.push_back(counted(static_cast<std::size_t>(count), to_string(severity)));
  }
  return join(parts, ", ");
}

/// A line with a bar.
struct Gauge {
  std::vector<std::string> names;
  Counts counts;
  std::string remark;  ///< Goes on a line of its own.
};

class Frame {
 public:
  Frame(const Overview& overview, const FrameStyle& style)
      : overview_(overview), style_(style), width_(style.width == 0 ? 100 : style.width) {}

  std::vector<std::string> draw(Instant now) {
    sources(now);
    products();
    nodes();
    holders();
    findings();
    return std::move(lines_);
  }

 private:
  [[nodiscard]] std::string paint(const std::string& text, std::string_view colour) const {
    return style_.colour && !colour.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : text;
  }

  /// An ASCII terminal gets one `?` for each cell of a character that it cannot show.
  [[nodiscard]] std::string plain(const std::string& text) const {
    if (style_.unicode) return text;
    std::string ascii;
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t start = at;
      while (at < text.size() && static_cast<unsigned char>(text[at]) >= 0x80) ++at;
      ascii += at == start ? text.substr(at++, 1) : std::string(display_width(text.substr(start, at - start)), '?');
    }
    return ascii;
  }

  void line(const std::string& text, std::string_view colour = {}) {
    std::string shown = style_.width == 0 ? printable(text) : shorten(printable(text), width_);
    shown.erase(shown.find_last_not_of(' ') + 1);
    lines_.push_back(paint(plain(shown), colour));
  }

  [[nodiscard]] bool is_wanted(const std::vector<std::string>& texts) const {
    return contains(lower(join(texts, " ")), lower(style_.search));
  }

  [[nodiscard]] std::string_view glyph(TileState use) const {
    const Ink& ink = inks.at(static_cast<std::size_t>(use));
    return style_.unicode ? ink.unicode : ink.ascii;
  }

  [[nodiscard]] std::string bar(const Counts& counts, std::size_t length) const {
    std::string text;
    for (const Tiles& part : bar_of(counts, static_cast<std::int64_t>(length))) {
      std::string run;
      for (std::int64_t index = 0; index < part.count; ++index) run += glyph(part.use);
      text += paint(run, inks.at(static_cast<std::size_t>(part.use)).colour);
    }
    return text;
  }

  /// Narrows the widest column until all fit in `room`.
  static std::vector<std::size_t> widths_of(const std::vector<std::vector<std::string>>& rows, std::size_t room) {
    std::vector<std::size_t> widths(rows.front().size());
    std::size_t total = 0;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      for (const auto& row : rows) widths[column] = std::max(widths[column], display_width(printable(row[column])));
      total += widths[column] + 2;
    }
    for (; total > room && std::ranges::max(widths) > 4; --total) --*std::ranges::max_element(widths);
    return widths;
  }

  static std::string aligned(const std::vector<std::string>& row, const std::vector<std::size_t>& widths) {
    std::string text;
    for (std::size_t column = 0; column < row.size(); ++column) text += padded(row[column], widths[column]) + "  ";
    return text;
  }

  void gauges(const std::vector<std::string>& headings, std::vector<Gauge> rows) {
    constexpr std::size_t shortest_bar = 6;
    constexpr std::size_t longest_bar = 64;
    std::erase_if(rows, [&](const Gauge& row) { return !is_wanted({join(row.names, " "), row.remark}); });
    std::vector<std::vector<std::string>> names{headings};
    std::vector<Figures> numbers{{"GPUS", "ALLOC", "FREE", "WHOLE", "UNAVAIL"}};
    for (const Gauge& row : rows) {
      names.push_back(row.names);
      numbers.push_back(figures_of(row.counts));
    }
    const std::vector<std::string> figure_lines = align_figures(numbers);
    const std::size_t figures_width = figure_lines.front().size();
    const auto widths = widths_of(names, width_ - std::min(width_, figures_width + shortest_bar));
    const std::string head = aligned(headings, widths);
    const std::size_t left = width_ - std::min(width_, head.size() + figures_width);
    const std::size_t length = left < shortest_bar ? 0 : std::min(left, longest_bar);
    line("");
    line(head + std::string(length, ' ') + figure_lines.front(), bold);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const auto& [texts, counts, remark] = rows[index];
      const std::string& figures = figure_lines[index + 1];
      if (length == 0) {
        line(aligned(texts, widths) + figures);
      } else {
        lines_.push_back(plain(aligned(texts, widths)) + bar(counts, length) + figures);
      }
      if (!remark.empty()) line("    " + remark);
    }
  }

  void sources(Instant now) {
    lines_.push_back(
        paint(shorten(fmt::format("gpuacct  {}   {} allocated  {} free  {} unavailable",
                                  overview_.zone.format(overview_.at, "%Y-%m-%d %H:%M:%S %Z"),
                                  glyph(TileState::allocated), glyph(TileState::free), glyph(TileState::unavailable)),
                      width_),
              bold));
    std::vector<std::string> ages;
    for (const SourceHealth& source : overview_.sources) {
      const Seconds age = now - source.answered.value_or(now);
      const std::string old = age > 0 ? describe_duration(age) + " old" : "from just now";
      if (source.is_current()) {
        ages.push_back(source.label() + ": " + old);
      } else {
        line(fmt::format("{} is {}, {}: {}", source.label(), upper(to_string(source.state)),
                         source.answered ? "its rows are " + old : "and not counted", source.fault),
             alarm);
      }
    }
    if (const auto& fault = overview_.config_fault)
      line("The configuration is UNUSABLE, so the last good one is kept: " + fault->reason, alarm);
    if (overview_.all_current() && overview_.notes.is_incomplete())
      line("INCOMPLETE: " + overview_.notes.why_incomplete(), alarm);
    // The findings themselves are often below the end of the screen.
    std::vector<std::string> parts{tally(overview_.findings), join(ages, ", ")};
    std::erase(parts, "");
    if (!parts.empty()) line(join(parts, "; "));
  }

  void products() {
    std::vector<Gauge> rows;
    for (const ProductSum& sum : sum_by_product(overview_.stocks)) {
      const bool stale =
          std::ranges::any_of(sum.by_cluster, [&](const auto& part) { return overview_.is_stale(part.first); });
      rows.push_back({{sum.product + (stale ? " (stale)" : "")}, sum.counts});
    }
    gauges({"PRODUCT"}, std::move(rows));
  }

  void nodes() {
    std::vector<Gauge> rows;
    for (const Stock& stock : overview_.stocks) {
      const Node& node = *stock.node;
      std::vector<std::string> remarks;
      if (const std::string slices = describe_slices(stock); !slices.empty()) remarks.push_back("held: " + slices);
      if (!node.reason.empty()) remarks.push_back(node.reason);
      const std::string state = overview_.is_stale(stock.cluster->name) ? "STALE" : or_dash(node.state);
      rows.push_back({{stock.cluster->name.str(), or_dash(node.name), product_name(stock.product), state},
                      stock.counts,
                      join(remarks, "; ")});
    }
    gauges({"CLUSTER", "NODE", "PRODUCT", "STATE"}, std::move(rows));
  }

  void holders() {
    std::vector<std::vector<std::string>> rows{{"PROJECT", "WORKLOAD", "NODE", "PRODUCT", "GPUS"}};
    for (const Holder* row : largest_first(overview_.holders)) {
      const Holding& first = row->first();
      const std::string workload(trim(fmt::format("{} {}", owner_name(first), job_name_of(first))));
      std::vector<std::string> texts{or_dash(first.project), workload, or_dash(row->nodes),
                                     product_name(row->gpu.product), figure(row->gpus)};
      if (is_wanted({row->cluster->name.str(), first.user.str(), join(texts, " ")})) rows.push_back(std::move(texts));
    }
    if (rows.size() == 1) return;
    const std::size_t more = rows.size() - std::min(rows.size(), most_holders + 1);
    rows.resize(rows.size() - more);
    const auto widths = widths_of(rows, width_);
    line("");
    line("LARGEST HOLDERS", bold);
    for (const auto& row : rows) line(aligned(row, widths), &row == &rows.front() ? bold : "");
    if (more > 0) line(fmt::format("and {} more; 'gpuacct holders' lists all", more));
  }

  void findings() {
    bool first = true;
    for (const auto& [cluster, finding] : overview_.findings) {
      const std::string text = fmt::format("{:<8} {} {}: {}", to_string(finding.severity), cluster->name.str(),
                                           finding.subject, finding.message);
      if (!is_wanted({text, finding.check.str()})) continue;
      if (first) {
        line("");
        line("FINDINGS", bold);
      }
      first = false;
      line(text, finding.severity == Severity::error ? alarm : "");
    }
  }

  const Overview& overview_;
  const FrameStyle& style_;
  std::size_t width_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> draw_frame(const Overview& overview, Instant now, const FrameStyle& style) {
  return Frame(overview, style).draw(now);
}

}  // namespace gpuacct
