name: fewrun watch
description: >
  Runs an agent on a few of your own tasks, and fails if it is worse than its history.
  fewrun must be on the runner's PATH.

inputs:
  tasks:
    description: A file that lists the tasks, or a calibration
    required: true
  command:
    description: Runs the agent on {task}, and prints its score and cost as a line of JSON
    required: true
  accept:
    description: Whether to take a change for the new baseline
    default: "false"
  max-tasks:
    description: The most runs in a day; empty for no limit
    default: ""
  budget:
    description: The most dollars to spend in a day; empty for no limit
    default: ""
  jobs:
    description: How many tasks to run at once
    default: "4"
  timeout:
    description: The seconds after which a task counts as failed
    default: "3600"
  history:
    description: The folder for the history; give each eval in a repository its own
    default: fewrun-history

outputs:
  verdict:
    description: first, steady, better, worse or error
    value: ${{ steps.watch.outputs.verdict }}

runs:
  using: composite
  steps:
    - uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.history }}
        key: watch-${{ inputs.history }}--${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: watch-${{ inputs.history }}--

    # Inputs reach the shell only as variables, so that none can become code.
    - id: watch
      shell: bash
      env:
        TASKS: ${{ inputs.tasks }}
        COMMAND: ${{ inputs.command }}
        ACCEPT: ${{ inputs.accept }}
        MAX_TASKS: ${{ inputs.max-tasks }}
        BUDGET: ${{ inputs.budget }}
        JOBS: ${{ inputs.jobs }}
        TIMEOUT: ${{ inputs.timeout }}
        HISTORY: ${{ inputs.history }}
        COMMIT: ${{ github.sha }}
      run: |
        [[ "$ACCEPT" == true ]] || ACCEPT=
        rm -f -- "$HISTORY/summary.md"
        status=0
        # A rerun of the same commit on the same day pays for no finished task again.
        answer="$(fewrun watch "$TASKS" --cmd "$COMMAND" --history "$HISTORY" --system "${COMMIT:0:12}" \
          ${ACCEPT:+--accept} ${MAX_TASKS:+--max-tasks "$MAX_TASKS"} ${BUDGET:+--budget "$BUDGET"} \
          -j "$JOBS" --timeout "$TIMEOUT" --errors-as-failures \
          --markdown "$HISTORY/summary.md" --report "$HISTORY/report.html")" || status=$?
        verdict=error
        [[ "$status" -le 1 && "$answer" =~ ^Verdict\ +([a-z]+) ]] && verdict="${BASH_REMATCH[1]}"
        echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
        if [[ -f "$HISTORY/summary.md" ]]; then cat -- "$HISTORY/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"

    - if: always()
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.history }}
        key: watch-${{ inputs.history }}--${{ github.run_id }}-${{ github.run_attempt }}
