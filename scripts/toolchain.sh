# shellcheck shell=bash
# Creates and activates the toolchain, and builds with it. Sourced by the other scripts.
# Everything here prints to stderr, so that stdout holds only the program's results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build_dir=$root/build
cache_dir=$(realpath -m "${CAUSALGAN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/causalgan}" 2>/dev/null || true)

micromamba_url=${CAUSALGAN_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0/micromamba-linux-64}
micromamba_sha256=${CAUSALGAN_MICROMAMBA_SHA256:-9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b}

say() { printf 'setup: %s\n' "$*" >&2; }

# fail STATUS MESSAGE
fail() {
  say "error: $2"
  exit "$1"
}

require_supported_system() {
  local supported="These scripts support Linux on x86-64 with glibc 2.28 or later (WSL 2 too). Elsewhere, see \"Plain CMake\" in docs/building.md."
  local system glibc
  system="$(uname -s) on $(uname -m)"
  [[ $system == "Linux on x86_64" ]] || fail 2 "this is $system. $supported"
  glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || fail 2 "this system has no glibc. $supported"
  printf '%s\n' "glibc 2.28" "$glibc" | sort -C -V || fail 2 "this system has $glibc. $supported"
  command -v flock >/dev/null || fail 2 "flock is missing. Install util-linux."
  [[ ${CAUSALGAN_FLAVOR:-cpu} == cpu ]] ||
    fail 2 "CAUSALGAN_FLAVOR is \"$CAUSALGAN_FLAVOR\", but these scripts build only \"cpu\". For another LibTorch, see \"Plain CMake\" in docs/building.md."
  [[ $cache_dir != *[[:space:]]* ]] ||
    fail 2 "conda's compilers do not work under \"$cache_dir\", which has a space. Set CAUSALGAN_CACHE to another folder."
}

# with_lock FILE COMMAND...: the kernel drops the lock when its holder dies, so none goes stale.
with_lock() {
  local file=$1
  shift
  mkdir -p "$(dirname "$file")"
  (
    flock -n 9 || {
      say "waiting for another process that holds $file"
      flock 9
    }
    "$@"
  ) 9>"$file"
}

download_micromamba() {
  local target=$1 partial=$1.partial
  local remedy="Install micromamba, mamba or conda (Miniforge has the last two), put it on PATH, and run this again."
  say "no micromamba, mamba or conda on PATH: downloading micromamba (under 20 MB) from $micromamba_url"
  mkdir -p "$(dirname "$target")"
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 600 \
      --output "$partial" "$micromamba_url"
  else
    wget --quiet --tries 3 --timeout 20 --output-document "$partial" "$micromamba_url"
  fi || {
    rm -f "$partial"
    fail 1 "could not download micromamba with curl or wget. $remedy"
  }
  if [[ $(sha256sum <"$partial") != "$micromamba_sha256  -" ]]; then
    rm -f "$partial"
    fail 1 "the downloaded micromamba does not have the SHA-256 checksum $micromamba_sha256. $remedy"
  fi
  chmod +x "$partial"
  mv "$partial" "$target"
}

# create_environment FILE PREFIX NOTICE
create_environment() {
  local file=$1 prefix=$2 manager
  [[ ! -e $prefix/.complete ]] || return 0 # another process made it while this one waited
  say "$3"
  say "it goes into $prefix; set CAUSALGAN_CACHE to choose another folder"
  if ! manager=$(type -P micromamba || type -P mamba || type -P conda); then
    manager=$cache_dir/bin/micromamba
    [[ -x $manager ]] || download_micromamba "$manager"
  fi
  rm -rf "$prefix" # what an interrupted attempt left
  # Older versions of conda and mamba have no --yes for this command; all read these variables.
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache_dir/mamba} \
    "$manager" env create --quiet --prefix "$prefix" --file "$file" </dev/null >&2 ||
    fail 1 "$manager could not create the environment of $file. Check the network and the free disk space, and run this again."
  touch "$prefix/.complete"
}

# use_environment FILE NOTICE: creates it if needed, puts it on PATH and sets $prefix.
use_environment() {
  prefix=$cache_dir/toolchains/$(sha256sum <"$1" | cut -c1-12)
  [[ -e $prefix/.complete ]] ||
    with_lock "$cache_dir/toolchains/.lock" create_environment "$1" "$prefix" "$2"
  export PATH=$prefix/bin:$PATH
}

use_toolchain() {
  require_supported_system
  use_environment "$root/environment.yml" \
    "first run: downloading a compiler, LibTorch and other libraries from conda-forge (about 460 MB, 3 GB on disk, 1 to 5 minutes), then building (about 3 minutes on 2 cores)"
  toolchain=$prefix
  # Flags from another active environment would mix its libraries with these.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
  export CC=$toolchain/bin/x86_64-conda-linux-gnu-gcc CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
  export CMAKE_PREFIX_PATH=$toolchain CCACHE_DIR=${CCACHE_DIR:-$cache_dir/ccache}
}

# One job a core, as long as each has 2 GB: a file that includes LibTorch needs nearly that.
build_jobs() {
  local cores by_memory
  cores=$(env -u OMP_NUM_THREADS nproc)
  by_memory=$(awk '/^MemAvailable/ { print int($2 / 2000000) }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))}"
}

# configure FOLDER CMAKE_ARGUMENTS...: again only if the toolchain or the checkout has moved.
configure() {
  local folder=$1
  shift
  [[ $(cat "$folder/.configured" 2>/dev/null) != "$toolchain $root" ]] || return 0
  cmake --fresh -S "$root" -B "$folder" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_IGNORE_PREFIX_PATH="/;/usr;/usr/local" -DCAUSALGAN_TESTS=ON "$@" >"$folder/configure.log" 2>&1 || {
    cat "$folder/configure.log" >&2
    fail 1 "CMake could not configure the build; its output is above."
  }
  echo "$toolchain $root" >"$folder/.configured"
}

build_unlocked() {
  configure "$build_dir"
  [[ $(ninja -C "$build_dir" -n "$@" 2>&1) != *"no work to do"* ]] || return 0
  say "building $* in $build_dir (from nothing, a few minutes on 2 cores)"
  ninja -C "$build_dir" -j "$(build_jobs)" "$@" >&2 || fail 1 "the build failed; its output is above."
}

# build TARGET...
build() { with_lock "$build_dir/.lock" build_unlocked "$@"; }
