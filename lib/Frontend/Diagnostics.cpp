#include "Diagnostics.h"
#include "Laxities.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"

using namespace clang;

namespace kassay {

static constexpr size_t MaxNotes = 3, MaxMessageBytes = 400;

void ErrorCollector::HandleDiagnostic(DiagnosticsEngine::Level Level,
                                      const Diagnostic &Info) {
  DiagnosticConsumer::HandleDiagnostic(Level, Info);
  unsigned ID = Info.getID();
  if (Level != DiagnosticsEngine::Note)
    NotesWanted =
        Level >= DiagnosticsEngine::Error && ID != diag::fatal_too_many_errors;
  if (!NotesWanted)
    return;

  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  std::string Message = Text.substr(0, MaxMessageBytes).str();
  if (Level != DiagnosticsEngine::Note)
    Entries.push_back(
        {{.Message = Message,
          .IsMissingHeader = ID == diag::err_pp_file_not_found ||
                             ID == diag::err_cannot_open_file,
          .IsConclusive =
              ID == diag::err_cuda_vla || ID == diag::err_vla_unsupported ||
              onlyHostAccepts(Info) || ID == diag::err_cuda_device_exceptions,
          .IsDeliberate = ID == diag::err_pp_hash_error ||
                          ID == diag::err_static_assert_failed ||
                          ID == diag::err_static_assert_requirement_failed,
          .IsPastLimit = ID >= diag::DIAG_UPPER_LIMIT},
         ID == diag::err_ref_bad_target ||
             ID == diag::err_ref_bad_target_global_initializer});
  Entries.back().Error.NvccMayAccept |= nvccMayAccept(Info);
  if (Files)
    place(Info, Level == DiagnosticsEngine::Note, std::move(Message));
}

void ErrorCollector::place(const Diagnostic &Info, bool IsNote,
                           std::string Message) {
  IsPlaced &= IsNote;
  unsigned ID = Info.getID();
  SourceLocation At = Info.getLocation();
  Entry &Last = Entries.back();
  auto Place = [&](SourceLocation Own) {
    std::tie(Last.Place, Last.Error.Where) =
        std::pair(Files->place(Own), Files->map(Own));
  };
  if (Files->contains(At)) {
    if (ID == diag::note_ovl_candidate_bad_target ||
        (IsNote && Last.IsOnWrongSide))
      Last.Refused.push_back(Files->place(At));
    if (!std::exchange(IsPlaced, true)) {
      Place(At);
      LedFrom = IsNote ? At : SourceLocation();
    } else if (Last.Error.Notes.size() < MaxNotes) {
      Last.Error.Notes.emplace_back(Files->map(At), std::move(Message));
    }
    return;
  }
  if (IsNote)
    return;
  // An error inside a library belongs where the user's code led into it: at the
  // first of its notes that is there. Clang gives those once for all the errors
  // of an instance of a template. Any other belongs at the #include.
  IsPlaced = Last.Error.IsMissingHeader || ID == diag::err_pp_hash_error;
  if (!IsPlaced && LedFrom.isValid())
    return Place(LedFrom);
  const SourceManager &SM = Files->SM;
  while (At.isValid() && !Files->contains(At))
    At = SM.getIncludeLoc(SM.getFileID(SM.getFileLoc(At)));
  if (At.isValid())
    Place(At);
}

} // namespace kassay
