// Prints results. A new format is a new Format.

#ifndef KASSAY_REPORT_REPORT_H
#define KASSAY_REPORT_REPORT_H

#include "kassay/Core/Audit.h"
#include "kassay/Core/Diagnosis.h"
#include "kassay/Core/Result.h"
#include "kassay/Project/Catalog.h"

namespace kassay {

/// What a report may say about the command that gave its results.
struct Invocation {
  std::vector<std::string> Arguments;
  int ExitCode = 0;
  ArrayRef<CheckPage> Catalog;
  /// What the command has told the user apart from its results.
  std::vector<std::string> Notices;
};

class Format {
public:
  virtual ~Format() = default;
  virtual void print(llvm::raw_ostream &OS, ArrayRef<Result> Results,
                     const Invocation &Command) const = 0;
  virtual void print(llvm::raw_ostream &OS,
                     ArrayRef<Diagnosis> Parts) const = 0;
  virtual void print(llvm::raw_ostream &OS,
                     ArrayRef<CheckPage> Checks) const = 0;
  /// As JSON, in a format that has no place for them.
  virtual void print(llvm::raw_ostream &OS, ArrayRef<Audit> Audits) const;
};

const Format &textFormat();
const Format &jsonFormat();
/// SARIF 2.1.0. Paths beneath the working folder are relative to it.
const Format &sarifFormat();

/// \p Text on one line, with nothing in it that a terminal would obey.
std::string printable(StringRef Text);

} // namespace kassay

#endif
