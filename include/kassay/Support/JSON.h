// Maps structs to JSON and back from one description.
//
// A struct takes part by listing its members:
//
//   void fields(auto &F) { F("line", Line); F("message", Message); }
//
// and an enum by a free function names(E) that returns its spellings in order.
// A map from strings is an object.
// A reader keeps the default of a member that is absent and ignores the keys
// that it does not know, so that a format can gain fields.

#ifndef KASSAY_SUPPORT_JSON_H
#define KASSAY_SUPPORT_JSON_H

#include "kassay/Support/Files.h"
#include "llvm/Support/JSON.h"
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace kassay {

namespace json = llvm::json;

template <typename T>
concept NamedEnum = requires(T V) { names(V); };

template <NamedEnum T> StringRef spell(T Value) {
  return names(Value)[static_cast<size_t>(Value)];
}

template <NamedEnum T> std::optional<T> parseEnum(StringRef Text) {
  auto Names = names(T{});
  for (size_t I = 0; I < Names.size(); ++I)
    if (Text == Names[I])
      return static_cast<T>(I);
  return std::nullopt;
}

namespace detail {
template <typename T>
concept Optional = requires(T V) { V.has_value(); };
template <typename T>
concept Sequence = requires(T V) { V.emplace_back(); };
template <typename T>
concept Map = requires { typename T::mapped_type; };
} // namespace detail

template <typename T> json::Value encode(const T &Value) {
  if constexpr (NamedEnum<T>) {
    return spell(Value).str();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return json::isUTF8(Value) ? Value : json::fixUTF8(Value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isfinite(Value) ? json::Value(Value) : json::Value(nullptr);
  } else if constexpr (std::is_integral_v<T>) {
    return Value;
  } else if constexpr (detail::Optional<T>) {
    return Value ? encode(*Value) : json::Value(nullptr);
  } else if constexpr (detail::Sequence<T>) {
    json::Array Items;
    for (const auto &Item : Value)
      Items.push_back(encode(Item));
    return Items;
  } else if constexpr (detail::Map<T>) {
    json::Object Members;
    for (const auto &[Key, Item] : Value)
      Members[json::isUTF8(Key) ? Key : json::fixUTF8(Key)] = encode(Item);
    return Members;
  } else {
    json::Object Members;
    auto Write = [&](llvm::StringLiteral Key, const auto &Member) {
      Members[Key] = encode(Member);
    };
    const_cast<T &>(Value).fields(Write);
    return Members;
  }
}

template <typename T>
bool decode(const json::Value &From, T &Value, json::Path Where) {
  auto Take = [&](const auto &Parsed, llvm::StringLiteral Wanted) {
    bool Fits = Parsed.has_value();
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
      Fits = Fits && std::in_range<T>(*Parsed);
    if (Fits)
      Value = static_cast<T>(*Parsed);
    else
      Where.report(Wanted);
    return Fits;
  };
  if constexpr (NamedEnum<T>) {
    return Take(parseEnum<T>(From.getAsString().value_or("")), "unknown name");
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Take(From.getAsString(), "expected a string");
  } else if constexpr (std::is_same_v<T, bool>) {
    return Take(From.getAsBoolean(), "expected true or false");
  } else if constexpr (std::is_floating_point_v<T>) {
    return Take(From.getAsNull() ? NAN : From.getAsNumber(),
                "expected a number");
  } else if constexpr (std::is_unsigned_v<T>) {
    return Take(From.getAsUINT64(), "expected a count");
  } else if constexpr (std::is_integral_v<T>) {
    return Take(From.getAsInteger(), "expected an integer");
  } else if constexpr (detail::Optional<T>) {
    Value.reset();
    return From.getAsNull() || decode(From, Value.emplace(), Where);
  } else if constexpr (detail::Sequence<T>) {
    const json::Array *Items = From.getAsArray();
    if (!Items) {
      Where.report("expected an array");
      return false;
    }
    Value.clear();
    for (size_t I = 0; I < Items->size(); ++I)
      if (!decode((*Items)[I], Value.emplace_back(), Where.index(I)))
        return false;
    return true;
  } else {
    const json::Object *Members = From.getAsObject();
    if (!Members) {
      Where.report("expected an object");
      return false;
    }
    bool Ok = true;
    auto Read = [&](StringRef Key, auto &Member) {
      if (const json::Value *Found = Members->get(Key))
        Ok = Ok && decode(*Found, Member, Where.field(Key));
    };
    if constexpr (detail::Map<T>) {
      Value.clear();
      for (const auto &Entry : *Members)
        Read(Entry.first, Value[Entry.first.str()]);
    } else {
      Value.fields(Read);
    }
    return Ok;
  }
}

template <typename T> Expected<T> decode(const json::Value &From) {
  T Value;
  json::Path::Root Root;
  if (!decode(From, Value, Root))
    return Root.getError();
  return Value;
}

/// Parses \p Text, refusing the nesting that would exhaust the stack.
Expected<json::Value> parseJSON(StringRef Text, unsigned MaxDepth = 64);

template <typename T> Expected<T> decodeText(StringRef Text) {
  KASSAY_LET(Parsed, parseJSON(Text));
  return decode<T>(Parsed);
}

/// For our own data files. An error names the file.
template <typename T> Expected<T> readJSON(StringRef Path) {
  KASSAY_LET(Text, readFile(Path));
  Expected<T> Value = decodeText<T>(Text);
  if (!Value)
    return fail("{0}: {1}", Path, toString(Value.takeError()));
  return Value;
}

/// \p Value on one line, with its keys sorted.
std::string printJSON(const json::Value &Value);

} // namespace kassay

#endif
