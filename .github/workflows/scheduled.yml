name: scheduled

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: every tier, on the pinned agents
            arguments: --full
          - name: the contract, on the latest agents
            arguments: --latest tier2
    runs-on: ubuntu-latest
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/reanchor-dev
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('scripts/install-*') }}
      - name: Allow the namespaces that keep the agents offline
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test ${{ matrix.arguments }}
