# Both hooks run the kassay that is on PATH. docs/ci.md shows their use.
- id: kassay
  name: kassay
  description: Lint CUDA sources and Python kernel submissions.
  entry: kassay check --policy lint --skip-helpers
  language: system
  files: \.(cu|py)$
  require_serial: true
- id: kassay-submissions
  name: kassay submissions
  description: Judge submissions, with the checks for cheating and policy.
  entry: kassay check --skip-helpers
  language: system
  files: \.(cu|py)$
  require_serial: true
