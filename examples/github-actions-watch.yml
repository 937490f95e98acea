# Watches an agent every night. Copy it to .github/workflows/, and replace OWNER and REF with where
# your copy of fewrun is.
#
# It expects the runner to have fewrun on its PATH, and the repository to have:
#   eval/one-task.sh     runs the agent on the task "$1" and prints {"score": ..., "cost_usd": ...}
#   eval/tasks.txt       the tasks' ids
name: Nightly eval

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Take the change for the new baseline
        type: boolean

permissions:
  contents: read

concurrency: nightly-eval

jobs:
  watch:
    runs-on: self-hosted
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/fewrun/actions/watch@REF
        env:
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
        with:
          tasks: eval/tasks.txt
          command: eval/one-task.sh {task}
          accept: ${{ inputs.accept }}
