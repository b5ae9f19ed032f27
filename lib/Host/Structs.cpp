// The submission's own C++ classes. An object is held by reference, and copied
// where C++ copies it.

#include "Machine.h"

namespace kassay::host {

static Object *asStruct(Value V) {
  return V.get<Object>() && V.get<Object>()->Kind == Object::Struct
             ? V.get<Object>()
             : nullptr;
}

Value Machine::copyStruct(Value Source) {
  if (const auto *Several = Source.get<Choice>())
    return split(*Several, [&](Value One) { return copyStruct(One); });
  if (!asStruct(Source))
    return Source;
  auto *Made = make<Object>(Object::Struct);
  for (auto &[Name, Member] : asStruct(Source)->Members)
    write(member(*Made, Name),
          Name.starts_with(".%") ? copyStruct(Member.Held) : Member.Held);
  return Made;
}

Machine::Modelled Machine::callStructFunction(StringRef Name,
                                              const Arguments &Args) {
  if (Name == "%new")
    return make<Object>(Object::Struct);
  if (Name == "%copy")
    return copyStruct(Args.get(0));
  if (Name != "%assign")
    return std::nullopt;
  if (const auto *Several = Args.get(0).get<Choice>())
    return split(*Several, [&](Value One) {
      return *callStructFunction(Name, {{One, Args.get(1)}});
    });
  Object *Target = asStruct(Args.get(0));
  if (!Target)
    return absorb(Args.get(0), Args.get(1)), Args.get(0);
  Value Source = copyStruct(Args.get(1));
  for (auto &[Field, Member] : Target->Members) {
    Value New = attribute(Source, Field);
    // What others may point to stays where it is.
    if (Cell *Own = Member.Held.is<Unknown>() ? cellOf(Member.Held) : nullptr;
        Own && Own->IsHolder)
      absorb(Member.Held, New);
    else
      write(Member, New);
  }
  return Target;
}

} // namespace kassay::host
