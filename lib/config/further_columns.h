#pragma once

#include <string>
#include <vector>

namespace gpuacct {

/// A site's own sheet has columns that gpuacct does not read. This refuses a heading that is nearly one of the table's
/// `keys`, such as `discuont`, or a condition that the table cannot have, such as `status` among the rates.
/// Headings are in lower case, with `_` for spaces.
void check_further_column(const std::string& heading, const std::vector<std::string>& header,
                          const std::vector<std::string>& keys);

/// True if the table affects an invoice, and the column may change a price: by its heading (`tax`), or by its cells
/// (`19%`, `half price`).
bool may_change_price(const std::string& heading, const std::vector<std::string>& cells,
                      const std::vector<std::string>& keys);

}  // namespace gpuacct
