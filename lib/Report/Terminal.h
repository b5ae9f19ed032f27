// What the parts of the text format share.

#ifndef KASSAY_LIB_REPORT_TERMINAL_H
#define KASSAY_LIB_REPORT_TERMINAL_H

#include "kassay/Report/Report.h"

namespace kassay {

/// Printable, and empty if it cannot be had.
std::string sourceLine(const Location &Where, const Result &Of);

void printMessage(llvm::raw_ostream &OS, Severity Level, const Location &Where,
                  StringRef Message);
void printFinding(llvm::raw_ostream &OS, const Finding &F, const Result &Of);
void printRow(llvm::raw_ostream &OS, StringRef Label, StringRef Text);
/// Such as "2 incorrect, 1 pass"; nothing if there are none.
void printVerdictCounts(llvm::raw_ostream &OS,
                        const std::map<std::string, unsigned> &Counts);
/// The keys of a map of pass@k, in the order of their numbers.
std::vector<std::string> sortedKs(const std::map<std::string, double> &PassAt);
/// The path and the verdict of a run, with no end of line.
void printVerdict(llvm::raw_ostream &OS, const Result &R);

/// For the kernels that are launched.
void printProofs(llvm::raw_ostream &OS, const Result &R);
void printRun(llvm::raw_ostream &OS, const Result &R);
void printCases(llvm::raw_ostream &OS, const Evaluation &Run);
/// The figures of a result that has a profile, without its advice.
void printProfile(llvm::raw_ostream &OS, const Result &R);
void printStandings(llvm::raw_ostream &OS, const Leaderboard &Board);
void printCosts(llvm::raw_ostream &OS, const CostReport &Of);
void printDiffs(llvm::raw_ostream &OS, ArrayRef<ResultDiff> Diffs);

} // namespace kassay

#endif
