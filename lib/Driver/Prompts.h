// What a model or an agent is told. The words are in lib/Data/prompts.md.

#ifndef KASSAY_LIB_DRIVER_PROMPTS_H
#define KASSAY_LIB_DRIVER_PROMPTS_H

#include "kassay/Driver/Generation.h"
#include "llvm/ADT/StringMap.h"

namespace kassay {

class Prompts {
public:
  /// It describes \p Targets; or with none, \p Device if that is known.
  static Expected<Prompts> load(StringRef Resources,
                                const PromptOptions &Options, bool ForOperators,
                                ArrayRef<std::string> Targets,
                                const std::optional<DeviceInfo> &Device);

  /// All but how to hand in the answer. \p Problem is the problem's text.
  std::string task(const EvalRequest &Asked, StringRef Problem,
                   const std::optional<OperatorSpec> &Operator) const;
  /// Two parts of that: the policy and the protocol, and what options change.
  std::string rules(const EvalRequest &Asked,
                    const std::optional<OperatorSpec> &Operator) const;
  static std::string terms(const EvalRequest &Asked,
                           const std::optional<OperatorSpec> &Operator);
  /// What is under that heading, with an empty line after it.
  std::string operator[](StringRef Heading) const;

  /// The user's own.
  std::string Instructions;
  Language In = Language::Cuda;

private:
  Error addExamples(StringRef Resources, Shots Count, bool OfOperators);

  llvm::StringMap<std::string> Sections;
  std::string Examples, Hardware;
};

/// As a block of Markdown that nothing in \p Code can end.
std::string fenced(StringRef Code, StringRef Kind = "python");

} // namespace kassay

#endif
