"""What is timed against what. The first entry of a contest is the product as it runs by default."""

from dataclasses import dataclass, field

# Entries of two processes.
RANKS, PAIR = "2 ranks", "2 separate runs"


@dataclass
class Contest:
    name: str
    task: str
    shared: list[str]  # flags of all the product's entries
    ours: dict[str, list[str]]  # later flags override those
    peers: dict[str, list[str]] = field(default_factory=dict)


def contests(device, cores, jpegs):
    """`cores` are for each entry, unless its name says otherwise."""
    on_cpu = device == "cpu"
    one = ["--towers", "1", "--threads", "1"]
    whole = ["--threads", str(cores)]
    # Both sides use a GPU's tensor cores, as the product does by default.
    whole += [] if on_cpu else ["--precision", "tf32"]
    placed = ["--devices", device, "--towers", "0" if on_cpu else "1", *whole]
    modes = {"PyTorch eager": "eager", "torch.compile": "compile"}
    pytorch = {name: ["--mode", mode, *whole] for name, mode in modes.items()}
    opacus = {f"Opacus {mode}": ["--mode", mode, *whole] for mode in ("hooks", "ew", "ghost")}
    # Tiny layers can lose by more threads.
    small = {"PyTorch eager, 1 thread": []} | pytorch if on_cpu else pytorch
    ours = {"causalgan": []}

    products = {"LibTorch": []} | ({"LibTorch, 1 thread": one} if on_cpu else {})
    yield Contest("sgemm", "sgemm", placed, products, {"NumPy": []} if on_cpu else {})
    on_gpu = {} if on_cpu else {"on the GPU": ["--devices", device]}
    yield Contest("paper controller", "paper", one, ours | on_gpu, small)
    size = ["--size", "32" if on_cpu else "64"]
    rounded = {} if on_cpu else {"bf16": ["--precision", "bf16"]}
    for name, task in (("default model", "modulated"), ("editor", "editor")):
        yield Contest(name, task, [*placed, *size], ours | rounded, pytorch)
    for size in ("32", "64"):
        yield Contest(f"CausalGAN {size}", "gan", [*placed, "--size", size], ours, pytorch)
    yield Contest("CausalBEGAN 32", "began", placed, ours, pytorch)
    privately = {"causalgan": ["--private"], "without privacy": []}
    yield Contest("private discriminator", "judges", placed, privately, opacus)
    yield Contest("private modulated", "judges", [*placed, "--modulated"], privately)
    yield Contest("data", "gan", placed, ours | {"ten times the images": ["--copies", "10"]})
    if on_cpu:
        two = ["--threads", "2"]
        ways = {"1 thread": [], "2 threads": two, "2 towers": ["--towers", "2", *two]}
        ways |= {RANKS: [], PAIR: []}
        yield Contest("scaling", "gan", one, ways)
        yield Contest("scaling modulated", "modulated", one, ways)
    else:
        ways = {name: ["--precision", name] for name in ("tf32", "fp32", "bf16")}
        ways |= {"no capture": ["--no-capture"], "all GPUs": ["--devices", "cuda", "--towers", "0"]}
        ways |= {"no fused kernels": ["--no-fused-kernels"]}
        yield Contest("scaling", "modulated", [*placed, "--size", "64"], ways)
    if jpegs:
        yield Contest("packing", "pack", ["--jpegs", jpegs], ours, {"Pillow": ["--jpegs", jpegs]})
