// The JSON that kassay/parse.py prints.

#ifndef KASSAY_LIB_FRONTEND_PYTHONTREE_H
#define KASSAY_LIB_FRONTEND_PYTHONTREE_H

#include "kassay/Host/IR.h"
#include "kassay/Support/JSON.h"

namespace kassay {

/// A node of CPython's tree. One that is absent has no kind and no children.
class Tree {
public:
  Tree(const json::Value *Json) : Json(Json) {}

  Tree operator[](StringRef Field) const {
    const json::Object *Fields = Json ? Json->getAsObject() : nullptr;
    return Fields ? Fields->get(Field) : nullptr;
  }
  std::vector<Tree> list() const {
    std::vector<Tree> Items;
    if (const json::Array *Array = Json ? Json->getAsArray() : nullptr)
      for (const json::Value &Item : *Array)
        Items.emplace_back(&Item);
    return Items;
  }
  StringRef text() const {
    return Json ? Json->getAsString().value_or("") : "";
  }
  unsigned number() const {
    return Json ? Json->getAsInteger().value_or(0) : 0;
  }
  /// A node with nothing in it, such as `pass` or `+`, may be just its name.
  StringRef kind() const {
    return text().empty() ? (*this)["_"].text() : text();
  }
  explicit operator bool() const { return Json && !Json->getAsNull(); }

  const json::Value *Json;
};

/// Code that is not \p InFile is all blamed on the place \p File.
const host::Node *lowerPython(Tree Statements, const SourceTable &Sources,
                              Loc File, host::Arena &Pool, bool InFile);

} // namespace kassay

#endif
