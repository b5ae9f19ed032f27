// Reading a submission: source maps, string literals and compiler flags.

#include "kassay/Frontend/Python.h"
#include "kassay/Toolchain/Flags.h"
#include <gmock/gmock.h>

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

namespace kassay {
namespace {

std::vector<uint32_t> offsets(const MappedText &Text) {
  std::vector<uint32_t> Result(Text.size());
  for (size_t I = 0; I < Text.size(); ++I)
    Result[I] = Text.origin(I).Offset;
  return Result;
}

TEST(SourceTest, PlacesSurviveSlicingAndJoining) {
  MappedText Text = MappedText::verbatim("abcdef", {0, 10}).slice(2, 4);
  Text.append("42", {0, 50});
  Text.append(MappedText::verbatim("xyz", {1, 0}).slice(1, 99));
  EXPECT_EQ(Text.text(), "cd42yz");
  EXPECT_THAT(offsets(Text), ElementsAre(12, 13, 50, 50, 1, 2));
  EXPECT_EQ(Text.origin(4).File, 1U);
  EXPECT_EQ(Text.slice(5, 2).text(), "");
}

TEST(SourceTest, TextFromNowhereIsBlamedOnWhatPrecedesIt) {
  MappedText Text = MappedText::verbatim("ab", {0, 10});
  Text.append("\n", {});
  EXPECT_EQ(Text.origin(2).Offset, 11U);
  EXPECT_EQ(Text.origin(99).Offset, 11U);
  EXPECT_FALSE(MappedText().origin());
}

TEST(SourceTest, AColumnCountsCharacters) {
  SourceTable Sources;
  Loc Start = Sources.add("a.py", "one\né😀x\n");
  Loc Other = Sources.add("b.cu", "");
  EXPECT_EQ(Sources.resolve(Sources.at(Start, 2, 6)), (Location{"a.py", 2, 3}));
  EXPECT_EQ(Sources.resolve(Sources.at(Start, 1, 3)), (Location{"a.py", 1, 4}));
  EXPECT_EQ(Sources.resolve(Sources.at(Other, 9, 9)), (Location{"b.cu", 1, 1}));
  EXPECT_EQ(Sources.resolve({}), (Location{"a.py", 1, 1}));
}

TEST(SourceTest, NormalizesMarksAndLineEnds) {
  EXPECT_EQ(normalizeText("\xEF\xBB\xBFx\r\ny\r\r\nz"), "x\ny\n\nz");
  EXPECT_EQ(normalizeText({"\xFF\xFE\xE9\0\r\0\n\0", 8}), "é\n");
  EXPECT_EQ(normalizeText({"\xFE\xFF\0\xE9", 4}), "é");
}

MappedText literal(StringRef Source) {
  return mapStringLiterals(Source, {0, 0});
}

TEST(StringLiteralTest, HasTheValueThatPythonGives) {
  for (auto [Source, Value] :
       {std::pair(R"py('a"b' "c'd" '')py", "a\"bc'd"),
        {R"py("""a"b""c""")py", R"(a"b""c)"},
        {R"py("\t\\\"\101\x41\u00e9\U0001F600")py", "\t\\\"AAé😀"},
        {R"py("\d\8")py", R"(\d\8)"},
        {R"py(R"\n\"" "\n")py", "\\n\\\"\n"},
        {"'a\\\nb'", "ab"},
        {"'a' # it's\n 'b#'", "ab#"},
        {R"py(f"{{a{ {1: 2}[1] }b{x:{w}}}}" "{c}")py", "{ab}{c}"}})
    EXPECT_EQ(literal(Source).text(), Value) << Source;
}

TEST(StringLiteralTest, AnEscapeStandsAtItsBackslash) {
  EXPECT_THAT(offsets(literal(R"("a\n\u00e9b")")), ElementsAre(1, 2, 4, 4, 10));
  EXPECT_THAT(offsets(literal("f'{{{x}a' 'b'")), ElementsAre(2, 7, 11));
}

TEST(StringLiteralTest, EndsWithItsInput) {
  EXPECT_EQ(literal("'a\\").text(), "a\\");
  EXPECT_EQ(literal("f'a{b").text(), "a");
}

using Words = std::initializer_list<StringRef>;

BuildFlags flags(Words Cuda, Words Host = {}, Words Link = {},
                 unsigned Architecture = 0) {
  ExtensionSpec Spec = {.Name = "e", .WithCuda = true};
  for (auto [From, Into] : {std::pair(Cuda, &Spec.CudaFlags),
                            {Host, &Spec.CFlags},
                            {Link, &Spec.LinkFlags}})
    for (StringRef Word : From)
      Into->emplace_back(Word);
  return readFlags(Spec, TorchStandards(), Architecture);
}

TEST(FlagsTest, EachCompilerGetsItsOwn) {
  BuildFlags Read =
      flags({"-std=c++20", "-U__CUDA_NO_HALF_OPERATORS__", "-I", "/a"},
            {"-O3 -DTEXT='a b'"}, {"-lcublas", "-L", "/b"});
  EXPECT_EQ(Read.Cuda.Standard, "c++20");
  EXPECT_EQ(Read.Cpp.Standard, "c++17");
  EXPECT_EQ(Read.Cuda.Optimization, 0U);
  EXPECT_GT(Read.Cpp.Optimization, 0U);
  // After torch's own, so that they win.
  EXPECT_THAT(Read.Cuda.Macros, Contains("-D__CUDA_NO_HALF_OPERATORS__"));
  EXPECT_EQ(Read.Cuda.Macros.back(), "-U__CUDA_NO_HALF_OPERATORS__");
  EXPECT_EQ(Read.Cpp.Macros.back(), "-DTEXT=a b");
  EXPECT_THAT(Read.Cuda.IncludeDirectories, ElementsAre("/a"));
  EXPECT_THAT(Read.Libraries, ElementsAre("cublas"));
  EXPECT_THAT(Read.LibraryDirectories, ElementsAre("/b"));
  EXPECT_THAT(Read.Errors, IsEmpty());
  EXPECT_EQ(Read.Unsupported, std::nullopt);
}

TEST(FlagsTest, BackslashesAreTheShells) {
  EXPECT_THAT(splitCommand(R"(a\ b 'c\' "d\,\"" '' e)"),
              ElementsAre("a b", R"(c\)", R"(d\,")", "e"));
}

TEST(FlagsTest, NvccDividesMacrosAtBareCommas) {
  BuildFlags Read = flags({"-DA=1,B=2", "'-DPAIR=3\\,4'"});
  EXPECT_THAT(ArrayRef(Read.Cuda.Macros).take_back(3),
              ElementsAre("-DA=1", "-DB=2", "-DPAIR=3,4"));
}

TEST(FlagsTest, ThoseThatChangeTheCodeArePassedOn) {
  BuildFlags Read = flags({"--use_fast_math", "-maxrregcount", "64",
                           "-Xptxas=-v,-O2", "-Xcompiler -Wall,-ffast-math"});
  EXPECT_THAT(Read.Cuda.Device,
              ElementsAre("--use_fast_math", "--maxrregcount=64",
                          "--ptxas-options=-O2"));
  EXPECT_THAT(Read.Cuda.Host, ElementsAre("-ffast-math"));
}

TEST(FlagsTest, ANewerTorchRaisesTheStandard) {
  EXPECT_EQ(
      readFlags({.WithCuda = true}, TorchStandards{20, 17}, 0).Cuda.Standard,
      "c++20");
  ExtensionSpec Old = {.CFlags = {MappedText("-std=c++17")}};
  EXPECT_EQ(readFlags(Old, TorchStandards{20, 17}, 0).Cpp.Standard, "c++17");
  EXPECT_EQ(readFlags(Old, TorchStandards{20, 20}, 0).Errors.size(), 1U);
}

TEST(FlagsTest, AnUnknownOneIsLeftToTheRealCompilers) {
  for (const BuildFlags &Read :
       {flags({"-rdc=true"}), flags({}, {"-fopenmp"}), flags({}, {"-Wp,-DX"}),
        flags({}, {}, {"-Wl,-T,script"})}) {
    EXPECT_THAT(Read.Unsupported, Optional(HasSubstr("is not modelled")));
    EXPECT_THAT(Read.Errors, IsEmpty());
  }
}

TEST(FlagsTest, ChoosesTheTargetThatTheDriverWould) {
  auto On = [](unsigned Architecture, Words Cuda) -> std::string {
    BuildFlags Read = flags(Cuda, {}, {}, Architecture);
    const GpuTarget &T = Read.Cuda.Target;
    return Read.Unsupported ? "none" : T.realName() + (T.Virtual ? " PTX" : "");
  };
  EXPECT_EQ(On(0, {}), "sm_90");
  EXPECT_EQ(On(86, {"-arch=native"}), "sm_86");
  EXPECT_EQ(On(86, {"-arch=sm_80"}), "sm_80");
  EXPECT_EQ(On(90, {"-arch", "sm_80"}), "sm_80 PTX");
  EXPECT_EQ(On(90, {"-arch=sm_90a"}), "sm_90a");
  EXPECT_EQ(On(80, {"-arch=sm_90"}), "none");
  EXPECT_EQ(On(90, {"-gencode=arch=compute_80,code=sm_80"}), "none");
  EXPECT_EQ(On(90, {"-gencode arch=compute_80,code=[sm_80,compute_80]",
                    "-gencode=arch=compute_90,code=sm_90"}),
            "sm_90");
}

} // namespace
} // namespace kassay
