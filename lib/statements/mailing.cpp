#include "gpuacct/statements/mailing.h"

#include <algorithm>
#include <array>

#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using State = Issued::State;

Mail mail_of(const Issued& issued, const Invoice& invoice, const std::string& address, Instant now) {
  const Statement& statement = issued.statement;
  Mail mail;
  mail.to = address;
  mail.subject = fmt::format("Statement {} for {}", statement.number,
                             invoice.basis.terms.zone.format(invoice.basis.period.start, "%B %Y"));
  mail.id = fmt::format("{}.{:x}", statement.number, static_cast<std::uint64_t>((Row() << address).checksum()));
  mail.date = now;
  mail.text = summary_of(statement, invoice);
  mail.attachments.push_back({statement.file_stem() + ".html", "text/html", issued.page});
  mail.attachments.push_back({statement.file_stem() + ".csv", "text/csv", issued.csv});
  return mail;
}

}  // namespace

void send_statements(std::vector<Issued>& all, const Invoice& invoice, Ledger& ledger, const Config& config,
                     const Signature& signature, bool is_dry_run, Notes& notes) {
  const std::string month = invoice.basis.terms.zone.format(invoice.basis.period.start, "%Y-%m");
  const auto send = [&](const Issued& issued, const std::string& address) {
    // The lock lasts through the delivery, so two runs at once cannot both send it.
    Transaction transaction(ledger, is_dry_run ? Transaction::Kind::read : Transaction::Kind::write);
    const Books books(ledger, config);
    const Closing* const closing = books.closing(month);
    if (closing == nullptr || closing->closed_at != invoice.closed_at) fail("{} has just been reopened", month);
    const Mailing mailing{closing->id, issued.statement.number, lower(address)};
    if (read_mailings(ledger).contains(mailing)) return State::sent_before;
    if (is_dry_run) return State::would_send;
    record_mailing(ledger, mailing, signature);
    send_mail(config.smtp.value(), mail_of(issued, invoice, address, signature.at));
    transaction.commit();
    return State::sent;
  };
  for (Issued& issued : all) {
    const std::string& payer = issued.statement.payer;
    if (issued.addresses.empty()) {
      issued.state = State::no_address;
      notes.incomplete(
          {"statement-without-address", payer},
          "{}: its projects have no address in common, so it was not sent; give each of its projects that 'email'",
          payer);
    }
    for (const std::string& address : issued.addresses) {
      try {
        issued.state = std::max(issued.state, send(issued, address));
      } catch (const Error& error) {
        issued.state = State::failed;
        notes.incomplete({"delivery-failed", payer},
                         "{}: not sent to {}: {}; run this again to send only what is missing", payer, address,
                         error.what());
      }
    }
  }
}

Table statements_table(const std::vector<Issued>& all) {
  using Kind = Column::Kind;
  using Shown = Column::Shown;
  static constexpr std::array states{"written", "sent-before", "would-send", "sent", "no-address", "failed"};
  return tabulate<Issued>(
      {{{"number", Kind::text, "The statement's number, which is the same for the draft"},
        [](const Issued& i) -> Cell { return i.statement.number; }},
       {{"payer", Kind::text, "The PI, institution, cost code or project; or a credit's sponsor"},
        [](const Issued& i) -> Cell { return i.statement.payer; }},
       {{"total", Kind::money, "Null if a line has no price", Shown::always, true, "?"},
        [](const Issued& i) { return i.statement.total() ? Cell(i.statement.total()->amount()) : Cell(); }},
       {{"currency", Kind::text, "From the configuration", Shown::optional},
        [](const Issued& i) -> Cell { return i.statement.lines.front().currency; }},
       {{"state", Kind::text, "written; with --send: sent, sent-before, would-send, no-address or failed"},
        [](const Issued& i) -> Cell { return name_in(states, i.state); }},
       {{"email", Kind::text, "Where --send mails it", Shown::optional},
        [](const Issued& i) -> Cell { return join(i.addresses, ", "); }},
       {{"file", Kind::text, "Its page; the CSV is beside it", Shown::wide},
        [](const Issued& i) -> Cell { return i.path; }}},
      all);
}

}  // namespace gpuacct
