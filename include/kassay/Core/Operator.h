// An operator as a problem: the functions that a submission defines, and the
// cases that they are called on. docs/operators.md is the manual.

#ifndef KASSAY_CORE_OPERATOR_H
#define KASSAY_CORE_OPERATOR_H

#include "kassay/Core/Options.h"
#include <optional>
#include <string>
#include <vector>

namespace kassay {

struct OperatorFunction {
  std::string Name, Declaration;
  /// One that is not required is judged if it is defined.
  bool Required = true;

  void fields(auto &F) {
    F("name", Name);
    F("declaration", Declaration);
    F("required", Required);
  }
};

struct OperatorCase {
  /// From 1.
  unsigned Number = 0;
  std::string Name, Function;
  bool Required = true, Timed = false;
  /// Too large for the CPU device.
  bool Large = false;
  /// For one of SOL-ExecBench's: its line of the workloads.
  std::optional<std::string> Workload;

  void fields(auto &F) {
    F("number", Number);
    F("name", Name);
    F("function", Function);
    F("required", Required);
    F("timed", Timed);
    F("large", Large);
    F("workload", Workload);
  }
};

struct OperatorSpec {
  /// Such as aten::silu.
  std::string Name;
  /// The file or the folder that declares it.
  std::string Path;
  /// As --problem takes it, from any folder.
  std::string Address;
  /// Changes when that does.
  std::string Key;
  /// What it does, for a person or a model.
  std::string Description;
  Policy Rules = Policy::Strict;
  /// The first is the main one.
  std::vector<OperatorFunction> Functions;
  std::vector<OperatorCase> Cases;
  /// For the static analysis: a problem whose Model makes a sample of the
  /// calls. It reads the globals _positional and _destinations.
  std::string Calls;
  /// Whether any of those has something to compute, and whether any is given a
  /// table of addresses.
  bool Computes = true, HasTables = false;
  /// Whether it picks what is compared, so that a part may be left unwritten.
  bool IsCanonical = false;

  std::string shortName() const { return Name.substr(Name.find("::") + 2); }
  void fields(auto &F) {
    F("name", Name);
    F("path", Path);
    F("key", Key);
    F("description", Description);
    F("policy", Rules);
    F("functions", Functions);
    F("cases", Cases);
    F("calls", Calls);
    F("computes", Computes);
    F("canonical", IsCanonical);
    F("tables", HasTables);
  }
};

/// How a submission is called for an operator.
struct Convention {
  std::vector<OperatorFunction> Functions;
  /// Its own name for the first of them, if it has one.
  std::string Main;
  /// Whether it is given tensors for its results, after the other arguments.
  bool Destinations = false;

  void fields(auto &F) {
    F("functions", Functions);
    F("main", Main);
    F("destinations", Destinations);
  }
};

/// How a wrong outcome differs from the reference's.
enum class Mismatch { Shape, Type, Layout, Values };
constexpr auto names(Mismatch) {
  return std::array{"shape", "dtype", "layout", "values"};
}

} // namespace kassay

#endif
