PREFIX ?= /usr/local
SERVER := $(or $(REDIS_SERVER),redis-server)
LIBRARY := libredis_rl.$(if $(filter Darwin,$(shell uname -s)),dylib,so)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := redis-rl-$(VERSION)-$(shell uname -s | tr A-Z a-z)-$(shell uname -m)
BENCHES := cargo run --locked --quiet --profile bench-tools --package benches --
FUZZ_SECONDS ?= 600

export RL_MODULE := $(CURDIR)/target/release/$(LIBRARY)

.PHONY: build redis run demo test test-servers test-clients lint fuzz bench instructions pictures install dist

build:
	@scripts/need build
	cargo build --locked --release --target-dir target

redis:
	@scripts/need redis

run: build redis
	@echo
	@echo 'In another terminal, try:  redis-cli -p 6390 RL.TOKEN api:42 2 1/m'
	@echo
	@sed 's|^loadmodule .*|loadmodule "$(RL_MODULE)"|' redis.conf > target/redis.conf
	@$(SERVER) target/redis.conf --dir target

demo: build redis
	@scripts/demo "$(RL_MODULE)"

test: build redis
	cargo test --locked --workspace --exclude benches

test-servers: build redis
	scripts/test-servers

test-clients: build redis
	examples/check
	integrations/spring/check

lint:
	@scripts/need build
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings

# Needs nightly Rust and `cargo install --locked cargo-fuzz`. The golden values seed the decoder.
fuzz:
	mkdir -p fuzz/corpus/state
	grep -ho '"\\xffRL.*"' tests/scripts/format-*.txt | tr -d '"' | while read -r value; do \
	    env printf "fourstep$$value" > "fuzz/corpus/state/golden-$$((n += 1))"; done
	cargo +nightly fuzz run rule -- -max_total_time=$(FUZZ_SECONDS) -dict=fuzz/words.dict
	cargo +nightly fuzz run state -- -max_total_time=$(FUZZ_SECONDS)

# ROWS picks rows by parts of their names, as in ROWS='RL.TOKEN Lua'.
bench: instructions
	@echo
	@$(BENCHES) times $(ROWS)

instructions: build redis
	@scripts/need valgrind
	@$(SERVER) --version
	@$(BENCHES) instructions $(ROWS)

pictures: build redis
	$(BENCHES) pictures

# Only a missing or stale library is built, so that `sudo make install` needs no Rust after `make`.
target/release/$(LIBRARY): Cargo.lock $(shell find src crates/core/src -name '*.rs')
	$(MAKE) build
	@touch $@

# `install` replaces the file instead of writing into it, which a running server would not survive.
install: target/release/$(LIBRARY)
	install -d "$(DESTDIR)$(PREFIX)/lib"
	install -m 755 $< "$(DESTDIR)$(PREFIX)/lib/$(LIBRARY)"
	@echo 'Add to redis.conf:  loadmodule $(PREFIX)/lib/$(LIBRARY)'

dist: build
	rm -rf dist/$(DIST)
	mkdir -p dist/$(DIST)
	cp -R "$(RL_MODULE)" README.md CHANGELOG.md docs dist/$(DIST)
	sed 's|^loadmodule .*|loadmodule ./$(LIBRARY)|' redis.conf > dist/$(DIST)/redis.conf
	tar -C dist -czf dist/$(DIST).tar.gz $(DIST)
	rm -r dist/$(DIST)
	@echo 'Wrote dist/$(DIST).tar.gz'
