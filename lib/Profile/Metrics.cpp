#include "kassay/Profile/Metrics.h"
#include "kassay/Support/Files.h"
#include "kassay/Support/JSON.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace kassay {

Expected<MetricTable> MetricTable::load(StringRef Resources) {
  return readJSON<MetricTable>(joinPath(Resources, "data/metrics.json"));
}

/// Such as lts__t_bytes.sum. Whether the chip has it shows only in the run.
static bool isMetricName(StringRef Name) {
  return Name.contains("__") && Name.split("__").second.contains('.') &&
         llvm::all_of(Name, [](char C) {
           return llvm::isAlnum(C) || C == '_' || C == '.';
         });
}

Expected<std::vector<MetricGroup>>
MetricTable::choose(ArrayRef<std::string> Names) const {
  std::vector<MetricGroup> Groups;
  for (const std::string &Name : Names) {
    size_t Before = Groups.size();
    for (const Formula &Each : Formulas) {
      if (Name != "full" && Name != Each.Set && Name != Each.Name)
        continue;
      MetricGroup &Made = Groups.emplace_back(Each.Name);
      for (const Figures *Part : {&Each.Sum, &Each.Over})
        llvm::append_range(Made.Metrics, llvm::make_first_range(*Part));
    }
    if (Groups.size() > Before)
      continue;
    if (!isMetricName(Name))
      return fail("--counters takes quick, full, a figure such as "
                  "l2_hit_percent, or a whole metric such as "
                  "lts__t_sectors.sum; not '{0}'",
                  Name);
    Groups.push_back({"", {Name}});
  }
  return Groups;
}

static std::optional<double> weigh(const Figures &Weights,
                                   const Figures &Metrics) {
  double Total = 0;
  for (const auto &[Name, Weight] : Weights) {
    std::optional<double> Value = lookup(Metrics, Name);
    if (!(Value >= 0))
      return std::nullopt;
    Total += Weight * *Value;
  }
  return Total;
}

Figures MetricTable::derive(const Figures &Metrics) const {
  Figures Derived;
  for (const Formula &Each : Formulas) {
    std::optional<double> Sum = weigh(Each.Sum, Metrics),
                          Over =
                              Each.Over.empty() ? 1 : weigh(Each.Over, Metrics);
    if (Sum && Over > 0 && std::isfinite(*Sum / *Over))
      Derived.try_emplace(Each.Name, *Sum / *Over);
  }
  Figures Totals;
  for (const auto &[Name, Value] : Derived)
    if (StringRef(Name).ends_with("_flops"))
      Totals["flops"] += Value;
    else if (Name == "dram_read_bytes" || Name == "dram_write_bytes")
      Totals["dram_bytes"] += Value;
  Derived.merge(Totals);
  return Derived;
}

} // namespace kassay
