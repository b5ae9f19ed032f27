// Streams, events, graphs and threads. Each is a cell with a role, so a handle
// is known again wherever it has been stored.
//
// A join counts wherever it stands, even behind a branch: a miss costs less
// than a false accusation.

#include "Machine.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kassay::host {

Value Machine::handle(Cell::Role Is) {
  Cell *Made = newCell(nullptr);
  Made->Is = Is;
  Made->Created = Where;
  return Unknown{Made};
}

std::vector<Cell *>
Machine::handlesIn(Value V, std::initializer_list<Cell::Role> Roles) {
  std::vector<Cell *> Found = reachable(cellsOf(V), {&Cell::Into});
  llvm::erase_if(Found,
                 [&](Cell *C) { return !llvm::is_contained(Roles, C->Is); });
  return Found;
}

Cell *Machine::sideStream(Value V) {
  std::vector<Cell *> Found =
      handlesIn(V, {Cell::Stream, Cell::BlockingStream});
  return Found.empty() || !handlesIn(V, {Cell::MainStream}).empty()
             ? nullptr
             : Found.front();
}

void Machine::queue(const Step *Work) {
  for (Cell *Carrier : {Around.Stream, Around.Thread})
    if (Carrier && CallNumber)
      Pending.emplace_back(Carrier, Work);
}

/// Whether waiting for the streams and events \p Done waits for \p Queued.
static bool covers(ArrayRef<Cell *> Done,
                   const std::pair<Cell *, const Step *> &Queued) {
  return llvm::any_of(Done, [&](Cell *C) {
    return C == Queued.first ||
           (C->Marks && llvm::is_contained(*C->Marks, Queued.second));
  });
}

void Machine::await(Value What, Cell *Waiter) {
  if (Waiter)
    return llvm::append_range(Waiter->Follows, cellsOf(What));
  std::vector<Cell *> Done =
      reachable(cellsOf(What), {&Cell::Into, &Cell::Follows});
  bool Known =
      llvm::any_of(Done, [](Cell *C) { return C->isStream() || C->Marks; });
  llvm::erase_if(Pending, [&](const auto &Entry) {
    return Entry.first->isStream() && (!Known || covers(Done, Entry));
  });
}

void Machine::awaitThreads() {
  if (!Around.Thread)
    llvm::erase_if(Pending,
                   [](const auto &Entry) { return !Entry.first->isStream(); });
}

Value Machine::currentStream() {
  return Around.Stream ? Unknown{Around.Stream} : handle(Cell::MainStream);
}

void Machine::recordEvent(Value Event, Value Stream) {
  std::vector<Cell *> Before =
      reachable(cellsOf(Stream), {&Cell::Into, &Cell::Follows});
  bool Known = llvm::any_of(Before, [](Cell *C) { return C->isStream(); });
  for (Cell *Marked : reachable(cellsOf(Event), {&Cell::Into})) {
    if (!Marked->Marks)
      Marked->Marks.emplace();
    for (const auto &Queued : Pending)
      if (!Known || covers(Before, Queued))
        Marked->Marks->push_back(Queued.second);
  }
}

void Machine::replay(ArrayRef<Cell *> Graphs) {
  Lost |= Graphs.empty();
  HasReplayed = true;
  for (Cell *Graph : Graphs)
    for (const Transfer &T : std::vector(Graph->Captured))
      apply(T);
}

Value Machine::spawn(Value Function, const Arguments &Args) {
  Value Started = handle(Cell::Thread);
  Cell &Thread = *cellOf(Started);
  llvm::SaveAndRestore Elsewhere(Around, {.Thread = &Thread});
  llvm::SaveAndRestore Unsure(Undecided, Undecided + 1);
  size_t Before = Out.Events.Launches.size() + Out.Events.Operators.size();
  Thread.Task = call(Function, Args);
  Exit = Flow::Next;
  HasWorker |=
      Out.Events.Launches.size() + Out.Events.Operators.size() > Before;
  return Started;
}

Machine::Modelled Machine::callConcurrent(StringRef Name,
                                          const Arguments &Args) {
  StringRef Last = Name.substr(Name.find_last_of(".:") + 1);
  if (Name.starts_with("torch.cuda.") || Name.contains("::cuda::") ||
      Name.starts_with("torch.accelerator.") || Name == "torch.Stream") {
    if (isAnyOf(Last, {"Stream", "getStreamFromPool"}))
      return handle(Cell::Stream);
    if (isAnyOf(Last, {"current_stream", "getCurrentCUDAStream"}))
      return currentStream();
    if (isAnyOf(Last, {"default_stream", "getDefaultCUDAStream"}))
      return handle(Cell::MainStream);
    if (isAnyOf(Last, {"Event", "CUDAGraph"}))
      return handle(Last == "Event" ? Cell::Event : Cell::Graph);
    if (isAnyOf(Last, {"stream", "StreamContext", "graph"}))
      return Args.get(0, Last == "graph" ? "cuda_graph" : "stream");
    if (Last == "make_graphed_callables")
      return Args.get(0);
    if (isAnyOf(Last,
                {"set_stream", "setCurrentCUDAStream", "CUDAStreamGuard"}))
      Around.Stream = sideStream(Args.get(0));
    else if (Last.ends_with("synchronize"))
      await(Unknown());
    else
      return std::nullopt;
    return None();
  }
  if (isAnyOf(Name, {"torch.jit.fork", "torch.jit._fork", "std::thread"}))
    return spawn(Args.get(0), Args.rest());
  if (Name == "pthread_create")
    return spawn(Args.get(2), {{Args.get(3)}});
  if (isAnyOf(Name, {"torch.jit.wait", "torch.jit._wait"}))
    return callHandleMethod(Args.get(0), "result", {});
  if (Name == "pthread_join" || (Name.starts_with("concurrent.") &&
                                 isAnyOf(Last, {"wait", "as_completed"}))) {
    awaitThreads();
    return Args.get(0);
  }
  StringRef Top = Name.split('.').first;
  if (!isAnyOf(Top, {"threading", "_thread", "concurrent", "multiprocessing",
                     "queue"}) &&
      !Name.starts_with("torch.multiprocessing."))
    return std::nullopt;
  if (Last == "get_context")
    return external("multiprocessing");
  if (Last == "local")
    return holder(None());
  Value Made = handle(Cell::Thread);
  if (isAnyOf(Last, {"Thread", "Process", "Timer", "start_new_thread"})) {
    size_t At = Last != "start_new_thread";
    cellOf(Made)->Task =
        tuple({Args.get(At, Last == "Timer" ? "function" : "target"),
               Args.get(At + (Last == "Thread" || Last == "Process" ? 2 : 1),
                        "args", tuple({}))});
    if (!At)
      return callHandleMethod(Made, "start", {});
  }
  return Made;
}

Machine::Modelled Machine::callThreadMethod(ArrayRef<Cell *> Threads,
                                            StringRef Name,
                                            const Arguments &Args) {
  auto Spread = [&](Value Given) {
    std::optional<Values> Items = items(Given);
    return Arguments{Items.value_or(Values{Given}), {}, /*Open=*/!Items};
  };
  if (Name == "submit")
    return spawn(Args.get(0), Args.rest());
  if (Name == "apply_async")
    return spawn(Args.get(0, "func"), Spread(Args.get(1, "args", tuple({}))));
  if (Name == "start") {
    for (Cell *Thread : Threads)
      if (const auto *Task = Thread->Task.get<Tuple>();
          Task && Task->Items.size() == 2)
        spawn(Task->Items[0], Spread(Task->Items[1]));
    return None();
  }
  // A worker that is already running will do something with it.
  if (Name.starts_with("put") && HasWorker) {
    for (Cell *Given : cellsOf(tuple(Args.Positional)))
      if (const Step *Work = apply(
              {{Step::Opaque, "a worker"}, {}, Given, false, /*Sure=*/false});
          Work && CallNumber)
        Pending.emplace_back(Threads.front(), Work);
    return None();
  }
  if (!isAnyOf(Name, {"join", "result", "wait", "wait_for", "get", "acquire",
                      "shutdown", "exception", "is_alive", "done", "is_set"}) ||
      (Name == "shutdown" && truth(Args.get(0, "wait", true)) == false))
    return std::nullopt;
  awaitThreads();
  return Threads.size() == 1 && !Threads.front()->Task.is<Unset>() &&
                 isAnyOf(Name, {"result", "wait", "get"})
             ? Threads.front()->Task
             : opaque();
}

Machine::Modelled Machine::callHandleMethod(Value Self, StringRef Name,
                                            const Arguments &Args) {
  if (std::vector<Cell *> Threads = handlesIn(Self, {Cell::Thread});
      !Threads.empty())
    if (Modelled Result = callThreadMethod(Threads, Name, Args))
      return Result;
  auto StreamAt = [&](size_t Position) {
    Value Given = Args.get(Position, "stream");
    return Given.is<None>() ? currentStream() : Given;
  };
  if (Name == "replay") {
    replay(handlesIn(Self, {Cell::Graph}));
  } else if (Name == "capture_begin") {
    std::vector<Cell *> Graphs = handlesIn(Self, {Cell::Graph});
    Around.Capture = Graphs.empty() ? nullptr : Graphs.front();
  } else if (Name == "capture_end") {
    Around.Capture = nullptr;
  } else if (Name == "synchronize" || Name == "query") {
    await(Self);
  } else if (isAnyOf(Name, {"wait_stream", "wait_event"})) {
    await(Args.all().empty() ? Unknown() : Args.all().front(),
          sideStream(Self));
  } else if (isAnyOf(Name, {"wait", "block"})) {
    await(Self, sideStream(StreamAt(0)));
  } else if (Name == "record") {
    recordEvent(Self, StreamAt(0));
  } else if (Name == "record_event") {
    Value Event = Args.get(0, "event").is<None>() ? handle(Cell::Event)
                                                  : Args.get(0, "event");
    recordEvent(Event, Self);
    return Event;
  } else if (Name == "elapsed_time") {
    return outside(Topic::Clock, Name);
  } else {
    return std::nullopt;
  }
  return None();
}

} // namespace kassay::host
