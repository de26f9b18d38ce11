name: acp-bench gate
description: Fail a change that makes a Go benchmark, a subject or a server slower, and say why.
branding: {icon: activity, color: blue}

inputs:
  base:
    description: The revision before the change. On a pull request, the default is the target branch, given "fetch-depth" 2.
    default: HEAD^
  head:
    description: The revision after the change, in place of what is checked out.
  bench:
    description: Time the Go benchmarks that match this regular expression.
  packages:
    description: With bench, the packages to look in, separated by spaces.
  test-flags:
    description: With bench, flags for go test, one on each line.
  shard:
    description: With bench, the share I/N of the benchmarks for this job.
  build:
    description: Time the subject in this Go package.
  cmd:
    description: Time the subject or program that this command starts in each side's copy.
  setup:
    description: A shell command that prepares each side's copy.
  replay:
    description: With cmd, a log of the requests to time.
  threshold:
    description: The smallest change that matters, such as 10%.
  args:
    description: Any other arguments of acp-bench gate, one on each line, such as --budget=5m.
  working-directory:
    description: The folder to run in.
    default: .
  artifact:
    description: The name of the artifact with the samples, the profiles and the page. Each job needs its own.
    default: acp-bench-${{ github.job }}-${{ strategy.job-index }}

outputs:
  status:
    description: The gate's exit status. 0 is nothing worse, 1 worse or broken, 2 could not compare, 3 undecided.
    value: ${{ steps.gate.outputs.status }}

runs:
  using: composite
  steps:
    # Inputs reach the script only as variables. Written into its text, they would be code.
    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/.ci/action"'
      env:
        GATE_BASE: ${{ inputs.base }}
        GATE_HEAD: ${{ inputs.head }}
        GATE_BENCH: ${{ inputs.bench }}
        GATE_PACKAGES: ${{ inputs.packages }}
        GATE_TEST_FLAGS: ${{ inputs.test-flags }}
        GATE_SHARD: ${{ inputs.shard }}
        GATE_BUILD: ${{ inputs.build }}
        GATE_CMD: ${{ inputs.cmd }}
        GATE_SETUP: ${{ inputs.setup }}
        GATE_REPLAY: ${{ inputs.replay }}
        GATE_THRESHOLD: ${{ inputs.threshold }}
        GATE_ARGS: ${{ inputs.args }}
    - if: ${{ !cancelled() && steps.gate.outputs.out != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.gate.outputs.out }}
        if-no-files-found: ignore
