#pragma once

#include <string_view>
#include <vector>

/// sinfo cuts a cell to its column's width and leaves no mark, so `gpu:16` can become `gpu:1`. A header shows the
/// widths. These look for the signs that are left in the output of `sinfo -h`, which has none.
namespace gpuacct::slurm {

/// The cells of one row that gpuacct reads. All are parts of `line`; `used` and `state` may be empty.
struct HeadlessRow {
  std::string_view line;
  std::string_view nodes;
  std::string_view gres;
  std::string_view used;
  std::string_view state;
};

/// True if `table` has runs of spaces that are padding. One space between all cells, or two between all, is not.
bool is_padded(std::string_view table);

/// For a row of a padded table: true if its nodes or a list of GRES has no padding after it, or runs into the next
/// cell.
bool fills_padded_column(const HeadlessRow& row);

/// The first cell that the padding or the content of the other cells shows may be cut; empty if there is none.
std::string_view find_cut_cell(const std::vector<HeadlessRow>& rows, bool padded);

}  // namespace gpuacct::slurm
