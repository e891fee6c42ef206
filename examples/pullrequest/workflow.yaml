# For .github/workflows. The runner signs in to Azure by OpenID Connect, so no Azure secret is stored.
name: Cluster for a pull request

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read
  id-token: write

# An update must never be cut off by the next.
concurrency:
  group: cluster-${{ github.event.number }}
  cancel-in-progress: false

jobs:
  cluster:
    # A fork's code gets no credentials.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    defaults:
      run:
        working-directory: examples/pullrequest
    env:
      NUMBER: ${{ github.event.number }}
      ARM_USE_OIDC: "true"
      ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      # The outputs of ../backend.
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      AZURE_STORAGE_ACCOUNT: ${{ vars.PULUMI_BACKEND_ACCOUNT }}
      AZURE_STORAGE_KEY: ${{ secrets.PULUMI_BACKEND_KEY }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Say what the edit does to a running cluster
        if: github.event.action != 'closed'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git show "$BASE:./cluster.yaml" >"$RUNNER_TEMP/cluster.yaml"
          go run github.com/lazuli-k8s/lazuli/cmd/lazuli diff "$RUNNER_TEMP/cluster.yaml" cluster.yaml >>"$GITHUB_STEP_SUMMARY"
      - uses: pulumi/actions@v6
      - name: Bring the cluster up and test
        if: github.event.action != 'closed'
        run: |
          go run . -number "$NUMBER" -allow "$(curl -sSf4 https://checkip.amazonaws.com)/32" up
          kubectl --kubeconfig kubeconfig get nodes
      - name: Destroy the cluster
        if: github.event.action == 'closed'
        run: go run . -number "$NUMBER" destroy
