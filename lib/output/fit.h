#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

constexpr std::size_t column_gap = 2;

/// A column as it will be printed: its heading, its cells, and its total.
struct PrintedColumn {
  const Column* column = nullptr;
  std::vector<std::string> lines;
  std::size_t first_row = 0;
  std::size_t rows = 0;
  std::size_t width = 0;
  bool uniform = true;  ///< Every row has the same value, so it tells the least.

  [[nodiscard]] std::span<const std::string> cells() const { return std::span(lines).subspan(first_row, rows); }
};

/// Makes a table as narrow as `width`, if that can be done without cutting a number or making two rows look alike. It
/// gives up the columns that are the same in every row, then the optional ones, and then shortens names. A note says
/// what is gone.
void fit(std::vector<PrintedColumn>& strips, std::size_t width, Notes& notes);

}  // namespace gpuacct
