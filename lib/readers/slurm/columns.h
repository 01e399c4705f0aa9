#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/symbol.h"

namespace gpuacct::slurm {

/// A heading or header in capitals, without spaces and underscores: `Job Id` and `job_id` are both `JOBID`.
std::string heading_key(std::string_view heading);

/// The layout of a table from sinfo, squeue or sacct, worked out from its header.
class Columns {
 public:
  using Index = std::optional<std::size_t>;
  using Cells = std::vector<std::string_view>;

  /// `next` is the line below the header, which in sacct's fixed-width form is dashes.
  Columns(std::string_view header, std::string_view next);

  /// The first of these headings that the table has, by their `heading_key`.
  [[nodiscard]] Index find(std::initializer_list<std::string_view> headings) const;
  [[nodiscard]] const std::string& heading(std::size_t column) const { return headings_[column]; }
  [[nodiscard]] std::size_t size() const { return headings_.size(); }
  [[nodiscard]] bool has_free_text() const;
  [[nodiscard]] bool has_dashes() const { return layout_ == Layout::dashes; }

  /// `line` must point into a TextFile. Cells are not quoted, so any extra cells are joined into the free-text column.
  void split(std::string_view line, Cells& cells) const;
  /// The first and the last of these columns, if they are adjacent and the table has separators. Equal text across them
  /// then means equal cells.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> stretch_of(
      std::initializer_list<Index> columns) const;
  /// True if Slurm may have cut the cell to fit its column. sacct marks that with a `+`; sinfo and squeue do not,
  /// so there a cell that fills its column has to count as cut.
  [[nodiscard]] bool may_be_cut(std::string_view line, const Cells& cells, std::size_t column) const;

  /// For a row without a line end: true if it is shorter than the layout allows.
  [[nodiscard]] bool is_short(std::string_view line) const;
  /// The last cell of a row without a line end, which may be cut. Nothing if the layout shows that it is whole, or if
  /// it is free text.
  [[nodiscard]] std::optional<std::string_view> open_cell(std::string_view line) const;

 private:
  enum class Layout : std::uint8_t { separated, dashes, padded };
  struct Extent {
    std::size_t start;
    std::size_t end;
  };

  void split_separated(std::string_view line, Cells& cells) const;
  /// True if every cell begins below its heading, and a free-text cell fills its column and touches the next. Counting
  /// words cannot split such a row.
  [[nodiscard]] bool has_full_free_text(std::string_view line) const;
  void split_padded(std::string_view line, Cells& cells) const;

  Layout layout_ = Layout::separated;
  char separator_ = ' ';
  bool trailing_separator_ = false;
  std::vector<std::string> headings_;
  std::vector<Extent> extents_;  ///< Of each heading, or of its dashes.
  std::size_t header_width_ = 0;
  Index free_text_;
};

/// The CLUSTER of a row of sinfo or squeue, which is N/A outside a federation.
inline Symbol cluster_in(std::string_view text) { return text == "N/A" || text == "(null)" ? Symbol() : Symbol(text); }

inline std::string_view cell(const Columns::Cells& cells, Columns::Index column) {
  return column ? cells[*column] : "";
}

}  // namespace gpuacct::slurm
