// What one case of an operator asks of an outcome.

#ifndef KASSAY_LIB_RUNTIME_REFEREE_CASERULES_H
#define KASSAY_LIB_RUNTIME_REFEREE_CASERULES_H

#include "Messages.h"

namespace kassay {

struct CaseRules {
  /// The stated tolerance. Without a relative one, an output's type gives it.
  double Absolute = 1e-4;
  std::optional<double> Relative;
  /// The share of the elements that may be further off, and how far at most.
  double Outliers = 0;
  std::optional<double> Cap;
  /// Whether a new result must have the reference's strides.
  bool Strides = false;
  /// Whether outputs go through Problem::canonical.
  bool IsCanonical = false;
  /// Whether all its arithmetic is to be in fp64.
  bool IsDouble = false;
  bool HasTables = false, Computes = true;

  int64_t outliersOf(const Tensor &Output) const;
  /// \p Chosen is the user's figure, which comes first.
  Bounds boundsOf(const Tensor &Output, std::optional<double> Chosen) const;
  void fields(auto &F) {
    F("atol", Absolute);
    F("rtol", Relative);
    F("outliers", Outliers);
    F("cap", Cap);
    F("strides", Strides);
    F("canonical", IsCanonical);
    F("double", IsDouble);
    F("tables", HasTables);
    F("computes", Computes);
  }
};

/// Whether \p Output is an argument after the call, and not what was returned.
inline bool isArgument(const Tensor &Output) {
  StringRef Name = Output.Name;
  return !Name.consume_front("output") ||
         !(Name.empty() || Name.starts_with("[") || Name.starts_with(" on "));
}

/// An output without its values.
struct Form {
  Tensor Described;
  /// If it is a view of the inputs: of which storage, and from which byte.
  std::optional<std::pair<size_t, uint64_t>> Views;
};

std::vector<Form> formsOf(ArrayRef<Tensor> Outputs, const Parcel &Inputs);

std::optional<std::pair<Mismatch, std::string>>
findMisfit(ArrayRef<Form> Wanted, ArrayRef<Form> Got, const CaseRules &Rules,
           bool WithLayouts);

} // namespace kassay

#endif
