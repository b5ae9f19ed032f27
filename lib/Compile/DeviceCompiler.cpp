#include "DeviceCompiler.h"
#include "kassay/Support/Cache.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

namespace kassay {

std::vector<const DeviceEntity *> registeredEntities(const DeviceCode &Device) {
  std::vector<const DeviceEntity *> Entities;
  for (const DeviceEntity &Entity :
       llvm::concat<const DeviceEntity>(Device.Kernels, Device.Variables))
    if (!Entity.Expression.empty())
      Entities.push_back(&Entity);
  return Entities;
}

Loc locateIn(const DeviceCode &Device, StringRef File, unsigned Line,
             unsigned Column) {
  return Line && File.ends_with(DeviceFileName.drop_front())
             ? Device.Text.origin(Device.offsetOf(Line, Column))
             : Loc();
}

llvm::Function *findKernel(llvm::Module &Code, size_t Index) {
  llvm::GlobalVariable *Address =
      Code.getNamedGlobal(format("{0}{1}", KernelPrefix, Index));
  return Address ? cast<llvm::Function>(
                       Address->getInitializer()->stripPointerCasts())
                 : nullptr;
}

/// A submission may have several units, and a line table names only the file.
static std::string fileNameOf(const DeviceCode &Device) {
  return format("device-{0}.cu", contentKey(Device.Text.text()));
}

std::vector<LineOrigins> lineOrigins(const Workshop &Shop,
                                     const Extension &Ext) {
  std::vector<LineOrigins> All;
  auto Add = [&](std::string File, const MappedText &Text) {
    LineOrigins &Made = All.emplace_back(std::move(File));
    for (StringRef Line : llvm::split(Text.text(), '\n'))
      Made.Lines.push_back(Shop.Frontend.Sources.resolve(
          Text.origin(Line.ltrim().data() - Text.text().data())));
  };
  for (const CompiledUnit &U : Ext.Units) {
    if (U.Host.Device)
      Add(fileNameOf(*U.Host.Device), U.Host.Device->Text);
    // load_inline writes it into a folder that has the extension's name.
    if (U.Source.IsCuda && !Ext.Spec.CudaSources.empty())
      Add(format("/{0}/cuda.cu", Ext.Spec.Name), U.Source.Text);
  }
  return All;
}

/// NVRTC is to take the branches that Clang has analysed, and nvcc would take.
static void passForNvcc(NvrtcJob &Job) {
  // Only where it is asked for, since it steers CUDA's headers too.
  if (StringRef(Job.Source).contains("__NVCC__"))
    Job.Flags.Macros.emplace_back("-D__NVCC__");
  // Those need this one, so the source gets a name that nothing defines.
  constexpr StringRef Own = "__CUDACC_RTC__";
  for (size_t At = 0; (At = Job.Source.find(Own, At)) != std::string::npos;)
    Job.Source[At + Own.size() - 1] = '0';
}

Expected<bool> runNvrtc(const Workshop &Shop, CompiledUnit &U) {
  if (!U.Device) {
    NvrtcJob Job = {.Source = U.Host.Device->Text.text(), .Flags = U.Flags};
    passForNvcc(Job);
    if (Shop.WithLines)
      Job.LinesOf = fileNameOf(*U.Host.Device);
    for (const DeviceEntity *Entity : registeredEntities(*U.Host.Device))
      Job.Expressions.push_back(Entity->Expression);
    KASSAY_TRY(compileWithNvrtc(Shop.Frontend.Machine, Job).moveInto(U.Device));
  }
  return U.Device->Succeeded;
}

/// ptxas names a kernel by its symbol, and an instruction by a line of PTX that
/// the user has never seen.
static Loc blame(const Workshop &Shop, const DeviceCode &Device,
                 std::string &Message) {
  for (const DeviceEntity &Kernel : Device.Kernels)
    if (size_t At = Message.find("'" + Kernel.Symbol + "'");
        At != std::string::npos) {
      Message.replace(At + 1, Kernel.Symbol.size(), Kernel.Name);
      return Kernel.Where;
    }
  StringRef Quoted = StringRef(Message).split('\'').second.split('\'').first;
  Loc First;
  for (const Kernel &Known : Shop.Kernels)
    for (const InlineAssembly &Assembly :
         Known.Summary ? ArrayRef(Known.Summary->Assembly)
                       : ArrayRef<InlineAssembly>()) {
      if (!Quoted.empty() && StringRef(Assembly.Text).contains(Quoted))
        return Assembly.Where;
      First = First ? First : Assembly.Where;
    }
  return First || Device.Kernels.empty() ? First : Device.Kernels.front().Where;
}

void explainRefusal(const Workshop &Shop, const CompiledUnit &U,
                    Extension &Ext) {
  StringRef Log = U.Device->Log;
  for (StringRef Line : llvm::split(Log, '\n')) {
    if (!Line.contains("error") && !Line.contains("fatal"))
      continue;
    std::string Message = Line.split(": ").second.take_front(400).str();
    if (!Line.starts_with("ptxas") || Line.contains("option")) {
      Ext.Unsupported = "NVRTC does not compile its device code: " + Message;
      return;
    }
    // The targets say where such an instruction, or so much memory, is to be
    // had.
    if (Shop.HasTargets &&
        (Line.contains(".target") || Line.contains("too much shared data")))
      return;
    Loc Where = blame(Shop, *U.Host.Device, Message);
    Ext.Errors.push_back({finding::Compile, Severity::Error,
                          Shop.Frontend.Sources.resolve(Where),
                          format("ptxas refuses it for {0}: {1}",
                                 U.Flags.Target.realName(), Message)});
    return;
  }
  Ext.Unsupported =
      "NVRTC does not compile its device code: " + Log.take_front(400).str();
}

} // namespace kassay
