name: fewrun gate
description: >
  Runs a changed agent on a few tasks, and passes once it is safely no worse than a baseline.
  fewrun must be on the runner's PATH.

inputs:
  calibration:
    description: A shipped calibration, such as swe-bench-verified@2, or a calibration file
    required: true
  baseline:
    description: The results of the version to compare with, ideally a full run
    required: true
  command:
    description: Runs the agent on {task}, and prints its score and cost as a line of JSON
    required: true
  no-worse-than:
    description: The largest loss to accept, in points
    default: "5"
  max-tasks:
    description: The most tasks to run
    default: "100"
  budget:
    description: The most dollars to spend; empty for no limit
    default: ""
  jobs:
    description: How many tasks to run at once
    default: "4"
  timeout:
    description: The seconds after which a task counts as failed
    default: "3600"
  undecided:
    description: Whether to `fail` or to `pass` if the limits come before an answer
    default: fail
  out:
    description: The folder for the runs; give each gate in a workflow its own
    default: fewrun-gate
  token:
    description: Comments on the pull request with this token; empty for no comment
    default: ${{ github.token }}

outputs:
  result:
    description: passed, failed, undecided or error
    value: ${{ steps.compare.outputs.result }}

runs:
  using: composite
  steps:
    # A rerun of the same commit resumes, and pays for no finished task again.
    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.out }}
        key: ${{ inputs.out }}-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.out }}-${{ github.sha }}-

    # Inputs reach the shell only as variables, so that none can become code.
    - id: compare
      shell: bash
      env:
        CALIBRATION: ${{ inputs.calibration }}
        BASELINE: ${{ inputs.baseline }}
        COMMAND: ${{ inputs.command }}
        MARGIN: ${{ inputs.no-worse-than }}
        MAX_TASKS: ${{ inputs.max-tasks }}
        BUDGET: ${{ inputs.budget }}
        JOBS: ${{ inputs.jobs }}
        TIMEOUT: ${{ inputs.timeout }}
        UNDECIDED: ${{ inputs.undecided }}
        SAME_COMMIT: ${{ steps.restore.outputs.cache-matched-key }}
        OUT: ${{ inputs.out }}
      run: |
        if [[ "$UNDECIDED" != pass && "$UNDECIDED" != fail ]]; then
          echo "undecided is '$UNDECIDED', but must be pass or fail" >&2
          exit 2
        fi
        rm -f -- "$OUT/summary.md"
        status=0
        # A task on which the command keeps breaking counts as failed, so that crashes cannot pass.
        fewrun compare "$CALIBRATION" "$BASELINE" --cmd-a "$COMMAND" --no-worse-than "$MARGIN" \
          --max-tasks "$MAX_TASKS" ${BUDGET:+--budget "$BUDGET"} -j "$JOBS" --timeout "$TIMEOUT" \
          --errors-as-failures --system-a "this change" --out "$OUT" ${SAME_COMMIT:+--same-system} \
          --markdown "$OUT/summary.md" --report "$OUT/report.html" || status=$?
        results=(passed failed error undecided)
        echo "result=${results[status]:-error}" >>"$GITHUB_OUTPUT"
        if [[ "$status" == 3 && "$UNDECIDED" == pass ]]; then status=0; fi
        exit "$status"

    - if: always()
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.out }}
        key: ${{ inputs.out }}-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}

    - if: always()
      shell: bash
      env:
        OUT: ${{ inputs.out }}
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
      run: |
        [[ -f "$OUT/summary.md" ]] || exit 0
        cat -- "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
        if [[ -n "$GH_TOKEN" && -n "$NUMBER" ]]; then
          gh pr comment "$NUMBER" --body-file "$OUT/summary.md" ||
            echo "::warning::The summary could not be posted; the token needs pull-requests: write"
        fi
