#!/usr/bin/env bash
# The paper's full 64 x 64 runs on one node with 8 GPUs: task 0 is CausalGAN, task 1 CausalBEGAN.
# On the login node, in the checkout:
#   CAUSALGAN_FLAVOR=cuda scripts/setup
#   build-cuda/bin/causalgan data download celeba
#   sbatch scripts/paper.sbatch [FLAGS...]
# FLAGS go to `causalgan train`. At the time limit a task saves and stops; submit it again to go on.
#SBATCH --job-name=causalgan-paper
#SBATCH --array=0-1
#SBATCH --nodes=1 --ntasks=1 --gpus-per-node=8 --cpus-per-task=32
#SBATCH --time=24:00:00 --signal=TERM@300
set -euo pipefail

program=${CAUSALGAN_PROGRAM:-build-cuda/bin/causalgan}
models=(dcgan began)
model=${models[${SLURM_ARRAY_TASK_ID:?start this script with sbatch}]}

srun "$program" doctor --seconds 0
srun "$program" train --preset paper --model "$model" --graph big_causal_graph \
  --data data/celeba --holdout 0 --out "runs/paper-$model" --resume "$@"
