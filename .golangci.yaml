version: "2"
run:
  build-tags: [integration, bench, e2e]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, ginkgolinter, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    revive:
      enable-default-rules: true
      rules:
      - name: dot-imports
        arguments: [{allowedPackages: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]}]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
