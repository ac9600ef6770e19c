# The Debian packages that each goal installs when they are missing.
# The servers under targets/ are not among them: `make targets` only unpacks those.
BUILD_PACKAGES := gcc libc6-dev binutils protobuf-c-compiler libprotobuf-c-dev libxxhash-dev \
                  libyaml-dev libjansson-dev libpcre2-dev libseccomp-dev libdw-dev libelf-dev \
                  libzydis-dev zlib1g-dev libssl-dev openssl afl++ python3 \
                  libraft-dev libdqlite-dev libuv1-dev libpq-dev libmariadb-dev libbson-dev \
                  libnghttp2-dev
TEST_PACKAGES := $(BUILD_PACKAGES) libcriterion-dev dpkg-dev gdb tshark protobuf-compiler
TEST_ALL_PACKAGES := $(TEST_PACKAGES) golang-go chromium \
                     openjdk-17-jdk-headless rustc cargo
LINT_PACKAGES := $(TEST_PACKAGES) git clang-format clang-tidy cppcheck shellcheck flake8 mypy \
                 librabbitmq-dev golang-go \
                 eslint node-typescript openjdk-17-jdk-headless cargo rustfmt rust-clippy

# A goal that installs packages builds in a second make, which then finds them.
# It uses every core, unless the user chose a number of jobs.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: setup setup-test setup-test-all setup-lint
setup:
	@test/setup/install.sh $(BUILD_PACKAGES)
setup-test:
	@test/setup/install.sh $(TEST_PACKAGES)
setup-test-all:
	@test/setup/install.sh $(TEST_ALL_PACKAGES)
setup-lint:
	@test/setup/install.sh $(LINT_PACKAGES)
