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

// pci.ids gives the T10 16 GB. Nothing says how much the card of the T10x types has.
TEST_CASE("the types for cloud gaming are parts of cards under the GeForce brand too") {
  check_names({{"GeForce RTX T10-4", "Tesla T10", {1, 4}},
               {"GRID RTX T10-8", "Tesla T10", {1, 2}},
               {"GRID RTX T10-16", "Tesla T10", 1},
               {"geforce_rtx_3090_24", "RTX 3090", 1}});
  CHECK(catalogue::read_name("GeForce RTX T10x-2").vgpu_gb == 2);
  CHECK(!catalogue::is_listed(catalogue::read_name("GeForce RTX T10x-2").product.value()));
  CHECK(catalogue::read_name("GeForce GT 1030 2").vgpu_gb == 0);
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

TEST_CASE("a cloud's instance type has the cards that the cloud lists") {
  check_instance_types({{"g4ad.8xlarge", "Radeon PRO V520", 2},
                        {"g5g.metal", "T4G", 2},
                        {"g6.16xlarge", "L4", 1},
                        {"gr6.8xlarge", "L4", 1},
                        {"g7.24xlarge", "RTX PRO 4500", 4},
                        {"g7e.12xlarge", "RTX PRO 6000", 2},
                        {"Standard_NV48s_v3", "M60", 4},
                        {"Standard_NCC40ads_H100_v5", "H100-NVL", 1}});
  CHECK(!catalogue::implied_by("g5"));
}

struct Card {
  std::string name;
  std::string pci_id;
  std::string product;
};

// The names and ids are those of NVIDIA's open kernel modules, libdrm's amdgpu.ids and pci.ids.
TEST_CASE("a card's name and its PCI id give the same product, and not its neighbour") {
  const std::vector<Card> cards{{"NVIDIA A10", "10de:2236", "A10"},
                                {"NVIDIA A10M", "10de:2238", "A10M"},
                                {"NVIDIA PG509-210", "10de:20b2", "A100-SXM4-80GB"},
                                {"NVIDIA A800 40GB Active", "10de:20f6", "A800-PCIe-40GB"},
                                {"NVIDIA H20", "10de:2329", "H20"},
                                {"NVIDIA H20-3e", "10de:232c", "H20-3e"},
                                {"GH100 [H20 HBM3e]", "10de:232c", "H20-3e"},
                                {"GH100 [H100L 94GB]", "10de:2321", "H100-NVL"},
                                {"NVIDIA H800 NVL", "10de:233a", "H800-NVL"},
                                {"NVIDIA L2", "10de:27b6", "L2"},
                                {"NVIDIA L20", "10de:26ba", "L20"},
                                {"Quadro RTX 5000", "10de:1eb0", "Quadro RTX 5000"},
                                {"NVIDIA RTX A5000", "10de:2231", "RTX A5000"},
                                {"NVIDIA RTX 5000 Ada Generation", "10de:26b2", "RTX 5000 Ada"},
                                {"NVIDIA RTX 6000 Ada Generation", "10de:26b1", "RTX 6000 Ada"},
                                {"NVIDIA RTX 6000D", "10de:2bb9", "RTX 6000D"},
                                {"NVIDIA RTX PRO 4500 Blackwell", "10de:2c31", "RTX PRO 4500"},
                                {"NVIDIA GeForce RTX 3090", "10de:2204", "RTX 3090"},
                                {"NVIDIA GeForce RTX 3090 Ti", "10de:2203", "RTX 3090 Ti"},
                                {"AMD Instinct MI308X", "1002:74a2", "MI308X"},
                                {"AMD Instinct MI350X VF", "1002:75b0", "MI350X"},
                                {"AMD Radeon Pro W7800 48GB", "1002:7449", "Radeon PRO W7800-48GB"},
                                {"Data Center GPU Max 1350", "8086:0bd7", "Max 1350"},
                                {"Data Center GPU Flex 170V", "8086:56c2", "Flex 170V"}};
  for (const Card& card : cards) {
    CAPTURE(card.name);
    CHECK(name_of(catalogue::read_name(card.name).product).str() == card.product);
    CHECK(catalogue::implied_by(card.pci_id).value().product.name.str() == card.product);
  }
}

TEST_CASE("another card with a listed name in its own is kept as written") {
  for (const std::string name :
       {"NVIDIA RTX A5000 Laptop GPU", "NVIDIA H20 NVL16", "DG2 [Arc Pro A40/A50]", "TU102GL_QUADRO_RTX_6000_8000"})
    CHECK(name_of(catalogue::read_name(name).product).str() == name);
}

// The shares are the "Fraction of SMs" in NVIDIA's MIG User Guide.
TEST_CASE("one profile is a different part of different cards") {
  check_names({{"NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition-MIG-1g.24gb", "RTX PRO 6000", {1, 4}},
               {"NVIDIA-RTX-PRO-5000-Blackwell-MIG-1g.24gb", "RTX PRO 5000-48GB", {1, 2}},
               {"NVIDIA-H100-NVL-MIG-1g.24gb", "H100-NVL", {1, 7}},
               {"NVIDIA-RTX-PRO-4500-Blackwell-MIG-1g.16gb", "RTX PRO 4500", {1, 2}}});
  CHECK(!catalogue::mig_share(std::nullopt, Symbol("2g.48gb")));
}

TEST_CASE("a catalogue that was frozen without vGPU stems reads names as it did") {
  const catalogue::InUse frozen(R"({"products": [{"name": "A40", "model": "A40", "gb": 48}]})");
  check_names({{"NVIDIA A40-12Q", "A40", {1, 4}}, {"NVIDIA A40-12", "A40", 1}});
  CHECK(share_of(catalogue::read_name("GRID A100D-40C")).value() == 1);
}

}  // namespace
}  // namespace gpuacct
