#pragma once

#include <string>
#include <string_view>

#include "gpuacct/base/notes.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// The dashboard must not say who pays. So it reads no field of a payer, and shows no message from code that sees the
/// payers' tables unless the message's code is known to be safe. What the clusters themselves say is shown.

/// `ops@example.org` becomes `ops@...`.
std::string without_mail_domains(std::string_view text);
Table without_mail_domains(Table table);

/// What the page says for a note on the clusters' present state.
std::string public_text(const Notes::Entry& note);

/// What it says for a note on a month's money. Only notes about a cluster's GPUs and history keep their own text.
std::string public_text_of_month(const Notes::Entry& note);

}  // namespace gpuacct
