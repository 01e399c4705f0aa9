#include "app/ledger.h"

#include "app/history.h"
#include "app/site_tables.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {

std::string ledger_path(const Context& context) {
  if (const auto named = context.args.text("ledger")) return *named;
  if (context.config.ledger) return *context.config.ledger;
  return environment("XDG_DATA_HOME").value_or(environment("HOME").value_or(".") + "/.local/share") +
         "/gpuacct/ledger.db";
}

Ledger& open_ledger(Context& context, Ledger::Missing missing) {
  if (!context.ledger) {
    context.ledger = std::make_shared<Ledger>(ledger_path(context), missing);
    context.protect(ledger_path(context));
  }
  return *context.ledger;
}

Ledger& ledger_with_history(Context& context) {
  if (!context.ledger && !file_exists(ledger_path(context))) {
    fail("nothing to read: there is no ledger at {}; run 'gpuacct collect', or give {} (- is standard input)",
         ledger_path(context), history_advice());
  }
  return open_ledger(context);
}

bool reads_ledger(const Context& context) {
  return context.args.operands.empty() && !context.args.has("source") && !context.args.has("prometheus");
}

Books open_books(Context& context) {
  return {open_ledger(context), context.config, [](Config& config, std::vector<Cluster>& clusters, Interval period) {
            Notes notes;
            apply_site_tables(config, clusters, {Topic::history}, period, notes);
            // Without ColdFront's names for the projects, every line of the month would seem to have changed.
            if (notes.is_incomplete()) fail("{}", notes.why_incomplete());
          }};
}

void note_late_data(Context& context, Interval period) {
  Books books = open_books(context);
  for (const Closing& closing : closed_months(open_ledger(context))) {
    if (!closing.period.overlaps(period)) continue;
    const std::vector<InvoiceLine> lines = books.late_lines(closing);
    if (lines.empty()) continue;
    std::optional<Fraction> hours = Fraction();
    for (const InvoiceLine& line : lines) add_known(hours, line.gpu_hours);
    context.notes.note({"late-data", closing.month}, "{} arrived after {} was closed, and will be billed in {}",
                       hours > 0 ? hours.value_or(0).decimal(2) + " GPU-hours" : "data that changes what is owed",
                       closing.month, books.next_open(closing));
  }
}

}  // namespace gpuacct::cmd
