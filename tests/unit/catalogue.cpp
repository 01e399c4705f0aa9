#include "gpuacct/catalogue/catalogue.h"

#include "testing.h"

namespace gpuacct {
namespace {

/// A name or an instance type, the product that it means, and how many cards or what part of one it is.
struct Known {
  std::string name;
  std::string product;
  Fraction cards = 1;
};

std::optional<Fraction> share_of(const catalogue::Name& name) {
  if (!name.mig.empty()) return catalogue::mig_share(name.product, name.mig);
  return name.vgpu_gb == 0 ? Fraction(1) : Fraction(1, name.product.value().memory_gb / name.vgpu_gb);
}

void check_names(const std::vector<Known>& all) {
  for (const Known& known : all) {
    CAPTURE(known.name);
    const catalogue::Name name = catalogue::read_name(known.name);
    CHECK(name_of(name.product).str() == known.product);
    CHECK(catalogue::is_listed(name.product.value()));
    CHECK(share_of(name).value_or(0) == known.cards);
  }
}

void check_instance_types(const std::vector<Known>& all) {
  for (const Known& known : all) {
    CAPTURE(known.name);
    const catalogue::Implied implied = catalogue::implied_by(known.name).value();
    CHECK(implied.product.name.str() == known.product);
    CHECK(implied.cards.value_or(0) == known.cards);
    CHECK(implied.partial == (known.cards < 1));
  }
}

// The card is the one whose PCI id the type has in the name table of NVIDIA's open kernel modules.
TEST_CASE("a vGPU type is its memory's part of the card that its stem names") {
  check_names({{"GRID A100-20C", "A100-PCIe-40GB", {1, 2}},
               {"GRID A100X-10C", "A100-SXM4-40GB", {1, 4}},
               {"GRID-A100D-40C", "A100-PCIe-80GB", {1, 2}},
               {"GRID_A100DX-16C", "A100-SXM4-80GB", {1, 5}},
               {"NVIDIA-H100L-47C", "H100-NVL", {1, 2}},
               {"NVIDIA H100L-11C", "H100-NVL", {1, 8}},
               {"nvidia_h100xm-80c", "H100-SXM-80GB", 1},
               {"NVIDIA H200X-35C", "H200-SXM", {1, 4}},
               {"NVIDIA H20X-70C", "H20-3e", {1, 2}},
               {"NVIDIA GB200-189C", "GB200", 1},
               {"GRID V100D-8Q", "V100-PCIe-32GB", {1, 4}},
               {"GRID V100DX-1Q", "V100-SXM2-32GB", {1, 32}},
               {"GRID RTX6000-6Q", "RTX 6000", {1, 4}},
               {"NVIDIA RTX6000-Ada-6Q", "RTX 6000 Ada", {1, 8}},
               {"NVIDIA RTX Pro 6000 Blackwell DC-6Q", "RTX PRO 6000", {1, 16}},
               {"GRID T4-2B4", "T4", {1, 8}},
               {"NVIDIA A10-8", "A10", {1, 3}}});
}

TEST_CASE("a vGPU type on a MIG slice is that slice, or its part of it") {
  check_names({{"H100L-2-24C", "H100-NVL", {2, 7}},
               {"GRID A100D-3-40C", "A100-PCIe-80GB", {3, 7}},
               {"NVIDIA A30-1-6CME", "A30", {1, 4}},
               {"NVIDIA RTX 6000D-1-42Q", "RTX 6000D", {1, 2}},
               {"NVIDIA RTX Pro 6000 Blackwell DC-2-48Q", "RTX PRO 6000", {1, 2}},
               {"NVIDIA RTX Pro 6000 Blackwell DC-1-12Q", "RTX PRO 6000", {1, 8}}});
  CHECK(catalogue::read_name("NVIDIA H100XM-1-10CME").mig.str() == "1g.10gb+me");
}

TEST_CASE("a number after a card's name is not always a vGPU's size") {
  check_names({{"nvidia_v100_16", "V100-16GB"}, {"l40s_4", "L40S"}, {"NVIDIA A40-48", "A40"}});
  CHECK(!share_of(catalogue::read_name("GRID M60-0Q")));
}

TEST_CASE("the names of CoreWeave, SkyPilot and Karpenter are read") {
  check_names({{"H100_NVLINK_80GB", "H100-SXM-80GB"},
               {"A100_NVLINK", "A100-SXM4-40GB"},
               {"A100_NVLINK_80GB", "A100-SXM4-80GB"},
               {"A100_PCIE_40GB", "A100-PCIe-40GB"},
               {"RTX_A5000", "RTX A5000"},
               {"h100-mega", "H100-SXM-80GB"},
               {"rtx6000-ada", "RTX 6000 Ada"},
               {"rtxpro6000", "RTX PRO 6000"},
               {"rtx-pro-server-6000", "RTX PRO 6000"}});
}

// AWS's parts are the memory that Karpenter lists over an L4's 22,888 MiB. Azure's are from its pages on VM sizes.
TEST_CASE("an instance type with a part of a card has its exact fraction") {
  check_instance_types({{"g6f.large", "L4", {1, 8}},
                        {"g6f.xlarge", "L4", {1, 8}},
                        {"g6f.2xlarge", "L4", {1, 4}},
                        {"gr6f.4xlarge", "L4", {1, 2}},
                        {"Standard_NV6ads_A10_v5", "A10", {1, 6}},
                        {"Standard_NV4as_v4", "MI25", {1, 8}},
                        {"Standard_NG8ads_V620_v1", "Radeon PRO V620", {1, 4}},
                        {"Standard_NV8ads_V710_v5", "Radeon PRO V710", {1, 3}},
                        {"Standard_NC72lds_xl_RTXPRO6000BSE_v6", "RTX PRO 6000", {1, 2}}});
}

}  // namespace
}  // namespace gpuacct
