#include "gpuacct/reports/mig_price.h"

#include <algorithm>

#include "app/context.h"
#include "app/options.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct::cmd {
namespace {

Price parse_price(const std::string& text) {
  const auto price = Fraction::parse(text);
  if (!price || *price <= 0 || *price >= 1'000'000'000 || price->rounded(12) != *price)
    fail("{} is not a price; expected a number above 0, such as 2.078", quote(text));
  return {*price};
}

std::optional<Product> parse_product(const std::string& text) {
  const catalogue::Name name = catalogue::read_name(text);
  if (!name.product) fail("{} is not a card; name one, such as A100-SXM4-40GB", quote(text));
  require_mig(*name.product);
  return name.product;
}

std::vector<Rate> rates_to_split(Context& context) {
  const auto product = context.args.get("product", parse_product).value_or(std::nullopt);
  context.filter.keeps_product(product);
  if (const auto price = context.args.get("rate", parse_price)) {
    if (!product) fail("--rate needs --product, such as --product A100-SXM4-40GB");
    return {{.price = *price, .product = product}};
  }
  std::vector<Rate> rates = splittable_rates(context.terms().rates, product, context.now);
  if (rates.empty()) {
    fail("no rate is configured for {}; give {}--rate, the price of an hour of the whole card",
         product ? product->name.str() : "a card with MIG", product ? "" : "--product and ");
  }
  return rates;
}

ExitCode run_mig_price(Context& context) {
  if (!context.args.operands.empty()) fail("mig price reads no input; name the card with --product");
  const auto named = std::ranges::find(basis_names(), context.args.text("basis").value_or("compute"));
  const auto premium =
      context.args.get("premium", [](const std::string& text) { return parse_percent(text, -99, 1000); });
  const auto prices =
      price_slices(rates_to_split(context), static_cast<Basis>(named - basis_names().begin()), premium.value_or(0));
  if (context.args.has("emit-rates")) {
    context.warn_of_row_options("emit-rates");
    context.write(slice_rates_yaml(prices));
  } else {
    context.print(slice_price_table(prices, context.terms().currency));
  }
  return ExitCode::done;
}

}  // namespace

Command mig_price() {
  return {
      .name = "mig price",
      .summary = "What a MIG slice should cost",
      .operands = "",
      .description =
          "A row for each MIG profile of a card: the price of one slice, what the card earns if all such slices are"
          " sold, and how many must be sold to earn as much as the whole card. Without --rate it starts from the "
          "configured rates.",
      .examples = {"gpuacct mig price --product A100-SXM4-40GB --rate 2.078",
                   "gpuacct mig price --basis larger --premium 15% --emit-rates"},
      .groups = {{"Options",
                  {{"product", "NAME", "The card to price; by default every one that has MIG and a rate"},
                   {"rate", "PRICE", "The hourly price of the whole card, instead of the configured rate"},
                   {"basis", "SHARE", "How a slice's share of the card is measured; by default compute", basis_names()},
                   {"premium", "PERCENT", "Add this to every price"},
                   {"emit-rates", "", "Print rates to paste into the configuration, instead of the table"}}},
                 output_options(),
                 config_options()},
      .columns = [] { return slice_price_table({}, ""); },
      .run = run_mig_price,
      .unused_tables = {"hosts", "aliases", "projects", "outages", "charges", "credits", "budgets"}};
}

}  // namespace gpuacct::cmd
