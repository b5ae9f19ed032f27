// Reads a submission, and whatever the interpreter finds that it loads.

#ifndef KASSAY_LIB_ANALYSIS_READER_H
#define KASSAY_LIB_ANALYSIS_READER_H

#include "kassay/Analysis/Analysis.h"
#include "kassay/Frontend/Python.h"
#include "kassay/Host/Interpreter.h"
#include "kassay/Portability/Portability.h"
#include "llvm/IR/LLVMContext.h"

namespace kassay {

class Reader : public host::Loader {
  const Installation &Machine;
  const AnalysisJob &Job;
  StringRef Scratch;
  Analysis &Out;
  host::Arena Nodes;
  llvm::LLVMContext Code;

public:
  /// What is wrong with a file, and which files were read, goes into \p Out.
  Reader(const Installation &Machine, const AnalysisJob &Job, StringRef Scratch,
         PreludeService Precompile, Analysis &Out);

  /// Nothing if the submission or its problem cannot be read.
  std::optional<host::Program> read();
  host::Interpretation interpret(const host::Program &Program) {
    return host::interpret(Program, *this, Sources);
  }
  /// The interpreter knows nothing of errors, so they wait here until it is
  /// done.
  Error takeFault() { return std::move(Fault); }
  Reading reading(const host::Interpretation &Host);

  const host::Node *loadExtension(const ExtensionSpec &Spec,
                                  bool Sure) override;
  bool failsToBuild(const ExtensionSpec &Spec) const override;
  const host::Node *parseCode(const MappedText &Text, Loc Where) override;
  const KernelEffect *effectOf(const Launch &L) override;
  bool isInstalled(StringRef Package) const override;
  const host::Node *importModule(StringRef Name) override;
  std::optional<MappedText> readFile(StringRef Path) override;
  void writeFile(StringRef Path, const MappedText &Text) override;
  unsigned addKernel(StringRef Name, Loc Where) override;
  std::string kernelName(unsigned Index) const override;

  struct Loaded {
    std::string Request;
    Extension Ext;
    bool Sure;
  };

  SourceTable Sources;
  Workshop Shop;
  std::deque<Loaded> Extensions;
  /// Whether the kernels are all known, and made-up sizes are being tried.
  bool IsTrial = false;

private:
  std::nullptr_t fault(Error Cause);
  const host::Node *readCode(StringRef Path,
                             ArrayRef<std::string> Overrides = {});
  const host::Node *take(Expected<PythonFile> File);
  /// It may be a model's whole reply.
  const host::Node *readSubmission();

  llvm::StringMap<const host::Node *> Executed, Imported;
  std::map<std::vector<MaybeInt>, KernelEffect> Effects;
  Error Fault = Error::success();
};

} // namespace kassay

#endif
