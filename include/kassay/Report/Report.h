// Prints results. A new format is a new Format.

#ifndef KASSAY_REPORT_REPORT_H
#define KASSAY_REPORT_REPORT_H

#include "kassay/Core/Diagnosis.h"
#include "kassay/Core/Result.h"

namespace kassay {

class Format {
public:
  virtual ~Format() = default;
  virtual void print(llvm::raw_ostream &OS, ArrayRef<Result> Results) const = 0;
  virtual void print(llvm::raw_ostream &OS,
                     ArrayRef<Diagnosis> Parts) const = 0;
};

const Format &textFormat();
const Format &jsonFormat();

/// \p Text on one line, with nothing in it that a terminal would obey.
std::string printable(StringRef Text);

} // namespace kassay

#endif
