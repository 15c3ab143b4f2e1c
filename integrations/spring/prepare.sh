# shellcheck shell=bash
# Sourced by check and bench: finds the module and the server, installs the tools, and enters this directory.

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_package() {
  if ! command -v apt-get >/dev/null; then
    echo "Install the equivalent of Debian's $1 and run this again." >&2
    exit 1
  fi
  echo "Installing $1" >&2
  as_root apt-get -qq update >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$1" >&2
}

# Maven takes the JDK in JAVA_HOME, or else the one on PATH.
has_jdk() {
  [[ $("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -version 2>&1) =~ javac\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 17))
}

install_jdk() {
  # Debian 13 has no JDK 17, and the default of Ubuntu 22.04 is 11.
  if grep -qsE '^VERSION_CODENAME=(focal|jammy|bullseye)$' /etc/os-release; then
    install_package openjdk-17-jdk-headless
  else
    install_package default-jdk-headless
  fi
  if ! has_jdk; then
    echo "JDK 17 or later is needed, but JAVA_HOME or PATH leads to another. Point JAVA_HOME at one." >&2
    exit 1
  fi
}

# Paths are resolved before the cd, so that relative ones work.
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
RL_MODULE=$(realpath --canonicalize-missing "${RL_MODULE:-$project/../../target/release/libredis_rl.so}")
if [ ! -f "$RL_MODULE" ]; then
  echo "No module at $RL_MODULE. Run 'cargo build --release', or set RL_MODULE." >&2
  exit 1
fi
if ! server=$(command -v "${REDIS_SERVER:-redis-server}"); then
  echo "Cannot find ${REDIS_SERVER:-redis-server}. Install redis-server, or set REDIS_SERVER." >&2
  exit 1
fi
REDIS_SERVER=$(realpath --no-symlinks "$server")
export RL_MODULE REDIS_SERVER

has_jdk || install_jdk
command -v mvn >/dev/null || install_package maven
command -v openssl >/dev/null || install_package openssl
cd "$project" || exit
