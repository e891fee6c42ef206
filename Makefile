STACK ?= sandbox

# The sandbox builds with the same two settings, so that everything shares Go's build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false -gcflags=all=-dwarf=false

# Collecting garbage less often makes the compiler and the linter faster.
lint test-unit: export GOGC := 400
lint test-unit: export GOMEMLIMIT := 6GiB

SANDBOX := bin/lazuli-sandbox
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lazuli
LINTER_VERSION := 2.12.2
LINTER := $(TOOLS)/golangci-lint-$(LINTER_VERSION)/bin/golangci-lint
# The linter caches findings with their absolute paths, so checkouts cannot share a cache.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

ACTIONLINT_VERSION := 1.7.12
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint

# For the example alert rules. One that is installed comes first.
PROMTOOL := $(or $(shell command -v promtool),$(TOOLS)/promtool/usr/bin/promtool)

# For the tests of Windows' scripts. One that is installed comes first.
POWERSHELL_VERSION := 7.6.6
POWERSHELL := $(or $(shell command -v pwsh),$(TOOLS)/powershell-$(POWERSHELL_VERSION)/bin/pwsh)
generate test-unit e2e: export PATH := $(PATH):$(dir $(POWERSHELL))

.PHONY: up down build sandbox release generate test test-unit test-engine test-cluster e2e conformance conformance-policy conformance-storage azure-smoke bench lint

up: sandbox
	$(SANDBOX) up --stack $(STACK)

down: sandbox
	$(SANDBOX) stop

build: sandbox
	go build -ldflags='-s -w' -o bin/lazuli ./cmd/lazuli

sandbox:
	go -C sandbox build -o ../$(SANDBOX) ./cmd/lazuli-sandbox

# The agents for agent.binaries.
PLATFORMS ?= linux-amd64 linux-arm64 windows-amd64
release:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -ldflags='-s -w' -o dist/lazuli-node-$$platform ./cmd/lazuli-node || exit 1; \
	done
	cd dist && sha256sum lazuli-node-* | tee SHA256SUMS

# A test that rewrites a file fails, so the second run is the one that counts. The hashes go first: others read them.
GENERATING := ./internal/deploy/agentbuild ./internal/deploy/noderelease ./internal/node/render ./internal/cli ./tests/surface
generate: sandbox $(POWERSHELL)
	-cd sandbox && UPDATE_GOLDEN=1 $(TEST) -run=Archive ./internal/toolcache
	-UPDATE_GOLDEN=1 $(TEST) -run=KubeletsFields ./tests/surface
	-UPDATE_GOLDEN=1 $(TEST) -run=Planned ./internal/deploy/agentbuild
	-UPDATE_GOLDEN=1 $(TEST) -run=Date ./internal/deploy/noderelease
	-UPDATE_GOLDEN=1 $(TEST) $(GENERATING)
	-UPDATE_GOLDEN=1 $(TEST) -count=1 -run=ThePlanIsThePreview/URNs ./tests/engine
	$(TEST) $(GENERATING)

test: test-unit test-engine test-cluster

# The linter runs vet, which here would go through every dependency once more.
TEST := go test -vet=off

test-unit: $(POWERSHELL)
	$(TEST) $$(go list ./... | grep -v /tests/) ./tests/surface
	cd sandbox && $(TEST) ./...
	cd tests/upstream && $(TEST) ./...

test-engine test-cluster: test-%: sandbox
	$(TEST) -count=1 -timeout=80m -v -run='$(RUN)' ./tests/$*

# With RESUME=1 it leaves out the scenarios that passed in the runs since the last one without.
e2e: export E2E_PASSED := $(CURDIR)/bin/e2e-passed
e2e: sandbox $(POWERSHELL)
	$(if $(RESUME),touch,: >) $(E2E_PASSED)
	$(TEST) -count=1 -timeout=8h -v -run='$(RUN)' -skip="$$(sed 's,[^/]*,^&$$,g' $(E2E_PASSED) | paste -sd'|')" ./tests/e2e

conformance: SUITE := Conformance
conformance-policy: SUITE := NetworkPolicy
conformance-storage: SUITE := Storage
conformance conformance-policy conformance-storage: sandbox
	$(TEST) -count=1 -timeout=6h -v -run='^Test$(SUITE)$$' ./tests/conformance -focus='$(RUN)'

# This uses the subscription that az is signed in to, and costs money.
azure-smoke:
	go run ./tests/smoke -location='$(LOCATION)' -allow='$(ALLOW)' $(FLAGS)

RUNS ?= 3
bench: sandbox
	$(TEST) -count=1 -timeout=4h -v -run='^$$' -bench='$(or $(RUN),.)' -benchtime=1x ./tests/bench -runs=$(RUNS)

# The mains under sandbox/tools are a few lines each. They get only the linters that need no build.
lint: $(LINTER) $(ACTIONLINT) $(PROMTOOL)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	$(ACTIONLINT) examples/pullrequest/workflow.yaml
	$(PROMTOOL) check rules examples/monitoring/alerts.yaml
	$(LINTER) run ./...
	GOOS=windows $(LINTER) run ./cmd/lazuli-node ./internal/node/agent ./internal/node/host
	cd sandbox && $(LINTER) run ./...
	cd tests/upstream && $(LINTER) run ./...
	cd sandbox/tools/kube37 && $(LINTER) run --fast-only ./...

# Installs the target from conda-forge, or else builds it: name, version, Go package.
define install
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix $(TOOLS)/$1-$2 --override-channels --channel conda-forge $1=$2; \
	else \
		GOBIN=$(@D) go install $3@v$2; \
	fi
endef

$(LINTER):
	$(call install,golangci-lint,$(LINTER_VERSION),github.com/golangci/golangci-lint/v2/cmd/golangci-lint)

$(ACTIONLINT):
	$(call install,actionlint,$(ACTIONLINT_VERSION),github.com/rhysd/actionlint/cmd/actionlint)

# conda-forge's Prometheus lacks it. Debian's is only unpacked, since installing it would start a server.
$(TOOLS)/promtool/usr/bin/promtool:
	@command -v apt-get >/dev/null || { echo "install promtool, which comes with Prometheus"; exit 1; }
	apt-get update -qq
	mkdir -p $(TOOLS)/promtool
	cd $(TOOLS)/promtool && { apt-get download -qq promtool || apt-get download -qq prometheus; } && dpkg-deb --extract *.deb .

$(TOOLS)/powershell-%/bin/pwsh:
	@command -v micromamba >/dev/null || { echo "install PowerShell, or micromamba to get it with"; exit 1; }
	micromamba create --yes --quiet --prefix $(TOOLS)/powershell-$* --override-channels --channel conda-forge powershell=$*
