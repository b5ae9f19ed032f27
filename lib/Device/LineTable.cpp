#include "LineTable.h"
#include "kassay/Support/Files.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/DataExtractor.h"

namespace kassay {

namespace elf = llvm::ELF;
using namespace llvm::dwarf;

/// All zeros past the end.
template <typename T> static T entryOf(StringRef Table, uint64_t Index) {
  T Entry = {};
  if (Index < Table.size() / sizeof(T))
    std::memcpy(&Entry, Table.data() + Index * sizeof(T), sizeof(T));
  return Entry;
}

static StringRef nameAt(StringRef Strings, uint64_t Offset) {
  return Strings.substr(Offset).split('\0').first;
}

namespace {

struct Elf {
  StringRef Image;
  elf::Elf64_Ehdr Header = entryOf<elf::Elf64_Ehdr>(Image, 0);

  elf::Elf64_Shdr section(unsigned Index) const {
    return entryOf<elf::Elf64_Shdr>(Image.substr(Header.e_shoff), Index);
  }
  StringRef contents(const elf::Elf64_Shdr &Of) const {
    return Image.substr(Of.sh_offset, Of.sh_size);
  }
  /// The empty first section, if there is none of that name.
  elf::Elf64_Shdr section(StringRef Name) const {
    StringRef Names = contents(section(Header.e_shstrndx));
    for (unsigned I = 0; Header.checkMagic() && I < Header.e_shnum; ++I)
      if (Names.substr(section(I).sh_name).starts_with(Name) &&
          nameAt(Names, section(I).sh_name) == Name)
        return section(I);
    return {};
  }

  /// Adds the symbol that each relocation of \p Table names, by its offset.
  template <typename Relocation>
  void readSymbols(const elf::Elf64_Shdr &Table,
                   std::map<uint64_t, StringRef> &Into) const {
    elf::Elf64_Shdr Symbols = section(Table.sh_link);
    for (size_t I = 0; I < contents(Table).size() / sizeof(Relocation); ++I) {
      auto Entry = entryOf<Relocation>(contents(Table), I);
      Into[Entry.r_offset] =
          nameAt(contents(section(Symbols.sh_link)),
                 entryOf<elf::Elf64_Sym>(contents(Symbols), Entry.getSymbol())
                     .st_name);
    }
  }
};

} // namespace

/// Runs a line program of DWARF 2 or 3, which is what ptxas writes.
class LineTable::Reader {
public:
  Reader(StringRef Program, LineTable &Into)
      : Data(Program, /*IsLittleEndian=*/true, /*AddressSize=*/8), Into(Into) {}
  ~Reader() { consumeError(At.takeError()); }

  void run() {
    while (At && !Data.eof(At)) {
      uint64_t End = Data.getU32(At);
      End += At.tell();
      if (!readHeader())
        return;
      while (At && At.tell() < End)
        step();
    }
  }

  /// Each function has a sequence, whose address is relocated by its symbol.
  std::map<uint64_t, StringRef> Symbols;

private:
  bool readHeader() {
    if (Data.getU16(At) > 3)
      return false;
    uint64_t Start = Data.getU32(At);
    Start += At.tell();
    Unit = Data.getU8(At);
    Data.skip(At, 1);
    LineBase = llvm::SignExtend32<8>(Data.getU8(At));
    LineRange = Data.getU8(At);
    Operands = Data.getBytes(At, std::max(Data.getU8(At) - 1, 0));
    std::vector<StringRef> Folders(1);
    while (!Folders.emplace_back(Data.getCStrRef(At)).empty()) {
    }
    FirstFile = Into.Files.size();
    for (StringRef Name; !(Name = Data.getCStrRef(At)).empty();) {
      uint64_t Folder = Data.getULEB128(At);
      Into.Files.push_back(
          joinPath(Folders[std::min(Folder, Folders.size() - 1)], Name));
      // Its time and its size.
      Data.getULEB128(At);
      Data.getULEB128(At);
    }
    At.seek(Start);
    Now = {.File = FirstFile};
    return LineRange > 0;
  }

  void stepExtended() {
    constexpr uint8_t InlinedCall = 0x90;
    uint64_t Length = Data.getULEB128(At);
    uint64_t Next = At.tell() + std::clamp<uint64_t>(Length, 1, Data.size());
    switch (Data.getU8(At)) {
    case DW_LNE_set_address:
      Function = Symbols[At.tell()];
      Now.Address = Data.getU64(At);
      break;
    case InlinedCall:
      Now.Caller = Data.getULEB128(At);
      break;
    case DW_LNE_end_sequence:
      Rows.push_back(Now);
      Into.Functions[Function] = std::exchange(Rows, {});
      Now = {.File = FirstFile};
      break;
    default:
      break;
    }
    At.seek(Next);
  }

  void step() {
    unsigned Code = Data.getU8(At), FirstSpecial = Operands.size() + 1;
    if (Code >= FirstSpecial) {
      Now.Address += uint64_t((Code - FirstSpecial) / LineRange) * Unit;
      Now.Line += LineBase + (Code - FirstSpecial) % LineRange;
      return Rows.push_back(Now);
    }
    switch (Code) {
    case DW_LNS_extended_op:
      return stepExtended();
    case DW_LNS_copy:
      return Rows.push_back(Now);
    case DW_LNS_advance_pc:
      Now.Address += Data.getULEB128(At) * Unit;
      return;
    case DW_LNS_advance_line:
      Now.Line += Data.getSLEB128(At);
      return;
    case DW_LNS_set_file:
      Now.File = FirstFile + Data.getULEB128(At) - 1;
      return;
    case DW_LNS_const_add_pc:
      Now.Address += uint64_t((255 - FirstSpecial) / LineRange) * Unit;
      return;
    case DW_LNS_fixed_advance_pc:
      Now.Address += Data.getU16(At);
      return;
    default:
      for (uint8_t Left = Operands[Code - 1]; Left > 0; --Left)
        Data.getULEB128(At);
    }
  }

  llvm::DataExtractor Data;
  llvm::DataExtractor::Cursor At{0};
  LineTable &Into;
  unsigned Unit = 1, LineRange = 1, FirstFile = 0;
  int LineBase = 0;
  /// How many each standard opcode has.
  StringRef Operands, Function;
  Row Now;
  std::vector<Row> Rows;
};

LineTable LineTable::read(StringRef Cubin) {
  Elf File = {Cubin};
  LineTable Table;
  Reader Program(File.contents(File.section(".debug_line")), Table);
  File.readSymbols<elf::Elf64_Rela>(File.section(".rela.debug_line"),
                                    Program.Symbols);
  File.readSymbols<elf::Elf64_Rel>(File.section(".rel.debug_line"),
                                   Program.Symbols);
  Program.run();
  return Table;
}

std::vector<Location> LineTable::find(StringRef Symbol, uint64_t Offset) const {
  auto Found = Functions.find(Symbol);
  if (Found == Functions.end())
    return {};
  const std::vector<Row> &Rows = Found->second;
  uint64_t Number =
      llvm::partition_point(Rows,
                            [&](const Row &R) { return R.Address <= Offset; }) -
      Rows.begin();
  std::vector<Location> Frames;
  // A call's row comes before those of what it calls.
  for (uint64_t Later = Rows.size(); Number > 0 && Number < Later;
       Later = std::exchange(Number, Rows[Number - 1].Caller))
    if (const Row &R = Rows[Number - 1]; R.File < Files.size())
      Frames.push_back({Files[R.File], R.Line});
  return Frames;
}

} // namespace kassay
