#include "kassay/Support/JSON.h"
#include "kassay/Report/Report.h"

namespace kassay {
namespace {

class JsonFormat : public Format {
  void print(llvm::raw_ostream &OS, ArrayRef<Result> Results,
             const Invocation &) const override {
    write(OS, "results", encode(Results.vec()));
  }
  void print(llvm::raw_ostream &OS, ArrayRef<Diagnosis> Parts) const override {
    write(OS, "parts", encode(Parts.vec()));
  }
  void print(llvm::raw_ostream &OS, ArrayRef<CheckPage> Checks) const override {
    write(OS, "checks", encode(Checks.vec()));
  }

public:
  static void write(llvm::raw_ostream &OS, StringRef Key,
                    const json::Value &Items) {
    json::OStream Out(OS, /*IndentSize=*/2);
    Out.object([&] {
      Out.attribute("schema_version", SchemaVersion);
      Out.attribute(Key, Items);
    });
    OS << '\n';
  }
};

} // namespace

void Format::print(llvm::raw_ostream &OS, ArrayRef<Audit> Audits) const {
  JsonFormat::write(OS, "results", encode(Audits.vec()));
}

const Format &jsonFormat() {
  static const JsonFormat Instance;
  return Instance;
}

} // namespace kassay
