"""Batches from a mix: its pairs, their rain over other photos, and fresh rain."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import torch
from torch import Tensor

from derain_benchmarks.data import shards
from derain_benchmarks.data.samples import Sample
from derain_models.network import Batch
from derain_pipeline.rain.randomness import BatchRandom
from derain_pipeline.rain.styles import STYLES, to_eight_bits
from derain_pipeline.training.pool import Pool
from derain_pipeline.training.recipe import Recipe

Labels = Mapping[str, Sequence[float]]
Tensors = tuple[Tensor, Tensor, Tensor]  # rainy, clean and labels


class Sampler:
    """Call it for a batch. It launches the same kernels every time, so a CUDA graph can hold it.

    Airlight `labels` belong to the stored pairs. With `fixed_pairs`, nothing is remixed or synthesised.
    """

    def __init__(
        self,
        folder: Path,
        recipe: Recipe,
        rng: BatchRandom,
        seed: int,
        labels: Labels | None = None,
        *,
        fixed_pairs: bool = False,
    ) -> None:
        manifest = shards.manifest(folder)
        self.recipe, self.rng, self.labelled = recipe, rng, labels is not None
        self.remixed = not fixed_pairs and any(part.remix for part in manifest.parts.values())
        self.synthetic = {} if fixed_pairs else manifest.synthetic

        def attributes(sample: Sample) -> list[float]:
            part = manifest.parts[shards.source_of(sample)]
            return [part.share / part.count, part.remix, *(labels[sample.name] if labels else ())]

        splits = ["train", "photos"] if self.remixed or self.synthetic else ["train"]
        sizes = {split: sum(shard.pixel_bytes for shard in manifest.splits[split]) for split in splits}
        self.pools = [
            Pool(
                folder,
                split,
                rng,
                crop=recipe.crop,
                seed=seed,
                budget=recipe.resident_gb * 1e9 * size / sum(sizes.values()),
                attributes=attributes if split == "train" else lambda _: (1,),
            )
            for split, size in sizes.items()
        ]

    def advance(self, step: int) -> None:
        for pool in self.pools:
            pool.advance(step)

    def _turned(self, images: Tensor, *, sideways: bool) -> Tensor:
        if not self.recipe.turn:
            return images
        images = torch.where(self.rng.chance(0.5), images.flip(2), images)
        return torch.where(self.rng.chance(0.5), images.transpose(2, 3), images) if sideways else images

    def _fresh_rain(self, style: str, photos: Tensor, layer: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """Rainy and clean, in the `chosen` rows at least. It works on as many rows as the style can ever get."""
        most = min(len(photos), math.ceil(self.synthetic[style] * self.rng.batch))
        rows = chosen.flatten().float().topk(max(1, most)).indices
        made = STYLES[style](photos[rows], layer[rows], self.rng.only(rows))
        return photos.index_copy(0, rows, made.rainy), photos.index_copy(0, rows, made.clean)

    def _with_fresh_rain(self, batch: Tensors, photos: Tensor, layer: Tensor) -> Tensors:
        draw, bounds = self.rng.spread(), pairwise([0, *accumulate(self.synthetic.values())])
        for style, (low, high) in zip(self.synthetic, bounds, strict=True):
            chosen = (low <= draw) & (draw < high)
            batch = _replaced(batch, chosen, *self._fresh_rain(style, photos, layer, chosen))
        return batch

    def __call__(self) -> Batch:
        pairs, attributes = self.pools[0].crops()
        rainy, clean = self._turned(pairs, sideways=False).chunk(2, 1)
        jitter, remix = self.recipe.jitter, attributes[:, :1]
        varied = clean.lerp(rainy, self.rng.uniform(1 - jitter, 1 + jitter)) if jitter else rainy
        batch = varied, clean, attributes[:, 1:]
        if len(self.pools) > 1:
            photos = self._turned(self.pools[1].crops()[0], sideways=True)
            layer = (rainy - clean).amax(1, keepdim=True).clamp(min=0) * (remix > 0)
            layer = torch.where(self.rng.chance(0.5), layer.flip(2), layer)
            if self.remixed:
                batch = _replaced(batch, self.rng.chance(remix), photos + layer, photos)
            if self.synthetic:
                batch = self._with_fresh_rain(batch, photos, layer)
        rainy, clean = (to_eight_bits(image).contiguous(memory_format=torch.channels_last) for image in batch[:2])
        return Batch(rainy, clean, batch[2] if self.labelled else None)


def _replaced(batch: Tensors, chosen: Tensor, rainy: Tensor, clean: Tensor) -> Tensors:
    """The batch with other pictures in its `chosen` rows, which then have no label."""
    labels = batch[2].masked_fill(chosen, torch.nan)
    return torch.where(chosen, rainy, batch[0]), torch.where(chosen, clean, batch[1]), labels
