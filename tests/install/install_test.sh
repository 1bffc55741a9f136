#!/usr/bin/env bash
# install_test.sh CMAKE BUILD_FOLDER: installs, then uses the program, its completion and its library.
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$1" --install "$2" --prefix "$scratch/prefix" >/dev/null
if grep -rlF "$(realpath "$here/../..")/" prefix/lib*/cmake; then exit 1; fi
[[ $(find prefix/include -type f) == prefix/include/causalgan/causalgan.h ]]

if [[ -e $2/bin/libcausalgan_parquet.so ]]; then
  prefix/bin/causalgan data verify "$here/../data/shards" >/dev/null
fi

# shellcheck source=/dev/null
source prefix/share/bash-completion/completions/causalgan
completes() {
  COMP_WORDS=(causalgan "${@:2}") COMP_CWORD=$(($# - 1))
  _causalgan
  [[ ${COMPREPLY[*]} == "$1" ]] || { echo "${COMP_WORDS[*]} gave ${COMPREPLY[*]}" && exit 1; }
}
completes sample sam
completes check graph ch
completes --dp-epsilon train --out run --dp-e
completes big_causal_graph pretrain --graph big

"$1" -S "$here" -B sampler -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
"$1" --build sampler

# Nearly everyone who is seen with a mustache is a man, but putting one on changes nobody's sex.
sampler/sampler >example.txt
awk 'NR == 1 && $1 < 0.95 || NR == 2 && ($1 < 0.3 || $1 > 0.6) { exit 1 }' example.txt
prefix/bin/causalgan sample labels -n 3 --do Mustache=1 | tail -n 3 | diff <(tail -n +3 example.txt) -
# shellcheck disable=SC2016 # The backticks are Markdown's.
sed -n '/^```cpp$/,/^```$/p' "$here/../../docs/library.md" | sed '1d;$d' | diff "$here/sampler.cpp" -
