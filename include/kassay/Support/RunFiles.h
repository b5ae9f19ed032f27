// The names of a run's results. The sandbox must know them too, since it hides
// them from a submission that lies beside them.

#ifndef KASSAY_SUPPORT_RUNFILES_H
#define KASSAY_SUPPORT_RUNFILES_H

namespace kassay {

/// The folder of a run that ours are in, unless another is named.
inline constexpr const char *ResultsFolder = "kassay";
/// Inside that one, for `bench --references`.
inline constexpr const char *ReferencesFolder = "references";
inline constexpr const char *PlanName = "plan.json";
inline constexpr const char *AttemptsName = "attempts.jsonl";

/// KernelBench's.
inline constexpr const char *UpstreamResultsName = "eval_results.json";
inline constexpr const char *PassAtKName = "pass_at_k_results.json";

/// KernelGenBench's, and SOL-ExecBench's.
inline constexpr const char *VerificationFolder = "verification";
inline constexpr const char *AgentResultsName = "results.json";
inline constexpr const char *TracesName = "traces.jsonl";

} // namespace kassay

#endif
