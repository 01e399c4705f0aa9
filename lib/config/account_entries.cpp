#include "account_entries.h"

#include <algorithm>

#include "cells.h"
#include "gpuacct/base/names.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// A spreadsheet may show a negative amount in brackets.
Money parse_amount(std::string_view text, const Spelling& spelling, const std::string& currency) {
  std::string_view digits = text;
  const bool is_bracketed = digits.starts_with('(') && digits.ends_with(')');
  if (is_bracketed) digits = trim(digits.substr(1, digits.size() - 2));
  const bool is_negative = is_bracketed || strip_prefix(digits, "-") || strip_prefix(digits, "\u2212");
  const std::string_view sign = take_currency(digits);
  const Fraction amount = spelling.number(digits);
  check_currency(text, sign, currency);
  if (is_negative && amount < 0) fail("{} has two signs; keep one", quote(text));
  if (amount.rounded(2) != amount || std::max(amount, -amount) >= 1'000'000'000'000)
    fail("{} is out of range; an amount is under a trillion and has at most two decimals", quote(text));
  return Money::rounded(is_negative ? -amount : amount);
}

Money read_amount(const Record& record, const std::string& currency) {
  record.require("amount");
  refuse_spilt_decimals(record, "amount");
  const auto parse = [&](std::string_view text) { return parse_amount(text, record.sheet().spelling, currency); };
  return record.get("amount", parse).value_or(Money());
}

std::vector<std::string> read_emails(const Record& record, std::string_view key) {
  std::vector<std::string> emails = record.names(key);
  for (const std::string& email : emails) {
    if (!is_mail_address(email))
      record.refuse(key, quote(email) + " is not a plain address; expected one such as lead@example.edu");
  }
  return emails;
}

Holders read_holders(const Record& record) {
  if (record.has("project") && record.has("projects")) record.refuse("projects", "give it or 'project', not both");
  Holders holders{.payer = {record.symbol("pi"), record.symbol("institution"), record.symbol("cost_code")}};
  for (const std::string& name : record.names(record.has("project") ? "project" : "projects"))
    holders.projects.emplace_back(name);
  if (holders.projects.size() > 1 && std::ranges::count(holders.projects, Symbol(Holders::each)) > 0)
    record.refuse("projects", "\"*\" gives each project its own amount, so remove the other names");
  if (holders.projects.empty() && !holders.payer.is_named())
    throw Error("this entry is for nobody; add 'project', 'projects', 'pi', 'institution' or 'cost_code'",
                record.line());
  return holders;
}

/// All but its dates.
void read_allowance(const Record& record, const std::string& currency, Allowance& entry) {
  record.require("name");
  refuse_totals(record, "name");
  entry.origin = record.origin();
  entry.name = record.symbol("name");
  entry.holders = read_holders(record);
  entry.amount = read_amount(record, currency);
  if (entry.amount.is_negative()) record.refuse("amount", "it is negative; write how much may be used");
  const auto parse = [](std::string_view text) {
    return named<bool>(std::vector<std::string>{"month", "year"}, lower(text), "a period") ? Every::year : Every::month;
  };
  entry.every = record.get("every", parse).value_or(Every::never);
}

void require_start(const Record& record) {
  if (!record.has("every") && !record.has("from"))
    record.refuse("from", "it is missing; without 'every' the amount is used up over time, so say from when");
}

}  // namespace

const std::vector<std::string>& project_keys() {
  static const std::vector<std::string> keys{"project",  "pi",      "institution", "cost_code",    "billable",
                                             "discount", "cluster", "from",        "until",        "note",
                                             "share",    "class",   "email",       "first_invoice"};
  return keys;
}

ProjectEntry read_project(const Record& record) {
  record.require("project");
  refuse_spilt_decimals(record, "discount");
  const Spelling& spelling = record.sheet().spelling;
  const auto part = [&](std::string_view text) { return read_part(text, spelling); };
  ProjectEntry entry;
  entry.origin = record.origin();
  entry.billable = record.flag("billable");
  entry.discount = record.get("discount", part);
  if (const std::string written = record.text("discount"); entry.discount && !written.ends_with('%'))
    entry.bare_discount = spelling.number(written);
  entry.project = record.symbol("project");
  entry.cluster = record.symbol("cluster");
  entry.when = record.dates();
  entry.payer = {record.symbol("pi"), record.symbol("institution"), record.symbol("cost_code")};
  entry.share = record.get("share", part);
  if (entry.share && !entry.payer.is_named())
    record.refuse("share", "it has no payer; add the 'pi', 'institution' or 'cost_code' that pays it");
  entry.project_class = Symbol(lower(record.text("class")));
  entry.emails = read_emails(record, "email");
  if (const auto first = record.month("first_invoice")) entry.first_invoice = first->start;
  return entry;
}

const std::vector<std::string>& charge_keys() {
  static const std::vector<std::string> keys{"month",  "project", "item", "amount", "refund",
                                             "reason", "cluster", "from", "until",  "note"};
  return keys;
}

OneOff read_charge(const Record& record, const std::string& currency) {
  for (const char* const key : {"month", "project"}) {
    refuse_totals(record, key);
    record.require(key);
  }
  OneOff charge;
  charge.origin = record.origin();
  charge.month = record.month("month").value_or(Interval());
  charge.project = record.symbol("project");
  charge.cluster = record.symbol("cluster");
  charge.refund = record.symbol("refund");
  charge.reason = record.text("reason");
  charge.when = record.dates();
  if (record.text("project").find_first_of("*,;") != std::string::npos)
    record.refuse("project", "it takes one name; write a charge for each");
  if (record.has("refund")) {
    for (const char* const key : {"amount", "item"}) {
      if (record.has(key))
        record.refuse(key, "a refund gives back what the workload was billed; remove either this key or 'refund'");
    }
    if (charge.refund.str().find_first_of(",;") != std::string::npos)
      record.refuse("refund", "it takes one job, pod or VM; write an entry for each");
    return charge;
  }
  for (const char* const key : {"from", "until"}) {
    if (record.has(key)) record.refuse(key, "only a refund can have this key; a fee is dated by its 'month'");
  }
  charge.amount = read_amount(record, currency);
  charge.item = record.has("item") ? record.symbol("item") : Symbol("fee");
  return charge;
}

const std::vector<std::string>& credit_keys() {
  static const std::vector<std::string> keys{"name",        "amount",       "project", "projects", "pi",
                                             "institution", "cost_code",    "every",   "from",     "until",
                                             "months",      "except_items", "paid_by", "email",    "note"};
  return keys;
}

Credit read_credit(const Record& record, const std::string& currency) {
  Credit credit;
  read_allowance(record, currency, credit);
  require_start(record);
  credit.from_first_invoice = lower(record.text("from")) == "first-invoice";
  credit.when = credit.from_first_invoice ? Interval{.end = record.until()} : record.dates();
  credit.months = record.count("months", 1);
  if (credit.months > 1200)
    record.refuse("months", "that is over a century; leave it out for a credit that does not end");
  if (credit.months && !record.has("from")) record.refuse("months", "the months count from 'from', so add that key");
  if (credit.months && !credit.from_first_invoice)
    credit.when = credit.when.clip({.end = months_after(credit.when.start, *credit.months, record.sheet().zone)});
  for (const std::string& item : record.names("except_items")) credit.except_items.emplace_back(item);
  credit.paid_by = record.symbol("paid_by");
  credit.emails = read_emails(record, "email");
  if (record.has("email") && !record.has("paid_by"))
    record.refuse("email", "this is the sponsor's address, so add 'paid_by'");
  return credit;
}

const std::vector<std::string>& budget_keys() {
  static const std::vector<std::string> keys{"name",      "amount", "project", "projects", "pi",      "institution",
                                             "cost_code", "every",  "from",    "until",    "warn_at", "note"};
  return keys;
}

Budget read_budget(const Record& record, const std::string& currency) {
  Budget budget;
  read_allowance(record, currency, budget);
  require_start(record);
  budget.when = record.dates();
  const auto part = [&](std::string_view text) { return read_part(text, record.sheet().spelling); };
  budget.warn_at = record.get("warn_at", part).value_or(budget.warn_at);
  return budget;
}

void read_statements(const Tree& section, Terms& terms) {
  const Sheet sheet;
  const Record record(section, {"contact", "due"}, sheet);
  terms.contact = record.text("contact");
  terms.due_after = record.get("due", parse_duration);
}

MailServer read_smtp(const Tree& section, const Locate& locate) {
  const Sheet sheet;
  const Record record(section, {"url", "from", "user", "password_file", "password_env", "ca_file"}, sheet);
  record.require("from");
  const std::vector<std::string> from = read_emails(record, "from");
  if (from.size() != 1) record.refuse("from", "it takes one address");
  MailServer server;
  server.endpoint = read_endpoint(record, locate, check_mail_url);
  server.from = from.front();
  return server;
}

}  // namespace gpuacct
