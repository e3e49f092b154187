# The tools come from uv.lock, so that a commit is checked exactly as CI checks it.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ./run lint
        entry: ./run lint
        language: system
        pass_filenames: false
        always_run: true
