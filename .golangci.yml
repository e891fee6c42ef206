version: "2"
run:
  timeout: 40m
linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
  settings:
    depguard:
      rules:
        node:
          files: ["**/internal/node/**", "**/cmd/lazuli-node/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/lazuli-k8s/lazuli/nodeconfig
            - github.com/lazuli-k8s/lazuli/internal/azure
            - github.com/lazuli-k8s/lazuli/internal/contract
            - github.com/lazuli-k8s/lazuli/internal/digest
            - github.com/lazuli-k8s/lazuli/internal/node
            - github.com/lazuli-k8s/lazuli/internal/pointer
            - github.com/lazuli-k8s/lazuli/internal/retry
          deny:
            - pkg: github.com/lazuli-k8s/lazuli
              desc: the agent imports only nodeconfig, azure, contract and the leaves
        shared:
          files: ["**/nodeconfig/*.go", "**/internal/azure/**", "**/internal/contract/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/lazuli-k8s/lazuli/nodeconfig
            - github.com/lazuli-k8s/lazuli/internal/contract
            - github.com/lazuli-k8s/lazuli/internal/digest
            - github.com/lazuli-k8s/lazuli/internal/pointer
            - github.com/lazuli-k8s/lazuli/internal/retry
          deny:
            - pkg: github.com/lazuli-k8s/lazuli
              desc: what the programs share imports none of them
        leaves:
          files: ["**/internal/digest/**", "**/internal/pointer/**", "**/internal/retry/**", "!$test"]
          deny:
            - pkg: github.com/lazuli-k8s/lazuli
              desc: a leaf imports nothing of ours
        deployer:
          files: ["**/components/**", "**/internal/deploy/**", "**/stacks/*.go"]
          deny:
            - pkg: github.com/lazuli-k8s/lazuli/internal/azure
              desc: the deployer asks Azure through Pulumi's provider
            - pkg: github.com/lazuli-k8s/lazuli/internal/cli
              desc: the deployer does not import the CLI
            - pkg: github.com/lazuli-k8s/lazuli/internal/node
              desc: the deployer reaches the agent only through its config
            - pkg: github.com/lazuli-k8s/lazuli/stacks
              desc: only the CLI and the mains import stacks
        cli:
          files: ["**/internal/cli/**"]
          deny:
            - pkg: github.com/lazuli-k8s/lazuli/internal/node
              desc: what the CLI and the agent agree on belongs in internal/contract
        settings:
          files: ["**/components/spec/**"]
          deny:
            - pkg: github.com/pulumi
              desc: the settings are plain Go
        unsafe:
          files: ["$all", "!**/internal/deploy/engine/**"]
          deny:
            - pkg: github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals
              desc: use internal/deploy/engine
    errcheck:
      exclude-functions:
        - (*os.File).Close
    lll:
      line-length: 130
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: false
  exclusions:
    rules:
      # Tests have tables of cases, and YAML and scripts as text. A change to a tool has every sandbox build it again.
      - path: (_test\.go$|^tests/|^sandbox/tools/)
        linters: [lll]
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
