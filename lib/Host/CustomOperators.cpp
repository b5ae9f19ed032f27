// Operators that a submission registers with torch, from Python or from C++.

#include "Machine.h"

namespace kassay::host {

/// `run`, of `my::run.out(Tensor x)` or of `torch.ops.my.run`.
static StringRef operatorName(StringRef Spelled) {
  if (Spelled.consume_front("torch.ops."))
    Spelled = Spelled.split('.').second;
  Spelled = Spelled.split('(').first;
  return Spelled.substr(Spelled.rfind(':') + 1).split('.').first.trim();
}

/// How well a kernel for \p Devices serves CUDA tensors. They are a dispatch
/// key, types of device, or nothing.
static int fitOf(StringRef Devices) {
  if (Devices.contains_insensitive("cuda") &&
      !Devices.starts_with("Autograd") && !Devices.starts_with("Autocast"))
    return 2;
  return Devices.empty() || Devices == "default" ||
         Devices.starts_with("Composite") || Devices.starts_with("Auto");
}

Value Machine::registrar(StringRef How, StringRef Operator, Value Devices) {
  std::string Spelled;
  for (Value Each : Devices.get<MappedText>()
                        ? Values{Devices}
                        : items(Devices).value_or(Values()))
    if (const auto *Text = Each.get<MappedText>())
      Spelled += Text->text();
  return external(format("{0} {1} {2}", How, operatorName(Operator), Spelled));
}

Machine::Modelled Machine::callRegistrar(StringRef Name,
                                         const Arguments &Args) {
  Value First = Args.get(0);
  if (Name == "%ignore" || Name == "torch.library.register_fake")
    return external("%ignore");
  if (Name.starts_with("%kernel ") || Name.starts_with("%operator ")) {
    auto [Operator, Devices] = Name.split(' ').second.split(' ');
    auto &[Fit, Function] = Registered[Operator.str()];
    if (fitOf(Devices) >= Fit)
      std::tie(Fit, Function) = std::pair(fitOf(Devices), First);
    return Name.starts_with("%kernel ") ? First
                                        : external("torch.ops._." + Operator);
  }

  StringRef Operator = First.get<MappedText>() ? First.get<MappedText>()->text()
                       : First.get<External>()
                           ? StringRef(First.get<External>()->Name)
                           : "";
  if (Operator.empty())
    return std::nullopt;
  auto Apply = [&](Value Decorator, Value Function) {
    return Function.is<None>() ? Decorator : call(Decorator, {{Function}});
  };
  if (isAnyOf(Name, {"torch.library.custom_op", "torch.library.triton_op"}))
    return Apply(registrar("%operator", Operator,
                           Args.get(Arguments::ByName, "device_types")),
                 Args.get(1, "fn"));
  if (isAnyOf(Name, {"torch.library.impl", "torch.library.register_kernel"}))
    return Apply(
        registrar(
            "%kernel", Operator,
            Args.get(1, Name.ends_with("impl") ? "types" : "device_types")),
        Args.get(2, "func"));
  return std::nullopt;
}

/// `torch.ops.aten.relu.default` is `relu`; any other is the submission's.
Value Machine::callRegistered(StringRef Name, const Arguments &Args) {
  if (Name.consume_front("aten."))
    return callTorch(Name.split('.').first, Args);
  auto [Operator, Member] = Name.split('.').second.split('.');
  auto Found = Registered.find(Operator);
  if (Found == Registered.end())
    return callUnknown(tuple(Args.all()));
  if (Member == "register_kernel") {
    Arguments Whole = Args;
    Whole.Positional.insert(Whole.Positional.begin(), text(Operator));
    return callExternal("torch.library.register_kernel", Whole);
  }
  return Member.starts_with("register_") ? external("%ignore")
                                         : call(Found->second.second, Args);
}

} // namespace kassay::host
