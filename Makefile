# Each target installs what it needs on Debian, given Go. docs/lab.md has the details.

export CGO_ENABLED := 0

# The lab makes namespaces and mounts, so it needs root.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo env "PATH=$(PATH)" CGO_ENABLED=0)
GOTEST ?= go test

LAB_PACKAGES  := mmdebstrap debian-archive-keyring systemd-container e2fsprogs iproute2 openssh-client curl
VM_PACKAGES   := qemu-system-x86 qemu-utils fdisk libvirt-daemon libvirt-daemon-driver-qemu libvirt-clients
# Programs that make test input or judge output.
TEST_PACKAGES := bzip2 chromium pcre2-utils prometheus

GOLANGCI_LINT := bin/golangci-lint-v2.15.0/golangci-lint

# $(call install,PACKAGES) installs those that are missing. Only promtool is wanted of prometheus, so its server is stopped.
install = @missing=$$(for p in $(1); do dpkg-query -Wf '$${Status}' $$p 2>/dev/null | grep -q 'ok installed' || echo $$p; done); \
	[ -z "$$missing" ] || { $(AS_ROOT) apt-get -qq update; \
	$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $$missing && \
	if echo "$$missing" | grep -qx prometheus; then $(AS_ROOT) sh -c 'update-rc.d prometheus disable && invoke-rc.d prometheus stop'; fi; }

.PHONY: build demo test test-short test-long test-vm test-host bench lint tools lab-tools

build:
	go build -trimpath -ldflags='-s -w' -o bin/remedy ./cmd/remedy

demo: build lab-tools
	go build -trimpath -o bin/labctl ./providers/lab/labctl
	$(AS_ROOT) bin/labctl with --web bin/demo bash providers/lab/scripts/demo.sh bin/demo

test-short:
	$(GOTEST) -trimpath -short ./...

test: tools
	$(AS_ROOT) $(GOTEST) -trimpath -count=1 -parallel=4 -timeout=80m ./...

test-long: tools
	$(AS_ROOT) $(GOTEST) -trimpath -count=1 -parallel=4 -timeout=4h -tags=long ./...

test-vm: tools
	$(call install,qemu-system-arm)
	$(AS_ROOT) $(GOTEST) -trimpath -count=1 -timeout=8h -tags=vm -p=1 -v -run='^TestVM' ./providers/lab ./providers/system/boot ./cmd/remedy/e2e

# Hardens and rolls back the one host of the configuration in CONFIG, which must be disposable. It needs no root and no lab.
test-host:
	REMEDY_CONFIG='$(abspath $(CONFIG))' $(GOTEST) -trimpath -count=1 -parallel=4 -timeout=3h -tags=own -v -run='^TestYourOwnHost$$' ./cmd/remedy/e2e

# One package at a time, so that nothing competes with what is timed.
BENCH ?= .
bench: tools
	$(call install,ansible)
	$(AS_ROOT) go test -trimpath -timeout=4h -p=1 -run='^$$' -bench='$(BENCH)' ./...

lint: $(GOLANGCI_LINT)
	$(call install,shellcheck)
	go vet -trimpath -tags=long,vm,own ./...
	GOFLAGS=-trimpath $(GOLANGCI_LINT) run
	git ls-files -z '*.sh' .ci/run ':!*/testdata/*' ':!testdata/*' | xargs -0 shellcheck
	GOOS=darwin GOARCH=arm64 go build -trimpath -o /dev/null ./cmd/remedy

tools:
	$(call install,$(LAB_PACKAGES) $(VM_PACKAGES) $(TEST_PACKAGES))

lab-tools:
	$(call install,$(LAB_PACKAGES))

# Tools are built outside the module, so that go.mod lists only what remedy uses.
bin/golangci-lint-%/golangci-lint:
	GOBIN=$(abspath $(@D)) go install -trimpath github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

bin/gotestsum-%/gotestsum:
	GOBIN=$(abspath $(@D)) go install -trimpath gotest.tools/gotestsum@$*

-include dist.mk
