STACK ?= sandbox

SHELL := bash
.SHELLFLAGS := -o pipefail -c

# The sandbox builds with the same two settings, so that everything shares Go's build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false -gcflags=all=-dwarf=false

# Collecting garbage less often makes the compiler, the linter and Pulumi faster.
BUSY := lint test-unit test-engine test-cluster e2e e2e-long chaos
$(BUSY): export GOGC := 400
$(BUSY): export GOMEMLIMIT := 6GiB

SANDBOX := bin/lazuli-sandbox
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lazuli
MICROMAMBA := $(shell command -v micromamba)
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
POWERSHELL_URL := https://github.com/PowerShell/PowerShell/releases/download/v$(POWERSHELL_VERSION)/powershell-$(POWERSHELL_VERSION)-linux-x64.tar.gz
POWERSHELL_SHA256 := ddbc4a2d113bbd46d283cfedcbcd117a70caefd7673f41f2b4e0000badf103bc
POWERSHELL := $(or $(shell command -v pwsh),$(TOOLS)/powershell-$(POWERSHELL_VERSION)/bin/pwsh)
generate test-unit e2e: export PATH := $(PATH):$(dir $(POWERSHELL))

.PHONY: up down build sandbox release generate test test-unit test-engine test-cluster e2e e2e-long chaos conformance conformance-policy conformance-storage azure-smoke bench lint curl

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

# The cluster's test mostly waits, so the engine's run beside it.
test: test-unit sandbox
	$(MAKE) --jobs=2 --output-sync=target test-engine test-cluster

# The linter runs vet, which here would go through every dependency once more.
TEST := go test -vet=off

# Runs tests with these arguments, and fails if none matches them.
define run
	$(TEST) -count=1 -v $1 | tee bin/$@.log
	@grep '^ok' bin/$@.log | grep -v 'no tests to run' >/dev/null || { echo "RUN matches no test of $@"; exit 1; }
endef

test-unit: curl $(POWERSHELL)
	$(TEST) $$(go list ./... | grep -v /tests/) ./tests/surface ./tests/internal/...
	cd sandbox && $(TEST) ./...
	cd tests/upstream && $(TEST) ./...

test-engine test-cluster: test-%: sandbox curl
	$(call run,-timeout=80m -run='$(RUN)' -skip=^TestLong ./tests/$*)

# The tests wait for room themselves, so Go must hold none back.
e2e: sandbox curl $(POWERSHELL)
	$(call run,-timeout=6h -parallel=100 -run='$(RUN)' -skip=^TestLong ./tests/e2e $(if $(RESUME),-resume) $(if $(ROOM),-room=$(ROOM)))

e2e-long: sandbox curl
	$(call run,-timeout=6h -p=1 -run='^TestLong.*$(RUN)' ./tests/engine ./tests/e2e)

chaos: sandbox curl
	$(TEST) -count=1 -v -timeout=0 ./tests/chaos $(if $(SEED),-seed=$(SEED)) $(if $(STEPS),-steps=$(STEPS)) $(if $(RELEASE),-release=$(RELEASE))

conformance: SUITE := Conformance
conformance-policy: SUITE := NetworkPolicy
conformance-storage: SUITE := Storage
conformance conformance-policy conformance-storage: sandbox
	$(TEST) -count=1 -timeout=6h -v -run='^Test$(SUITE)$$' ./tests/conformance -focus='$(RUN)'

# This uses the subscription that az is signed in to, and costs money.
azure-smoke:
	go run ./tests/smoke -location='$(LOCATION)' -allow='$(ALLOW)' $(FLAGS)

RUNS ?= 3
bench: sandbox curl
	$(TEST) -count=1 -timeout=4h -v -run='^$$' -bench='$(or $(RUN),.)' -benchtime=1x ./tests/bench -runs=$(RUNS) | tee bin/$@.log
	@grep -qE '^Benchmark\S+\s+1\s' bin/$@.log || { echo "RUN matches no benchmark"; exit 1; }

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
	if [ -n "$(MICROMAMBA)" ]; then \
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

curl:
	@command -v curl >/dev/null || { apt-get update -qq; apt-get install -qq -o DPkg::Lock::Timeout=600 --no-install-recommends curl; } || \
		{ echo "the tests need curl; install it"; exit 1; }

$(TOOLS)/powershell-%/bin/pwsh: | curl
ifdef MICROMAMBA
	micromamba create --yes --quiet --prefix $(TOOLS)/powershell-$* --override-channels --channel conda-forge powershell=$*
else
	mkdir -p $(@D) $(@D)/../powershell
	cd $(@D)/../powershell && curl -sSfLo archive $(POWERSHELL_URL) && \
		echo '$(POWERSHELL_SHA256)  archive' | sha256sum --check && tar -xzf archive && rm archive && chmod +x pwsh
	ln -s ../powershell/pwsh $@
endif
