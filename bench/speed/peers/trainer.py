"""What the peers that train share: a trace of the product, Adam, torch.compile and the check."""

import json

import torch
from safetensors import safe_open
from torch.fx.experimental.proxy_tensor import make_fx

from .soap import Soap

MOMENTS = {"first_moment": "exp_avg", "second_moment": "exp_avg_sq"}


def gradients_of(loss, *networks, **options):
    """For each network, a list."""
    leaves = [leaf for network in networks for leaf in network.values()]
    flat = iter(torch.autograd.grad(loss, leaves, materialize_grads=True, **options))
    return [[next(flat) for _ in network] for network in networks]


class Trainer:
    """Repeats a trace's steps. Networks are dictionaries of parameters, by the product's names.

    It is handed its inputs ready-made, so it spends nothing on loading or on random values.
    """

    steps = (4, 5)  # Those of the trace that are checked. The first has the gradient penalty.
    cycle = (4, 5, 5, 5)  # The steps that are timed.

    def __init__(self, flags):
        torch.set_num_threads(flags.threads)
        torch.set_flush_denormal(True)
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = flags.precision == "tf32"
        torch.backends.cuda.matmul.allow_tf32 = flags.precision == "tf32"
        self.tolerance = 0.02 if flags.precision == "fp32" else 0.2
        self.mode, self.device = flags.mode, torch.device(flags.device)
        self.trace = safe_open(flags.trace, "pt")
        self.model = json.loads(self.trace.metadata()["model"])
        self.networks = {group: self.read(f"3/{group}/weights/") for group in self.model["adam"]}
        self.adams = {}
        for group, network in self.networks.items():
            adam, by_rate = self.model["adam"][group], {}
            for name, leaf in network.items():
                rate = adam["lr"] * self.model["rates"][group][name]
                by_rate.setdefault(rate, []).append(leaf.requires_grad_())
            sets = [{"params": leaves, "lr": rate} for rate, leaves in by_rate.items()]
            if self.model["soap"][group]:
                self.adams[group] = Soap(network, self.model["rates"][group], **adam)
            else:
                self.adams[group] = torch.optim.Adam(sets, **adam, fused=True)
        self.averages = self.read_averages(3)
        self.steering = self.read("3/steering").get("")
        self.inputs = {step: self.prepare(step) for step in self.steps}
        self.compiled = {}
        self.updates = 0

    def read(self, prefix):
        tensors = {}
        for name in sorted(self.trace.keys()):
            if name.startswith(prefix):
                tensor = self.trace.get_tensor(name).to(self.device, copy=True)
                is_kernel = tensor.dim() == 4 and name.endswith("weight")
                layout = torch.channels_last if is_kernel else torch.contiguous_format
                tensors[name.removeprefix(prefix)] = tensor.contiguous(memory_format=layout)
        return tensors

    def read_averages(self, step):
        averages = {group: self.read(f"{step}/{group}/average/") for group in self.networks}
        return {group: average for group, average in averages.items() if average}

    def term(self, step, phase, name):
        return list(self.read(f"{step}/{phase}/{name}/").values())

    def prepare(self, step):
        """The arguments of `step`."""
        raise NotImplementedError

    def step(self, number, *inputs):
        raise NotImplementedError

    def call(self, function, *inputs):
        """function(networks, *inputs), which may use autograd.

        torch.compile cannot follow a second derivative, and would compute the weight gradients of
        frozen networks. So it gets the whole computation, backward passes and all, as one graph.
        """
        if self.mode != "compile":
            return function(self.networks, *inputs)
        if function not in self.compiled:
            graph = make_fx(lambda networks, rest: function(networks, *rest))(self.networks, inputs)
            graph.graph.eliminate_dead_code()
            graph.recompile()
            mode = "reduce-overhead" if self.device.type == "cuda" else None
            self.compiled[function] = torch.compile(graph, mode=mode, dynamic=False, fullgraph=True)
        with torch.no_grad():
            return self.compiled[function](self.networks, inputs)

    def update(self, **gradients):
        for group, values in gradients.items():
            for leaf, gradient in zip(self.networks[group].values(), values, strict=True):
                if gradient.stride() != leaf.stride():  # fused Adam ignores strides
                    gradient = torch.empty_like(leaf).copy_(gradient)
                leaf.grad = gradient
            self.adams[group].step()
        averaged = self.averages.keys() & gradients.keys()
        self.updates += bool(averaged)
        for group in averaged:
            weights = [leaf.detach() for leaf in self.networks[group].values()]
            average = list(self.averages[group].values())
            torch._foreach_lerp_(average, weights, 10 / (9 + self.updates))

    @torch.no_grad()
    def reset(self, step=3):
        """Takes the product's state after that step."""
        self.updates = step
        for group, network in self.networks.items():
            updates = float(self.trace.metadata()[f"{step}/{group}/updates"])
            stored = self.read(f"{step}/{group}/")
            if self.model["soap"][group]:
                self.adams[group].load(stored, updates)
            for name, leaf in network.items():
                leaf.copy_(stored[f"weights/{name}"])
                state = {theirs: stored[f"{ours}/{name}"] for ours, theirs in MOMENTS.items()}
                state["step"] = torch.tensor(updates, device=self.device)
                self.adams[group].state[leaf] = state
        self.averages = self.read_averages(step)
        if self.steering is not None:
            self.steering.copy_(self.read(f"{step}/steering")[""])

    def state(self):
        """Each buffer of each network, flat, by its prefix in the trace."""
        buffers = {f"{group}/average/": own.values() for group, own in self.averages.items()}
        if self.steering is not None:
            buffers["steering"] = [self.steering]
        for group, network in self.networks.items():
            buffers[f"{group}/weights/"] = network.values()
            for ours, theirs in MOMENTS.items():
                states = self.adams[group].state
                buffers[f"{group}/{ours}/"] = [states[leaf][theirs] for leaf in network.values()]
        return buffers

    def facts(self):
        """The error is the largest of any buffer, as a share of how far the step moved it."""

        def flat(tensors):
            return torch.cat([tensor.detach().flatten() for tensor in tensors])

        errors = []
        for step in self.steps:
            self.reset(step - 1)
            self.step(step, *self.inputs[step])
            for prefix, tensors in self.state().items():
                before, after = (
                    flat(self.read(f"{s}/{prefix}").values()) for s in (step - 1, step)
                )
                error = flat(tensors) - after
                if prefix.endswith("weights/"):
                    # Where the true gradient is 0, Adam turns rounding into whole steps.
                    squares = self.read(f"{step}/{prefix.replace('weights', 'second_moment')}")
                    error *= flat(squares.values()) > 1e-16
                errors.append(error.norm() / ((after - before).norm() + 1e-20))
        error = torch.stack(errors).max().item()
        for optimiser in self.adams.values():
            optimiser.updates = 100  # From here on, SOAP keeps to its usual schedule.
        return {
            "version": f"PyTorch {torch.__version__}",
            "error": error,
            "tolerance": self.tolerance,
        }

    def run(self):
        for step in self.cycle:
            self.step(step, *self.inputs[step])
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return 4
