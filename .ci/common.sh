# Shared by the scripts in this folder, which source it. What they build and install stays in target/ci.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
workspace_target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
kept=$workspace_target/ci
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$kept"

# From here on, crates outside the workspace share one target folder, and `flatmech build` leaves nothing behind.
export CARGO_TARGET_DIR=$kept/target XDG_CACHE_HOME=$kept/cache

# Builds the command, and names it in FLATMECH. The tests' own build holds it, and a plain one would compile it anew.
build_flatmech() {
    cargo test --no-run --locked --quiet --target-dir "$workspace_target"
    export FLATMECH=$workspace_target/debug/flatmech
}

# Puts the Python tools on the PATH.
use_python() {
    [ -x "$kept/python/bin/pip" ] || python3 -m venv "$kept/python"
    "$kept/python/bin/pip" install --quiet --requirement "$root/tests/peers/requirements.txt"
    export PATH=$kept/python/bin:$PATH
}

# Installs Debian packages, unless a program that they bring is there already.
need() {
    command -v "$1" >/dev/null && return
    apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends "${@:2}"
}

# Installs conda-forge packages in a folder of this name under target/ci, and prints its path.
from_conda() {
    command -v micromamba >/dev/null || fail "this check needs micromamba"
    [ -d "$kept/$1" ] || micromamba create --quiet --yes --prefix "$kept/$1" --channel conda-forge "${@:2}" >&2
    echo "$kept/$1"
}

# Makes a git repository of the working tree, in a new folder.
snapshot() {
    git init --quiet "$1"
    git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC "$1"
    git -C "$1" add --all
    git -C "$1" -c user.name=ci -c user.email=ci@localhost commit --quiet --message "The working tree"
}

fail() {
    echo "error: $*" >&2
    exit 1
}
