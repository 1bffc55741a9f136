# scripts/stubs writes this file from run.py and the program's flags, so do not edit it.
# fmt: off
# ruff: noqa
from typing import Literal
from .options import Number, Repeated, Switch, Text
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from .answers import Answer
from .audits import Audit, Classifier
from .conditions import Conditions
from .datasets import Dataset, Images, PathName, Table
from .explorer import Explorer
from .graph import Graph, GraphLike
from .results import Evaluation, Result
from .samples import Counterfactuals, Samples
if TYPE_CHECKING:
    from .pytorch import Editor, GeneratedImages, Generator
def train(graph: GraphLike | None=None, data: Table | None=None, images: Images | None=None, *,
    node: Repeated=None, missing: Literal['error', 'drop', 'level', 'model'] | None=None,
    group_by: Text=None, where: Repeated=None, preset: Literal['default', 'paper'] | None=None,
    seed: Number=None, steps: Number=None, batch_size: Number=None, out: Text=None,
    resume: Switch=None, dry_run: Switch=None, minutes: Number=None, plan_minutes: Number=None,
    dp_epsilon: Number=None, image_size: Text=None, replicates: Number=None,
    model: Literal['dcgan', 'began', 'modulated'] | None=None, width: Number=None,
    blocks: Number=None, editor: Switch=None, editor_steps: Number=None, devices: Text=None,
    image_node: Text=None, holdout: Number=None, controller: Text=None, init: Text=None,
    file_column: Text=None, keep_all_pictures: Switch=None, labels_from_names: Text=None,
    sheet: Text=None, join: Repeated=None, join_on: Repeated=None, map: Repeated=None,
    list_column: Text=None, split_column: Text=None, weights: Text=None, counts: Text=None,
    controller_steps: Number=None, log_every: Number=None, checkpoint_every: Number=None,
    figures_every: Number=None, checkpoint: Number=None, epochs: Number=None,
    checkpoint_minutes: Number=None, dp_noise: Number=None, clip: Number=None,
    dp_clip: Number=None, dp_delta: Number=None,
    dp_accountant: Literal['prv', 'rdp'] | None=None, dp_insecure_seed: Number=None,
    decimal_mark: Literal['unstated', 'point', 'comma'] | None=None,
    dp_table_cells: Number=None, dp_controller_share: Number=None, dp_updates: Number=None,
    dp_statistics_share: Number=None, dp_start_steps: Number=None, channels: Number=None,
    crop: Number=None, fit: Literal['crop', 'pad', 'stretch', 'auto'] | None=None,
    resize: Literal['area', 'bilinear', 'bicubic', 'nearest'] | None=None, flip: Switch=None,
    skip_bad_images: Switch=None, array_channels: Text=None, window: Text=None,
    allow_changed_pictures: Switch=None, cache_dir: Text=None, preview: Text=None,
    controller_loss: Literal['hybrid', 'wgan-gp'] | None=None, refit: Switch=None,
    controller_impl: Literal['auto', 'fused', 'autograd'] | None=None, node_layers: Number=None,
    node_width: Number=None, critic_layers: Number=None, critic_width: Number=None,
    controller_rate: Number=None, critic_rate: Number=None, penalty_weight: Number=None,
    critic_updates: Number=None, stop_tvd: Number=None, stop_after: Number=None,
    discriminator_width: Number=None, noise_size: Number=None, generator_rate: Number=None,
    discriminator_rate: Number=None, adam_beta1: Number=None, adam_beta2: Number=None,
    halve_rates_every: Number=None,
    label_loss: Literal['cross-entropy', 'swapped', 'squared', 'absolute'] | None=None,
    labeler_weight: Number=None, average_decay: Number=None, image_penalty_weight: Number=None,
    anti_labeler_weight: Number=None, anti_labeler_decay: Number=None,
    altered_share: Number=None, code_size: Number=None, image_ratio: Number=None,
    image_margin_rate: Number=None, label_ratio: Number=None, label_margin_rate: Number=None,
    third_ratio: Number=None, third_margin_rate: Number=None, third_margin: Switch=None,
    decoder_labels: Switch=None, labeler_noise: Number=None, variety_weight: Number=None,
    variety_limit: Number=None, guide_weight: Number=None, augment: Number=None,
    round_labels: Switch=None,
    adversarial_loss: Literal['non-saturating', 'minimax', 'both'] | None=None,
    label_input: Literal['logits', 'labels'] | None=None, label_noise: Switch=None,
    editor_width: Number=None, editor_blocks: Number=None, editor_rate: Number=None,
    edit_cost: Number=None, towers: Number=None, threads: Number=None,
    microbatches: Number=None, capture: Switch=None, fused_kernels: Switch=None,
    deterministic: Switch=None, precision: Literal['fp32', 'tf32', 'bf16'] | None=None,
    config: Text=None, progress: Switch=None) -> 'Run': ...
def pretrain(graph: GraphLike | None=None, data: Table | None=None, *, node: Repeated=None,
    missing: Literal['error', 'drop', 'level', 'model'] | None=None, group_by: Text=None,
    where: Repeated=None, preset: Literal['default', 'paper'] | None=None, seed: Number=None,
    steps: Number=None, batch_size: Number=None, out: Text=None, resume: Switch=None,
    dry_run: Switch=None, minutes: Number=None, plan_minutes: Number=None,
    dp_epsilon: Number=None, replicates: Number=None, devices: Text=None, image_node: Text=None,
    holdout: Number=None, images: Text=None, file_column: Text=None,
    keep_all_pictures: Switch=None, labels_from_names: Text=None, sheet: Text=None,
    join: Repeated=None, join_on: Repeated=None, map: Repeated=None, list_column: Text=None,
    split_column: Text=None, weights: Text=None, counts: Text=None, log_every: Number=None,
    checkpoint_every: Number=None, checkpoint: Number=None, epochs: Number=None,
    checkpoint_minutes: Number=None, dp_noise: Number=None, clip: Number=None,
    dp_clip: Number=None, dp_delta: Number=None,
    dp_accountant: Literal['prv', 'rdp'] | None=None, dp_insecure_seed: Number=None,
    decimal_mark: Literal['unstated', 'point', 'comma'] | None=None,
    dp_table_cells: Number=None, controller_loss: Literal['hybrid', 'wgan-gp'] | None=None,
    refit: Switch=None, controller_impl: Literal['auto', 'fused', 'autograd'] | None=None,
    node_layers: Number=None, node_width: Number=None, critic_layers: Number=None,
    critic_width: Number=None, controller_rate: Number=None, critic_rate: Number=None,
    penalty_weight: Number=None, critic_updates: Number=None, stop_tvd: Number=None,
    stop_after: Number=None, towers: Number=None, threads: Number=None,
    microbatches: Number=None, capture: Switch=None, fused_kernels: Switch=None,
    deterministic: Switch=None, config: Text=None, progress: Switch=None) -> 'Run': ...
def load(folder: PathName, data: Table | None=None, images: Images | None=None) -> 'Run': ...
class Run:
    path: Path
    summary: Result | None
    def __init__(self, folder: PathName, summary: Result | None=None,
        dataset: Dataset | None=None) -> None: ...
    def close(self) -> None: ...
    def __enter__(self) -> 'Run': ...
    def __exit__(self, *exception: object) -> None: ...
    def __reduce__(self) -> tuple[Any, ...]: ...
    def __fspath__(self) -> str: ...
    def __repr__(self) -> str: ...
    def describe(self) -> Result: ...
    def status(self) -> Result: ...
    @property
    def graph(self) -> Graph: ...
    def query(self, target: Conditions, *, do: Conditions=None, given: Conditions=None,
        against: Conditions=None, rows: Table | None=None, checkpoint: Number=None,
        before: Repeated=None, keep: Repeated=None, allow_unidentified: Switch=None, out: Text=None,
        samples: Number=None, seed: Number=None, threads: Number=None, config: Text=None,
        progress: Switch=None) -> Answer: ...
    def sample(self, count: Number=None, *, do: Conditions=None, given: Conditions=None,
        images: bool=False, inputs: bool=False, checkpoint: Number=None, before: Repeated=None,
        keep: Repeated=None, allow_unidentified: Switch=None, against: Repeated=None,
        seed: Number=None, out: Text=None, devices: Text=None, threads: Number=None,
        config: Text=None, progress: Switch=None) -> Samples: ...
    def counterfactual(self, do: Conditions, rows: Table | None=None, *,
        images: Images | bool=False, given: Conditions=None, data: Table | None=None,
        checkpoint: Number=None, before: Repeated=None, keep: Repeated=None,
        allow_unidentified: Switch=None, held_out: Switch=None, count: Number=None,
        full_size: Switch=None, seed: Number=None, out: Text=None, devices: Text=None,
        threads: Number=None, config: Text=None, progress: Switch=None) -> Counterfactuals: ...
    def audit(self, classifier: Classifier | Mapping[str, Classifier], do: Conditions,
        rows: Table | None=None, *, images: Images | None=None, given: Conditions=None,
        data: Table | None=None, held_out: Switch=None, count: Number=None, full_size: Switch=None,
        threshold: Number=None, group_by: Text=None, allow_unidentified: Switch=None,
        seed: Number=None, out: Text=None, devices: Text=None, threads: Number=None,
        config: Text=None, progress: Switch=None) -> Audit: ...
    def explore(self, port: int=0, browser: bool=True) -> Explorer: ...
    def eval(self, data: Table | None=None, images: Images | None=None, *, checkpoint: Number=None,
        moved: Switch=None, features: Text=None, labels_only: Switch=None, count: Number=None,
        classifier_steps: Number=None, seed: Number=None, devices: Text=None, threads: Number=None,
        out: Text=None, config: Text=None, progress: Switch=None) -> Evaluation: ...
    def figures(self, data: Table | None=None, *, checkpoint: Number=None, of: Repeated=None,
        allow_unidentified: Switch=None, seed: Number=None, out: Text=None, devices: Text=None,
        threads: Number=None, config: Text=None, progress: Switch=None) -> Result: ...
    def report(self, *, out: Text=None, threads: Number=None, config: Text=None,
        progress: Switch=None) -> Path: ...
    def export(self, to: PathName, *, checkpoint: Number=None, config: Text=None,
        progress: Switch=None) -> 'Run': ...
    def resume(self, data: Table | None=None, images: Images | None=None, *, node: Repeated=None,
        missing: Literal['error', 'drop', 'level', 'model'] | None=None, group_by: Text=None,
        where: Repeated=None, preset: Literal['default', 'paper'] | None=None, seed: Number=None,
        steps: Number=None, batch_size: Number=None, dry_run: Switch=None, minutes: Number=None,
        plan_minutes: Number=None, dp_epsilon: Number=None, image_size: Text=None,
        replicates: Number=None, model: Literal['dcgan', 'began', 'modulated'] | None=None,
        width: Number=None, blocks: Number=None, editor: Switch=None, editor_steps: Number=None,
        devices: Text=None, image_node: Text=None, holdout: Number=None, controller: Text=None,
        init: Text=None, file_column: Text=None, keep_all_pictures: Switch=None,
        labels_from_names: Text=None, sheet: Text=None, join: Repeated=None, join_on: Repeated=None,
        map: Repeated=None, list_column: Text=None, split_column: Text=None, weights: Text=None,
        counts: Text=None, controller_steps: Number=None, log_every: Number=None,
        checkpoint_every: Number=None, figures_every: Number=None, checkpoint: Number=None,
        epochs: Number=None, checkpoint_minutes: Number=None, dp_noise: Number=None,
        clip: Number=None, dp_clip: Number=None, dp_delta: Number=None,
        dp_accountant: Literal['prv', 'rdp'] | None=None, dp_insecure_seed: Number=None,
        decimal_mark: Literal['unstated', 'point', 'comma'] | None=None,
        dp_table_cells: Number=None, dp_controller_share: Number=None, dp_updates: Number=None,
        dp_statistics_share: Number=None, dp_start_steps: Number=None, channels: Number=None,
        crop: Number=None, fit: Literal['crop', 'pad', 'stretch', 'auto'] | None=None,
        resize: Literal['area', 'bilinear', 'bicubic', 'nearest'] | None=None, flip: Switch=None,
        skip_bad_images: Switch=None, array_channels: Text=None, window: Text=None,
        allow_changed_pictures: Switch=None, cache_dir: Text=None, preview: Text=None,
        controller_loss: Literal['hybrid', 'wgan-gp'] | None=None, refit: Switch=None,
        controller_impl: Literal['auto', 'fused', 'autograd'] | None=None, node_layers: Number=None,
        node_width: Number=None, critic_layers: Number=None, critic_width: Number=None,
        controller_rate: Number=None, critic_rate: Number=None, penalty_weight: Number=None,
        critic_updates: Number=None, stop_tvd: Number=None, stop_after: Number=None,
        discriminator_width: Number=None, noise_size: Number=None, generator_rate: Number=None,
        discriminator_rate: Number=None, adam_beta1: Number=None, adam_beta2: Number=None,
        halve_rates_every: Number=None,
        label_loss: Literal['cross-entropy', 'swapped', 'squared', 'absolute'] | None=None,
        labeler_weight: Number=None, average_decay: Number=None, image_penalty_weight: Number=None,
        anti_labeler_weight: Number=None, anti_labeler_decay: Number=None,
        altered_share: Number=None, code_size: Number=None, image_ratio: Number=None,
        image_margin_rate: Number=None, label_ratio: Number=None, label_margin_rate: Number=None,
        third_ratio: Number=None, third_margin_rate: Number=None, third_margin: Switch=None,
        decoder_labels: Switch=None, labeler_noise: Number=None, variety_weight: Number=None,
        variety_limit: Number=None, guide_weight: Number=None, augment: Number=None,
        round_labels: Switch=None,
        adversarial_loss: Literal['non-saturating', 'minimax', 'both'] | None=None,
        label_input: Literal['logits', 'labels'] | None=None, label_noise: Switch=None,
        editor_width: Number=None, editor_blocks: Number=None, editor_rate: Number=None,
        edit_cost: Number=None, towers: Number=None, threads: Number=None,
        microbatches: Number=None, capture: Switch=None, fused_kernels: Switch=None,
        deterministic: Switch=None, precision: Literal['fp32', 'tf32', 'bf16'] | None=None,
        config: Text=None, progress: Switch=None) -> 'Run': ...
    def generator(self, checkpoint: Number=None) -> 'Generator': ...
    def editor(self) -> 'Editor': ...
    def dataset(self, count: Number, *, do: Conditions=None, given: Conditions=None,
        checkpoint: Number=None, before: Repeated=None, keep: Repeated=None,
        allow_unidentified: Switch=None, against: Repeated=None, seed: Number=None, out: Text=None,
        devices: Text=None, threads: Number=None, config: Text=None,
        progress: Switch=None) -> 'GeneratedImages': ...
