#include "MadeUp.h"
#include "Numbers.h"
#include "kassay/Support/Files.h"
#include <random>
#include <sys/mman.h>
#include <unistd.h>

namespace kassay::emulator {

double valueAt(const char *Address, Number Type) {
  uint64_t Bits = 0;
  std::memcpy(&Bits, Address, bytesOf(Type));
  if (Type == Number::F32)
    return std::bit_cast<float>(uint32_t(Bits));
  return std::bit_cast<double>(
      kassayConvert(Number::F64, Type, Rounding::Nearest, 0, Bits));
}

void fillWithNumbers(Extent Memory, const MadeUpBuffer &Kind, bool Signed,
                     uint64_t Seed) {
  constexpr size_t Choices = 2048;
  std::minstd_rand Random(Seed + 1);
  std::array<uint64_t, Choices> Table;
  for (uint64_t &Bits : Table) {
    double Share = double(Random()) / std::minstd_rand::modulus;
    double Size = 0.05 - std::log(Share) / 2;
    Bits =
        isInteger(Kind.Holds)
            ? Kind.Least + int64_t(Share * double(Kind.Most - Kind.Least + 1))
            : kassayConvert(Kind.Holds, Number::F64, Rounding::Nearest, 0,
                            std::bit_cast<uint64_t>(
                                Signed && Random() & 64 ? -Size : Size));
  }
  unsigned Width = bytesOf(Kind.Holds);
  for (uint64_t At = 0; At + Width <= Memory.Bytes; At += Width)
    std::memcpy(Memory.Data + At, &Table[Random() / 64 % Choices], Width);
}

Expected<Pages> makeUp(const MadeUpBuffer &Buffer, bool Signed, uint64_t Seed) {
  // A prime number of pages, so that the rows of a matrix do not repeat.
  const uint64_t Page = ::sysconf(_SC_PAGESIZE),
                 Period = std::min(521 * Page,
                                   llvm::alignTo(Buffer.Bytes + 1, Page));
  std::string Pattern(Period, '\0');
  fillWithNumbers({Pattern.data(), Period}, Buffer, Signed, Seed);
  Descriptor File(::memfd_create("numbers", MFD_CLOEXEC));
  if (!File || ::write(File.get(), Pattern.data(), Period) != ssize_t(Period))
    return systemError("cannot make up data");
  Pages Made(Buffer.Bytes + Period);
  for (uint64_t At = 0; At <= Buffer.Bytes; At += Period)
    if (::mmap(Made.as<char>() + At, Period, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, File.get(),
               0) == MAP_FAILED)
      return systemError("cannot make up data");
  return Made;
}

} // namespace kassay::emulator
