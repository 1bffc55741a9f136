# shellcheck shell=bash
# Creates and activates the toolchain, and builds with it. Sourced by the other scripts.
# Everything here prints to stderr, so that stdout holds only the program's results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache_dir=$(realpath -m "${CAUSALGAN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/causalgan}" 2>/dev/null || true)

cmake_arguments=() # extra CMake arguments that a script may set before it calls `build`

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
  [[ $cache_dir != *[[:space:]]* ]] ||
    fail 2 "conda's compilers do not work under \"$cache_dir\", which has a space. Set CAUSALGAN_CACHE to another folder."
}

# Prints why this machine cannot run the CUDA flavour, or prints nothing if it can.
cuda_obstacle() {
  local cards card driver capability
  local older="For CUDA 12, see \"Flavours\" in docs/building.md"
  cards=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>&1) || {
    echo "nvidia-smi failed (${cards%%$'\n'*})"
    return
  }
  while IFS= read -r card; do
    IFS=', ' read -r driver capability <<<"$card"
    if [[ ! $driver =~ ^[0-9]+\. || ! $capability =~ ^[0-9]+\.[0-9]$ ]]; then
      echo "nvidia-smi lists no usable GPU ($card)"
    elif ((${driver%%.*} < least_driver)); then
      echo "CUDA $cuda_version needs NVIDIA driver $least_driver or later, and this is $driver. $older"
    elif ((${capability/./} < ${least_capability/./})); then
      echo "CUDA $cuda_version needs compute capability $least_capability or more, and a GPU here has $capability. $older"
    else
      continue
    fi
    return
  done <<<"$cards"
}

# Sets $flavor, $cuda_version and $build_dir.
choose_flavor() {
  local least_driver least_capability obstacle
  cuda_version=${CAUSALGAN_CUDA:-13.0}
  case $cuda_version in
    13.0) least_driver=580 least_capability=7.5 ;;
    12.9) least_driver=525 least_capability=7.0 ;;
    *) fail 2 "CAUSALGAN_CUDA is \"$cuda_version\"; expected 13.0 or 12.9." ;;
  esac
  flavor=${CAUSALGAN_FLAVOR:-}
  if [[ -z $flavor ]] && command -v nvidia-smi >/dev/null; then
    obstacle=$(cuda_obstacle)
    if [[ -z $obstacle ]]; then
      flavor=cuda
    else
      say "using the CPU flavour: $obstacle. CAUSALGAN_FLAVOR=cpu silences this."
    fi
  fi
  case ${flavor:=cpu} in
    cpu) build_dir=$root/build ;;
    cuda) build_dir=$root/build-cuda ;;
    *) fail 2 "CAUSALGAN_FLAVOR is \"$flavor\"; expected cpu or cuda." ;;
  esac
}

# with_lock FILE COMMAND...: runs COMMAND while holding a lock on FILE. The kernel drops the lock
# when its holder dies, so a lock never goes stale.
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

# create_environment YAML PREFIX NOTICE
create_environment() {
  local prefix=$2 manager line packages=()
  [[ ! -e $prefix/.complete ]] || return 0 # another process made it while this one waited
  say "$3"
  say "it goes into $prefix; set CAUSALGAN_CACHE to choose another folder"
  if ! manager=$(type -P micromamba || type -P mamba || type -P conda); then
    manager=$cache_dir/bin/micromamba
    [[ -x $manager ]] || download_micromamba "$manager"
  fi
  rm -rf "$prefix" # removes what an interrupted attempt left
  # The packages are passed to "create", which takes the same arguments in every version of
  # micromamba, mamba and conda. "env create", which could read the YAML itself, does not.
  while IFS= read -r line; do
    if [[ $line =~ ^\ +-\ ([^ ]+) ]]; then packages+=("${BASH_REMATCH[1]}"); fi
  done <<<"${1#*dependencies:}"
  # conda is a Python program, and the PYTHONPATH that pip sets for a build would hide its modules.
  PYTHONPATH='' MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache_dir/mamba} \
    "$manager" create --quiet --yes \
    --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" </dev/null >&2 ||
    fail 1 "$manager could not create the environment. Check the network and the free disk space, and run this again."
  # MPI loads UCX, whose hooks on memory calls would double the time that the program takes to
  # start. They serve only its cache for InfiniBand, and UCX_MEM_EVENTS=yes brings them back.
  if [[ -f $prefix/etc/ucx/ucx.conf ]]; then sed -i '1i UCX_MEM_EVENTS=no' "$prefix/etc/ucx/ucx.conf"; fi
  touch "$prefix/.complete"
}

# use_environment YAML NOTICE: creates the environment that YAML describes if it does not exist,
# puts it on PATH and sets $prefix.
use_environment() {
  prefix=$cache_dir/toolchains/$(sha256sum <<<"$1" | cut -c1-12)
  [[ -e $prefix/.complete ]] ||
    with_lock "$cache_dir/toolchains/.lock" create_environment "$1" "$prefix" "$2"
  export PATH=$prefix/bin:$PATH
}

# Prints environment.yml for the chosen flavour.
toolchain_yaml() {
  local yaml
  yaml=$(<"$root/environment.yml")
  if [[ $flavor == cuda ]]; then
    yaml=${yaml//=cpu_mkl/=cuda${cuda_version/./}_mkl}
    yaml=${yaml//cuda-version=13.0/cuda-version=$cuda_version}
    yaml=${yaml//# cuda:/-}
  fi
  echo "$yaml"
}

use_toolchain() {
  local size="about 470 MB, 3 GB on disk, 1 to 5 minutes"
  require_supported_system
  choose_flavor
  [[ $flavor == cpu ]] || size="with CUDA $cuda_version: 3 to 4 GB, up to 11 GB on disk, 3 to 20 minutes"
  activate_toolchain "$(toolchain_yaml)" \
    "first run: downloading a compiler, LibTorch and other libraries from conda-forge ($size), then building (3 to 6 minutes on 2 cores)"
}

# activate_toolchain YAML NOTICE: uses that environment for building, and sets $toolchain.
activate_toolchain() {
  # The variable lets a login node without a GPU install CUDA packages.
  if [[ $flavor == cuda ]]; then export CONDA_OVERRIDE_CUDA=$cuda_version; fi
  use_environment "$1" "$2"
  toolchain=$prefix
  # Flags from another active environment would mix its libraries with these.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
  export CC=$toolchain/bin/x86_64-conda-linux-gnu-gcc CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
  export CMAKE_PREFIX_PATH=$toolchain CCACHE_DIR=${CCACHE_DIR:-$cache_dir/ccache}
  if [[ $flavor == cuda ]]; then
    export CUDACXX=$toolchain/bin/nvcc CUDAHOSTCXX=$CXX CUDAToolkit_ROOT=$toolchain/targets/x86_64-linux
    CMAKE_PREFIX_PATH+=:$CUDAToolkit_ROOT
  fi
}

# Prints how many jobs to run at once: one for each core, as long as each job has 2 GB of memory.
# Compiling a file that includes LibTorch needs nearly that much.
build_jobs() {
  local cores by_memory
  cores=$(env -u OMP_NUM_THREADS nproc)
  by_memory=$(awk '/^MemAvailable/ { print int($2 / 2000000) }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))}"
}

# configure FOLDER CMAKE_ARGUMENTS...: runs CMake, unless FOLDER is already configured for this
# toolchain and this checkout.
configure() {
  local folder=$1
  shift
  [[ $(cat "$folder/.configured" 2>/dev/null) != "$toolchain $root" ]] || return 0
  cmake --fresh -S "$root" -B "$folder" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_IGNORE_PREFIX_PATH="/;/usr;/usr/local" -DCAUSALGAN_TESTS=ON -DCAUSALGAN_MPI=ON "$@" >"$folder/configure.log" 2>&1 || {
    cat "$folder/configure.log" >&2
    fail 1 "CMake could not configure the build; its output is above."
  }
  echo "$toolchain $root" >"$folder/.configured"
}

build_unlocked() {
  # Only CUDA 12 can still compile for a V100.
  [[ $flavor$cuda_version != cuda12.9 ]] || cmake_arguments+=("-DTORCH_CUDA_ARCH_LIST=7.0;8.0;9.0+PTX")
  configure "$build_dir" ${cmake_arguments[@]+"${cmake_arguments[@]}"}
  [[ $(ninja -C "$build_dir" -n "$@" 2>&1) != *"no work to do"* ]] || return 0
  say "building $* in $build_dir (from nothing, a few minutes on 2 cores)"
  ninja -C "$build_dir" -j "$(build_jobs)" "$@" >&2 || fail 1 "the build failed; its output is above."
}

# build TARGET...
build() { with_lock "$build_dir/.lock" build_unlocked "$@"; }

# Puts a Python on PATH that has all that the package and its tests import.
use_python() {
  use_environment "$(<"$root/scripts/python-environment.yml")" \
    "downloading Python, PyTorch and pandas from conda-forge (about 300 MB, 1 to 3 minutes)"
  export PYTHONDONTWRITEBYTECODE=1
}

# Uses the toolchain, but first notes the user's Python and compiler, which its own would hide.
use_toolchain_beside_python() {
  users_python=$(type -P python3 || true)
  users_compiler=${CXX:-$(type -P g++ || true)}
  use_toolchain
}

# run_benchmark MODULE ARGUMENTS...: ends the script by running a module of bench.
# torch.compile gets the user's compiler, because their Python cannot load what ours builds.
run_benchmark() {
  [[ -n $users_python ]] || fail 2 "the benchmarks need python3, 3.10 or later."
  CXX=${users_compiler:-$CXX} PYTHONPATH=$root/bench exec "$users_python" -B -m "$@"
}
