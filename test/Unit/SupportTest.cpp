// The cache, channels and the JSON mapping.

#include "kassay/Support/Cache.h"
#include "kassay/Support/Channel.h"
#include <atomic>
#include <csignal>
#include <gmock/gmock.h>
#include <thread>
#include <unistd.h>

using llvm::cantFail;
using testing::HasSubstr;

namespace kassay {
namespace {

/// The message of a failure; empty for a success.
template <typename T> std::string failure(Expected<T> Result) {
  return toString(Result.takeError());
}

auto writes(StringRef Text) {
  return [=](StringRef Path) { return writeFile(Path, Text); };
}

struct CacheTest : testing::Test {
  std::string obtain(llvm::function_ref<Error(StringRef)> Make) const {
    return cantFail(readFile(cantFail(Store.obtain("entry", Make))));
  }

  TemporaryDirectory Folder = cantFail(TemporaryDirectory::create());
  Cache Store{Folder.path() + "/not/yet/made"};
};

TEST_F(CacheTest, BoundariesCountInAKey) {
  EXPECT_EQ(contentKey({"ab", "c"}), contentKey({"ab", "c"}));
  EXPECT_NE(contentKey({"ab", "c"}), contentKey({"a", "bc"}));
  EXPECT_NE(contentKey({"a", ""}), contentKey({"a"}));
}

TEST_F(CacheTest, MakesAnEntryOnce) {
  EXPECT_FALSE(Store.find("entry"));
  EXPECT_EQ(obtain(writes("first")), "first");
  EXPECT_EQ(obtain(writes("second")), "first");
  EXPECT_TRUE(Store.find("entry"));
  EXPECT_FALSE(Store.find("other"));
}

TEST_F(CacheTest, KeepsNothingOfAFailure) {
  auto Fails = [](StringRef Path) {
    cantFail(writeFile(Path, "half"));
    return fail("no room");
  };
  EXPECT_EQ(failure(Store.obtain("entry", Fails)), "no room");
  EXPECT_FALSE(Store.find("entry"));
  EXPECT_EQ(obtain(writes("whole")), "whole");
}

TEST_F(CacheTest, OthersWaitForTheMaker) {
  std::atomic<int> Made = 0;
  auto Slowly = [&](StringRef Path) {
    ++Made;
    cantFail(writeFile(Path, "half"));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return writeFile(Path, "whole");
  };
  std::array<std::jthread, 8> Threads;
  for (std::jthread &Thread : Threads)
    Thread = std::jthread([&] { EXPECT_EQ(obtain(Slowly), "whole"); });
  Threads = {};
  EXPECT_EQ(Made, 1);
}

TEST_F(CacheTest, SurvivesAKilledMaker) {
  auto Dies = [](StringRef Path) {
    cantFail(writeFile(Path, "half"));
    ::raise(SIGKILL);
    return Error::success();
  };
  EXPECT_EXIT(obtain(Dies), testing::KilledBySignal(SIGKILL), "");
  EXPECT_FALSE(Store.find("entry"));
  EXPECT_EQ(obtain(writes("whole")), "whole");
}

TEST_F(CacheTest, SaysWhatToDoAboutAnUnusableFolder) {
  std::string File = Folder.path() + "/file";
  cantFail(writeFile(File, ""));
  EXPECT_THAT(failure(Cache(File + "/cache").obtain("entry", writes(""))),
              HasSubstr("set KASSAY_CACHE"));
}

struct Greeting {
  static constexpr const char *Type = "greeting";
  std::string Text;
  void fields(auto &F) { F("text", Text); }
};

struct ChannelTest : testing::Test {
  ChannelTest() { std::tie(Near, Far) = cantFail(Channel::createPair()); }

  /// Writes a frame as a broken or hostile peer might.
  void sendRaw(uint32_t Size, StringRef Bytes) const {
    std::string Frame(reinterpret_cast<const char *>(&Size), sizeof(Size));
    Frame += Bytes;
    ASSERT_EQ(::write(Near.descriptor(), Frame.data(), Frame.size()),
              std::ssize(Frame));
  }
  void sendRaw(StringRef Bytes) const { sendRaw(Bytes.size(), Bytes); }

  static constexpr const char *Closed = "the other process has ended";
  static constexpr const char *TimedOut = "no answer in time";
  /// More than a socket holds.
  const Greeting Long = {std::string(2 << 20, 'x')};
  Channel Near, Far;
};

TEST_F(ChannelTest, DeliversWhatWasSentBeforeItClosed) {
  cantFail(Near.send(Greeting{"one\n"}));
  cantFail(Near.send(Greeting{"two"}));
  Near.close();
  EXPECT_EQ(cantFail(Far.receive<Greeting>()).Text, "one\n");
  EXPECT_EQ(cantFail(Far.receive<Greeting>()).Text, "two");
  EXPECT_EQ(failure(Far.receive()), Closed);
}

TEST_F(ChannelTest, CarriesALongMessageAndADescriptor) {
  auto Other = cantFail(Channel::createPair());
  std::jthread Sender(
      [&] { cantFail(Near.send(Long, Never, Other.first.descriptor())); });
  Message Received = cantFail(Far.receive());
  EXPECT_TRUE(cantFail(Received.as<Greeting>()).Text == Long.Text);
  cantFail(Channel(std::move(Received.Attachment)).send(Greeting{"passed"}));
  EXPECT_EQ(cantFail(Other.second.receive<Greeting>()).Text, "passed");
}

TEST_F(ChannelTest, SendingToNobodyIsAnErrorAndNoSignal) {
  Far.close();
  EXPECT_EQ(toString(Near.send(Greeting())), Closed);
}

TEST_F(ChannelTest, EveryWaitHasADeadline) {
  EXPECT_EQ(failure(Far.receive(after(0.01))), TimedOut);
  sendRaw(100, "greeting\n{");
  EXPECT_EQ(failure(Far.receive(after(0.01))), TimedOut);
  EXPECT_EQ(toString(Near.send(Long, after(0.01))), TimedOut);
}

TEST_F(ChannelTest, RefusesALongMessageUnread) {
  sendRaw(Channel::MaxMessageBytes + 1, "");
  EXPECT_THAT(failure(Far.receive()), HasSubstr("too long"));
}

TEST_F(ChannelTest, RefusesMalformedMessages) {
  for (const auto &[Frame, Why] :
       {std::pair<std::string, const char *>("", "EOF"),
        {"greeting\n" + std::string(10'000, '['), "levels deep"},
        {"farewell\n{}", "expected a 'greeting' message"},
        {"greeting\n{\"text\": 1}", "expected a string"}}) {
    sendRaw(Frame);
    EXPECT_THAT(failure(Far.receive<Greeting>()), HasSubstr(Why));
  }
}

enum class Colour { Red, Green };
constexpr auto names(Colour) { return std::array{"red", "green"}; }

struct Record {
  Colour Shade = Colour::Red;
  uint64_t Seed = 7;
  unsigned Count = 0;
  double Real = 0;
  std::optional<int64_t> Maybe;
  std::vector<Greeting> Items;

  void fields(auto &F) {
    F("shade", Shade);
    F("seed", Seed);
    F("count", Count);
    F("real", Real);
    F("maybe", Maybe);
    F("items", Items);
  }
};

Expected<Record> readRecord(StringRef Text) {
  return decode<Record>(cantFail(parseJSON(Text)));
}

TEST(JSONTest, GoesThereAndBack) {
  const char *Text = R"({"count":3,"items":[{"text":"é"}],"maybe":-1,)"
                     R"("real":0.5,"seed":18446744073709551615,)"
                     R"("shade":"green"})";
  Record Value = {Colour::Green, UINT64_MAX, 3, 0.5, -1, {{"é"}}};
  EXPECT_EQ(printJSON(encode(Value)), Text);
  EXPECT_EQ(printJSON(encode(cantFail(readRecord(Text)))), Text);
}

TEST(JSONTest, AFormatCanGainFields) {
  Record Read = cantFail(readRecord(R"({"count": 1, "new": [true]})"));
  EXPECT_EQ(Read.Count, 1U);
  EXPECT_EQ(Read.Seed, 7U);
}

TEST(JSONTest, WritesOnlyWhatJSONCanHold) {
  EXPECT_EQ(printJSON(encode(std::vector<double>{NAN, INFINITY})),
            "[null,null]");
  EXPECT_TRUE(std::isnan(cantFail(readRecord(R"({"real": null})")).Real));
  EXPECT_EQ(printJSON(encode(std::string("a\xff"))), "\"a\uFFFD\"");
}

TEST(JSONTest, NamesWhatDoesNotFit) {
  EXPECT_THAT(failure(readRecord(R"({"items": [{}, {"text": 1}]})")),
              HasSubstr("items[1].text"));
  EXPECT_THAT(failure(readRecord(R"({"shade": "blue"})")),
              HasSubstr("unknown name"));
  EXPECT_THAT(failure(readRecord(R"({"count": -1})")),
              HasSubstr("expected a count"));
  EXPECT_THAT(failure(readRecord("[]")), HasSubstr("expected an object"));
}

TEST(JSONTest, RefusesANumberThatItsMemberCannotHold) {
  EXPECT_THAT(failure(readRecord(R"({"count": 4294967297})")),
              HasSubstr("count"));
}

TEST(JSONTest, NamesTheSlipsOfEditing) {
  EXPECT_THAT(failure(parseJSON("[1,\n]")), HasSubstr("a comma before"));
  EXPECT_THAT(failure(parseJSON("// note\n[1]")), HasSubstr("a comment"));
  EXPECT_THAT(failure(parseJSON("```json\n[1]\n```")), HasSubstr("fence"));
  EXPECT_THAT(failure(parseJSON(R"(["// ,]", 1)")),
              testing::Not(HasSubstr("it has")));
}

TEST(JSONTest, LimitsDepthOutsideStrings) {
  EXPECT_EQ(failure(parseJSON(R"([["\"[[[["], []])", 2)), "");
  EXPECT_THAT(failure(parseJSON(R"(["\\", [[]]])", 2)),
              HasSubstr("more than 2 levels"));
}

} // namespace
} // namespace kassay
