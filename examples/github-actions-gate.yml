# Gates a pull request on `fewrun compare`. Copy it to .github/workflows/.
#
# It expects the runner to have fewrun on its PATH, and the repository to have:
#   eval/one-task.sh     runs the agent on the task "$1" and prints {"score": ..., "cost_usd": ...}
#   eval/baseline.csv    the last full run of the main branch
# A task on which the script breaks three times counts as failed, so that crashes cannot pass.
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

      # A rerun of the same commit resumes, and pays for no finished task again.
      - uses: actions/cache/restore@v4
        with:
          path: gate
          key: gate-${{ github.sha }}-${{ github.run_attempt }}
          restore-keys: gate-${{ github.sha }}-

      - name: Compare with the last full run
        env:
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
        run: |
          status=0
          fewrun compare swe-bench-verified eval/baseline.csv --cmd-a 'eval/one-task.sh {task}' \
            --max-tasks 100 --budget 150 -j 4 --timeout 3600 --errors-as-failures \
            --out gate --markdown summary.md || status=$?
          # 3 is "undecided". To pass only on evidence, add --no-worse-than 5 and drop the next line.
          if [ "$status" = 3 ]; then status=0; fi
          exit "$status"

      - if: always()
        uses: actions/cache/save@v4
        with:
          path: gate
          key: gate-${{ github.sha }}-${{ github.run_attempt }}

      - name: Post the summary
        if: always() && hashFiles('summary.md') != ''
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cat summary.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file summary.md
