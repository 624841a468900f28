- id: ccrep
  name: Suggest a commit message
  description: Uses the ccrep on PATH, and never fails a commit.
  language: system
  entry: >-
    sh -c 'case "$PRE_COMMIT_COMMIT_MSG_SOURCE" in "" | template) ccrep hook run "$1" ;; esac; exit 0' --
  stages: [prepare-commit-msg]
  always_run: true
