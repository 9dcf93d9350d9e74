version: "2"

run:
  timeout: 30m
  allow-parallel-runners: true
  build-tags: [codex, packages, wine]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    lll:
      line-length: 140
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The JSON library has this option; staticcheck does not know it yet.
      - linters: [staticcheck]
        text: unknown `embed` tag option

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
