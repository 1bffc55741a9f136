#!/usr/bin/env bash
# Tests the set-up through scripts/env, with a stand-in for micromamba and a loopback server.
# usage: toolchain_test.sh FILE_SERVER
set -euo pipefail
scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../scripts" && pwd)
scratch=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null; rm -rf "$scratch"' EXIT

# A PATH with the usual tools, and no package manager.
mkdir "$scratch/tools" "$scratch/extra"
for tool in bash cat chmod curl cut dirname flock getconf mkdir mv realpath rm sha256sum sleep sort touch uname wget; do
  if found=$(type -P "$tool"); then ln -s "$found" "$scratch/tools/"; fi
done

cat >"$scratch/manager" <<'MANAGER'
#!/usr/bin/env bash
echo "${0##*/} $1" >>"$CAUSALGAN_CACHE/calls"
printf '%s\n' "$@" >"$CAUSALGAN_CACHE/arguments"
while [[ $1 != --prefix ]]; do shift; done
mkdir -p "$2/bin"
echo "chatter that belongs on stderr"
sleep 0.3
[[ -z ${BREAK_MANAGER:-} ]] || exit 1
printf '#!/usr/bin/env bash\necho inside\n' >"$2/bin/probe"
chmod +x "$2/bin/probe"
MANAGER
chmod +x "$scratch/manager"
checksum=$(sha256sum <"$scratch/manager" | cut -d' ' -f1)

exec 3< <(exec "$1" "$scratch/manager")
server=$!
read -r address <&3

# attempt CACHE [VARIABLE=VALUE...]: prints the exit status, then stdout. Stderr goes to $scratch/err.
attempt() {
  local out status=0
  out=$(env -i PATH="$scratch/extra:$scratch/tools" CAUSALGAN_CACHE="$scratch/$1" \
    CAUSALGAN_MICROMAMBA_URL="$address/micromamba" CAUSALGAN_MICROMAMBA_SHA256="$checksum" \
    "${@:2}" "$scripts/env" probe 2>"$scratch/err") || status=$?
  echo "$status $out"
}

# expect WHAT ACTUAL EXPECTED [TEXT ON STDERR]
expect() {
  if [[ $2 != "$3" || $(<"$scratch/err") != *"${4:-}"* ]]; then
    printf 'FAILED: %s\n  got "%s", expected "%s" and "%s" in:\n' "$1" "$2" "$3" "${4:-}"
    cat "$scratch/err"
    exit 1
  fi
  echo "ok: $1"
}

remedy="Install micromamba, mamba or conda"
if [[ -e $scratch/tools/curl || -e $scratch/tools/wget ]]; then
  expect "a wrong checksum is refused" "$(attempt a CAUSALGAN_MICROMAMBA_SHA256=00)" "1 " "checksum 00. $remedy"
  expect "and the file is not kept" "$(ls -A "$scratch/a/bin")" ""
  expect "micromamba is downloaded and used" "$(attempt a)" "0 inside" "MB"
  expect "a second run does nothing" "$(attempt a)$(<"$scratch/err")" "0 inside"
fi
expect "a failed download says what to install" \
  "$(attempt b CAUSALGAN_MICROMAMBA_URL="$address/gone")" "1 " "$remedy"

for manager in conda mamba micromamba; do
  cp "$scratch/manager" "$scratch/extra/$manager"
  expect "$manager on PATH is used" "$(attempt "$manager") $(<"$scratch/$manager/calls")" "0 inside $manager create"
done

expect "a failed set-up is reported" "$(attempt c BREAK_MANAGER=1)" "1 " "could not create"
expect "and is not taken for a whole one" "$(attempt c)" "0 inside" "first run"

attempt d >"$scratch/first" &
second=$(attempt d)
wait $!
expect "parallel runs set up once" "$(<"$scratch/first") $second $(<"$scratch/d/calls")" "0 inside 0 inside micromamba create"

# flavor_for CARDS [VARIABLE=VALUE...]: prints the LibTorch build that is set up for these GPUs.
flavor_for() {
  printf '#!/usr/bin/env bash\nprintf "%s\\n"\n' "$1" >"$scratch/extra/nvidia-smi"
  chmod +x "$scratch/extra/nvidia-smi"
  rm -rf "$scratch/gpu"
  attempt gpu "${@:2}" >/dev/null
  grep -oE '(cpu|cuda[0-9]+)_mkl\*|^cuda-version.*' "$scratch/gpu/arguments" | xargs
}
expect "a recent driver and card get CUDA" "$(flavor_for '580.65.06, 9.0')" "cuda130_mkl* cuda-version=13.0"
expect "an old driver gets the CPU, and the reason" "$(flavor_for '550.54.15, 9.0')" "cpu_mkl*" "driver 580 or later, and this is 550.54.15"
expect "so does one old card" "$(flavor_for '580.65.06, 12.0\n580.65.06, 7.0')" "cpu_mkl*" "a GPU here has 7.0"
expect "and no card" "$(flavor_for 'No devices were found')" "cpu_mkl*" "No devices were found"
expect "CUDA 12 serves older ones" "$(flavor_for '550.54.15, 7.0' CAUSALGAN_CUDA=12.9)" "cuda129_mkl* cuda-version=12.9"
expect "an explicit flavour is obeyed" "$(flavor_for '580.65.06, 9.0' CAUSALGAN_FLAVOR=cpu)" "cpu_mkl*"
rm "$scratch/extra/nvidia-smi"

expect "an unknown flavour is refused" "$(attempt e CAUSALGAN_FLAVOR=tpu)" "2 " '"tpu"'
printf '#!/usr/bin/env bash\necho "glibc 2.17"\n' >"$scratch/extra/getconf"
chmod +x "$scratch/extra/getconf"
expect "an old glibc is refused" "$(attempt e)" "2 " "has glibc 2.17"
printf '#!/usr/bin/env bash\necho Darwin\n' >"$scratch/extra/uname"
chmod +x "$scratch/extra/uname"
expect "another system is refused" "$(attempt e)" "2 " "Linux on x86-64"
expect "before anything is written" "$(find "$scratch" -maxdepth 1 -name e)" ""
