name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: debian:12
      options: --privileged --init # some tests mount a small disk, or hide cgroups
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git python3
      - uses: actions/checkout@v4
      - run: .ci/run
      - if: github.event_name == 'push'
        run: ./run coverage
      - if: github.event_name == 'push'
        uses: actions/upload-artifact@v4
        with:
          name: coverage
          path: .cache/coverage/html
          include-hidden-files: true
