#pragma once

#include <vector>

#include "gpuacct/reports/invoice.h"

namespace gpuacct {

Table focus_invoice_table(const std::vector<InvoiceLine>& lines, const Terms& terms, Layout release);

}  // namespace gpuacct
