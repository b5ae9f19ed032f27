// Calls into the libraries of Python and of C++. What is not modelled returns
// an unknown value, and may call whatever it was given.

#include "Machine.h"
#include <cmath>

namespace kassay::host {

static bool isCallable(Value V) {
  return V.get<Closure>() || V.get<Method>() || V.get<Object>() ||
         V.get<Kernel>();
}

Machine::Modelled Machine::callDecorator(StringRef Name,
                                         const Arguments &Args) {
  Value First = Args.get(0);
  const auto *Function = First.get<Closure>();
  if (Name == "triton.jit")
    return Function ? make<Kernel>(World.addKernel(Function->Code->Name,
                                                   Function->Code->Where))
                    : external(Name);
  if (Function && isAnyOf(Name, {"staticmethod", "classmethod", "property",
                                 "functools.cached_property"})) {
    auto *Copy = make<Closure>(*Function);
    Copy->Binds = Name == "staticmethod"  ? Closure::Static
                  : Name == "classmethod" ? Closure::OfClass
                                          : Closure::Property;
    return Copy;
  }
  if (Name == "functools.wraps")
    return external("%identity");
  if (isAnyOf(Name,
              {"%identity", "functools.cache", "functools.lru_cache",
               "torch.compile", "torch.compiler.disable",
               "torch._dynamo.disable", "torch.jit.script", "torch.jit.ignore",
               "torch.no_grad", "torch.inference_mode", "triton.autotune",
               "triton.heuristics"}))
    return isCallable(First) ? First : external("%identity");
  return std::nullopt;
}

Machine::Modelled Machine::callBuiltin(StringRef Name, const Arguments &Args) {
  Value First = Args.get(0);
  const auto *Key = Args.get(1).get<MappedText>();
  if (Name == "super") {
    const Frame &Current = Frames.back();
    Value Class =
        Args.get(0, "", Current.Function ? Current.Function->Owner : nullptr);
    if (Class.get<Object>())
      return make<Method>(tuple({Class, Args.get(1, "", Current.Self)}),
                          nullptr, "%super");
    return escape(Arguments{{Current.Self}});
  }
  if (Name == "getattr" && Key && Args.Positional.size() == 2)
    return attribute(First, Key->text());
  if (Object *Module = First.get<Object>();
      Name == "hasattr" && Key && Module && Module->Kind == Object::Extension &&
      !Module->Members.contains("%open"))
    return Module->Members.contains(Key->text());
  if (Object *File = Args.get(Arguments::ByName, "file").get<Object>();
      Name == "print" && File && File->Kind == Object::File) {
    Value Line = joinText(Args.Positional, MappedText(" "));
    writeFile(File->Name,
              joinText({Line, Args.get(Arguments::ByName, "end", text("\n"))}),
              /*Appends=*/true);
  }
  if (Name == "setattr" && Key) {
    setAttribute(First, Key->text(), Args.get(2));
    return None();
  }
  if (Name == "isinstance" && Args.get(1).get<External>()) {
    // Enough for the common `(k, k) if isinstance(k, int) else k`.
    StringRef Type = Args.get(1).get<External>()->Name;
    if (isAnyOf(Type, {"int", "tuple"}) &&
        (First.integer() || First.get<Tuple>()))
      return (Type == "int") == First.integer().has_value();
  }
  if (isAnyOf(Name, {"exec", "eval", "__import__", "importlib.import_module",
                     "globals", "locals", "torch.cuda._compile_kernel",
                     "torch.ops.load_library"}))
    return gap(format("what '{0}' does is not followed", Name));

  if (isAnyOf(Name, {"int", "float", "bool"}))
    return convert(First,
                   Name == "int"     ? "signed"
                   : Name == "float" ? "double"
                                     : Name,
                   64);
  if (Name == "str")
    return joinText(First);
  if (const auto *Text = First.get<MappedText>();
      Text && Name == "textwrap.dedent")
    return dedent(*Text);
  if (isAnyOf(Name, {"min", "max"}) && Args.Keywords.empty() && !Args.Open) {
    Values Among = Args.Positional.size() == 1 ? items(First).value_or(Values())
                                               : Args.Positional;
    if (Among.empty() ||
        !llvm::all_of(Among, [](Value V) { return V.number(); }))
      return std::nullopt;
    auto Less = [](Value A, Value B) { return A.number() < B.number(); };
    return Name == "min" ? *llvm::min_element(Among, Less)
                         : *llvm::max_element(Among, Less);
  }
  if (Name == "triton.cdiv")
    return unary("-", binary("//", unary("-", First), Args.get(1)));

  Name.consume_front("math.");
  if (std::optional<double> Real = First.number()) {
    if (isAnyOf(Name, {"sqrt", "sqrtf"}))
      return binary("**", *Real, 0.5);
    if (isAnyOf(Name, {"ceil", "ceilf", "floor", "floorf"}))
      return convert(Name.starts_with("ceil") ? std::ceil(*Real)
                                              : std::floor(*Real),
                     "signed", 64);
  }
  // These look at their arguments and call none.
  if (isAnyOf(Name, {"print", "isinstance", "hasattr", "callable", "len", "id",
                     "repr"}) ||
      Name.starts_with("cudaOccupancy") || Name.starts_with("cudaFunc")) {
    if (Name == "cudaFuncSetAttribute")
      applyOperator(Name, {});
    return Unknown();
  }
  return std::nullopt;
}

Value Machine::callExternal(StringRef Name, const Arguments &Args) {
  // The short names are what `import *` leaves.
  StringRef Short = Name;
  Short.consume_front("torch.utils.cpp_extension.");
  if (Short == "load_inline" || Short == "load")
    return loadExtension(Args, Short == "load_inline");
  if (Name == "%export")
    return exportFunction(Args);
  for (auto Model :
       {&Machine::callDecorator, &Machine::callBuiltin,
        &Machine::callContainerFunction, &Machine::callFileFunction})
    if (Modelled Result = (this->*Model)(Name, Args))
      return *Result;
  if (Name.consume_front("torch."))
    return callTorch(Name, Args);
  return escape(Args);
}

Value Machine::callMethod(const Method &Callee, const Arguments &Args) {
  Value Self = Callee.Self;
  StringRef Name = Callee.Name;
  if (const auto *T = Self.get<TensorInfo>())
    return callTensorMethod(*T, Name, Args);
  if (const auto *Text = Self.get<MappedText>())
    return callStringMethod(*Text, Name, Args);
  if (List *Items = Self.get<List>())
    return callListMethod(*Items, Name, Args);
  if (Object *Owner = Self.get<Object>()) {
    if (Owner->Kind == Object::File)
      return callFileMethod(Owner->Name, Name, Args);
    return callInherited(*Owner, Name, Args);
  }
  // C++'s IntArrayRef and std::vector.
  if (Self.get<Tuple>() && isAnyOf(Name, {"size", "vec", "at"}))
    return Name == "vec"  ? Self
           : Name == "at" ? index(Self, Args.get(0))
                          : callExternal("len", {{Self}});
  escape(Self);
  return escape(Args);
}

} // namespace kassay::host
