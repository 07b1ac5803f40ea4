name: provtrace
description: Record what a coding agent really did in a step, and check its claims against that record.
branding:
  icon: check-circle
  color: green

inputs:
  run:
    description: The bash commands to record.
    required: true
  working-directory:
    description: Where to run them.
    default: .
  claims:
    description: A JSON Lines file of further claims to judge.
    default: ""
  policy:
    description: A policy file to judge by, in place of the provtrace.toml that the run began with.
    default: ""
  task:
    description: The name of the task that this run attempts.
    default: ""
  backend:
    description: How to record; ebpf, ptrace, or auto for eBPF where the runner allows it.
    default: auto
  strict:
    description: Also fail if a claim can't be checked, or the record is incomplete.
    default: "false"
  fail-on:
    description: Outcomes that also fail the check, with commas between; warned, unchecked or both.
    default: ""
  fail:
    description: Fail the step if the check fails.
    default: "true"
  keep-transcripts:
    description: Put the agent's transcripts in the artifact. They hold all that it saw, secrets included.
    default: "false"
  artifact:
    description: The name of the artifact that keeps the record and the reports. Empty for none.
    default: provtrace

outputs:
  outcome:
    description: failed, warned, passed or unchecked.
    value: ${{ steps.record.outputs.outcome }}
  result:
    description: passed if the check exited 0, failed if it exited 1, or error if it could not run.
    value: ${{ steps.record.outputs.result }}
  exit-code:
    description: The command's own exit status.
    value: ${{ steps.record.outputs.exit-code }}
  record:
    description: The path of the record.
    value: ${{ steps.record.outputs.record }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.record.outputs.sarif }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.record.outputs.junit }}

runs:
  using: composite
  steps:
    - id: record
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_CLAIMS: ${{ inputs.claims }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_BACKEND: ${{ inputs.backend }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL: ${{ inputs.fail }}
        INPUT_KEEP_TRANSCRIPTS: ${{ inputs.keep-transcripts }}
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
    - if: always() && inputs.artifact != '' && steps.record.outputs.folder != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.record.outputs.folder }}
        include-hidden-files: true
