#include "gpuacct/reports/audit.h"

#include <algorithm>

#include "app/history.h"
#include "app/inputs.h"
#include "app/invoices.h"
#include "app/options.h"
#include "kubernetes/client.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_audit(Context& context) {
  Audit audit;
  std::string scope = "the state at " + rfc3339(context.now);
  if (names_period(context.args)) {
    const Interval period = period_of(context);
    Invoice invoice = invoice_for(context, period, Purpose::audit);
    audit = std::move(invoice.audit);
    scope = to_string(period) + (invoice.closed_at ? ", as it was closed at " + rfc3339(*invoice.closed_at) : "");
  } else {
    const std::vector<Cluster> clusters = read_present(
        context,
        {.main = Topic::nodes, .also = {Topic::holdings, Topic::quotas}, .any_will_do = true, .is_audited = true});
    audit = audit_present(clusters, context.terms(), context.now, context.filter);
  }
  filter_audit(audit, context.filter);
  audit = for_reading(std::move(audit));
  const std::string table = context.format(audit_table(audit), context.style());
  const bool is_document =
      context.style().format == Format::markdown && !context.args.has("columns") && !context.args.has("no-headers");
  context.write(context.wants_prose() ? kubernetes::with_client_name(audit_page(audit, table, scope))
                : is_document         ? kubernetes::with_client_name(audit_in_markdown(audit, table, scope))
                                      : table);
  return std::ranges::any_of(audit, &AuditRow::is_unsettled) ? ExitCode::no : ExitCode::done;
}

}  // namespace

Command audit() {
  return {
      .name = "audit",
      .summary = "Check counts and bills against the input's other figures",
      .description =
          "Compares gpuacct's figures with others in the input that should agree with them: a node's GPU count with"
          " its labels, the billed hours with the scheduler's own totals, and the projects in use with the projects"
          " table. Without a period it checks the present. For a closed month it shows the audit that was saved at "
          "closing. It exits 1 if a figure differs, unless the configuration accepts that difference.",
      .examples = {"oc get nodes,pods,resourcequotas -A -o json | gpuacct audit",
                   "gpuacct audit --month 2025-10 sacct.txt sreport.txt nodes.txt",
                   "gpuacct audit --month last --output-file audit.md"},
      .groups = {period_options(), filters_named({"cluster", "project", "node"}), output_options(), input_options()},
      .columns = [] { return audit_table({}); },
      .run = run_audit,
      .unwanted_notes = {"one-namespace-only"}};
}

}  // namespace gpuacct::cmd
