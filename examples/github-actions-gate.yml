# Gates a pull request with fewrun's action. Copy it to .github/workflows/, and replace OWNER and REF
# with where your copy of fewrun is.
#
# It expects the runner to have fewrun on its PATH, and the repository to have:
#   eval/one-task.sh     runs the agent on the task "$1" and prints {"score": ..., "cost_usd": ...}
#   eval/baseline.csv    the last full run of the main branch
name: Agent gate

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: agent-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  compare:
    # A fork's code must not run with the API key, or on this runner.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/fewrun/actions/gate@REF
        env:
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
        with:
          calibration: swe-bench-verified@2
          baseline: eval/baseline.csv
          command: eval/one-task.sh {task}
          no-worse-than: 5
          budget: 150
